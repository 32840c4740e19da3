package permission_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

func TestAQuestionOffersTheRuleThatAPersonWouldWrite(t *testing.T) {
	policy := newPolicy(t)
	const exact = ""
	for line, want := range map[string]string{
		"go test -run X ./...": "go test *", "go vet ./...": "go vet *", "gofmt -w a.go": "gofmt *", "go mod tidy": "go mod tidy *",
		"CGO_ENABLED=0 go build": "CGO_ENABLED=0 go build *", "timeout 5 go test": "go test *", "cd src && cargo run -- x": "cargo run *",
		"npm install left-pad": "npm install *", "npm run dev -- --port 1": "npm run dev *", "npx vitest run": "npx vitest *",
		`git commit -m "$(date)"`: "git commit *", "git add -A": "git add *", "mkdir -p a/b": "mkdir *", "make test": "make test *",
		"python3 -m venv .venv": "python3 -m venv *", ".venv/bin/pip install x": ".venv/bin/pip install *",
		"python3.12 -m pip install x": "python3.12 -m pip install *", "python report.py 1": "python report.py *",
		"uv run pytest -x": "uv run pytest *", "./build.sh --fast": "./build.sh *", "bash check.sh a": "bash check.sh *",
		"docker compose build": "docker compose build *", "gh pr view 12": "gh pr view *", "node --test": "node --test *",
		"source .venv/bin/activate": "source .venv/bin/activate *", "python manage.py test app": "python manage.py test *",
		"git checkout -b x": "git checkout -b *", "pnpm --filter web test": "pnpm --filter web test *", "make -C a test": "make -C a test *",

		"rm main.go": exact, "rm build": exact, "mv a b": exact, "git push origin main": exact, "git reset --hard": exact,
		"git checkout main": exact, "git -c a=b commit": exact, "git stash drop": exact, "curl example.com": exact, "kill 12": exact,
		"python -c 1": exact, "node -e 1": exact, "python": exact, "npx -y thing": exact, "npm exec thing": exact, "npm publish": exact,
		"npm run deploy": exact, "make": exact, "make deploy": exact, "uv run python": exact, "docker run alpine": exact,
		"kubectl delete pod": exact, "aws s3 rm x": exact, "unknown --flag": exact, "sed -i s/a/b/ main.go": exact,
		"python3 - <<EOF\nprint(1)\nEOF": exact, "cat s.sh | sh": exact, "ls | xargs rm -f": exact, "for f in a; do rm -f $f; done": exact,
		"npx rimraf build": exact, "pulumi up": exact, "python manage.py flush": exact, "pnpm -w remove a b": exact,
		"aws s3 sync a b": exact, "gh pr merge 1": exact, "yarn node -e 1": exact, "python manage.py": exact, "./x.sh deploy": exact,
		"go $VERB": exact, "cat $FILE": exact, "python -m": exact, "ssh host ls": exact,
	} {
		if want == exact {
			want = line
		}
		decision := policy.Decide(needsOf(policy, "shell "+line))
		if got := fmt.Sprint(decision.Rules); got != "[shell("+want+")]" {
			t.Errorf("%s offers %s, want shell(%s)", line, got, want)
		}
		allowing := policy
		allowing.Allow = decision.Rules
		if allowing.Decide(needsOf(policy, "shell "+line)).Verdict != permission.Allowed {
			t.Errorf("%s is not allowed by its own rule", line)
		}
	}
}

func TestAnAnswerCoversItsKindAndNothingGuarded(t *testing.T) {
	policy := newPolicy(t)
	policy.HookFiles = []string{filepath.Join(policy.Root, "lint.sh")}
	for _, call := range []string{"write main.go", "shell go test ./... > out.txt"} {
		policy.Allow = append(policy.Allow, policy.Decide(needsOf(policy, call)).Rules...)
	}
	for call, asks := range map[string]bool{
		"edit src/a.go": false, "patch new/deep/b.go": false, "shell echo x >> notes.md": false, "shell go test -v ./src 2>&1 | tail": false,
		"write .git/config": true, "write .mcp.json": true, "write out/todo.txt": true, "write ../x": true, "write lint.sh": true,
		"write .claude/commands/a.md": true, "write .claude/rules/a.md": false,
		"write .claude/hooks/a.sh": true, "write .codex/hooks.json": true, "write .codex/rules/a.rules": true, "shell echo x > lint.sh": true,
		"shell go test > ~/.bashrc": true, "shell go test; rm main.go": true, "shell go testify": true, "shell go test .env": true,
		"shell grep -r --include='*.js' KEY .": false, "shell grep -rn KEY . --include=*.js --include=*.ts": false, "shell grep -r KEY .": true,
	} {
		if decision := policy.Decide(needsOf(policy, call)); (decision.Verdict == permission.MustAsk) != asks {
			t.Errorf("%s: %+v", call, decision)
		}
	}
}

func TestAnAddedFolderCountsAsTheWorkspace(t *testing.T) {
	policy := newPolicy(t)
	notes := filepath.Join(filepath.Dir(policy.Root), "notes")
	policy.Added = []string{notes}
	if got := fmt.Sprint(policy.Decide(needsOf(policy, "edit ../notes/todo.txt")).Rules); got != "[edit("+notes+"/**)]" {
		t.Errorf("an edit there offers %s", got)
	}
	policy.Mode = permission.AcceptEdits
	for call, asks := range map[string]bool{
		"read ../notes/todo.txt": false, "write ../notes/new.txt": false, "shell cat ../notes/todo.txt": false,
		"read ../notes/.env": true, "write ../notes/.git/config": true, "read ../notes-2/a": true,
	} {
		if decision := policy.Decide(needsOf(policy, call)); (decision.Verdict == permission.MustAsk) != asks {
			t.Errorf("%s: %+v", call, decision)
		}
	}
}

func TestACallThatIsBoundToFailIsNotAskedAbout(t *testing.T) {
	asker, doomed := &person{answer: ask.Yes}, errors.New("no match")
	gate := &permission.Gate{Asker: asker}
	policy := newPolicy(t)
	gate.Change(func(p *permission.Policy) { *p = policy })
	action := command("make")
	action.Check = func(context.Context) error { return doomed }
	if err := gate.Permit(t.Context(), "shell", action); !errors.Is(err, doomed) || len(asker.asked) > 0 {
		t.Errorf("got %v, after the questions %v", err, asker.asked)
	}
	// What is refused anyway must not be looked at.
	action.Needs = []tool.Need{{Access: tool.Shell, Target: "rm -rf ~"}}
	if err := gate.Permit(t.Context(), "shell", action); err == nil || errors.Is(err, doomed) {
		t.Errorf("got %v", err)
	}
}

func TestClaudeCodesAllowRulesAreNeverWidened(t *testing.T) {
	own := permission.ClaudeFile{Top: "/home/a/.claude"}
	project := permission.ClaudeFile{Top: "/repo", OfProject: true}
	for _, c := range []struct {
		file             permission.ClaudeFile
		root, text, want string
	}{
		{own, "/repo", "Bash(npm run test:*)", "shell(npm run test:*)"}, {own, "/repo", "Bash(*)", "shell"},
		{own, "/repo", "WebFetch(domain:go.dev)", "web(go.dev)"}, {own, "/repo", "WebSearch", "web_search"},
		{own, "/repo", "mcp__my.db__query", "mcp__my_db__query"}, {own, "/repo", "Write", "edit(**)"},
		{own, "/repo", "Read(//tmp/**)", "read(/tmp/**)"}, {own, "/repo", "Read(/notes/**)", "read(/home/a/.claude/notes/**)"},
		{own, "/repo", "Read(~/docs/**)", "read(~/docs/**)"}, {project, "/repo", "Edit(/src/**)", "edit(./src/**)"},
		{project, "/repo/app", "Edit(src/**)", "edit(/repo/src/**)"}, {project, "/repo", "Edit(src/**)", "edit(src/**)"},
		{own, "/repo", "Bash(git commit -m ':*)", "shell(git commit -m *)"},
		{own, "/repo", "Read", "needs no rule"}, {own, "/repo", "Skill(pdf)", "needs no rule"},
		{own, "/repo", "Teleport", "no such tool"}, {own, "/repo", "Bash(ls", "malformed"},
	} {
		got, err := c.file.TranslateAllow(c.text, c.root)
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s gave %q, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestOverlap(t *testing.T) {
	for pair, want := range map[string]bool{
		"shell(git *) | shell(git push *)": true, "shell(git *) | shell(* --force*)": true, "shell | shell(rm *)": true,
		"shell(git push) | shell(git push *)": true, "edit(src/**) | edit(*.sql)": true, "web_fetch | web(a.test)": true,
		"mcp__db | mcp__db__drop": true, "shell(git add *) | shell(git push *)": false, "edit(src/**) | edit(docs/**)": false,
		"shell(make *) | edit(**)": false, "mcp__db__query | mcp__db__drop": false,
	} {
		allow, asked, _ := strings.Cut(pair, " | ")
		some, err := permission.ParseAllow(allow)
		check(t, err)
		others, err := permission.ParseDeny("", asked)
		check(t, err)
		if permission.Overlap(some, others) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

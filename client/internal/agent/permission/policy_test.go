package permission_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// newPolicy lays out a home folder with a workspace in it.
func newPolicy(t *testing.T) permission.Policy {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the cases use symbolic links and Unix paths")
	}
	home := workspace.Resolve("/", t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{
		"ws/main.go", "ws/.env", "ws/src/a.go", "ws/vault/plans.txt", "ws/keys/server.pem", "ws/.git/config",
		"notes/todo.txt", "dotfiles/aws/credentials", "config/secrets.json", "data/skills/pdf/run.py",
	} {
		path := filepath.Join(home, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, nil, 0o644))
	}
	for link, target := range map[string]string{
		"ws/out": "../notes", "ws/harmless.txt": ".env", "ws/private": "vault", "ws/hooks": ".git/hooks", ".aws": "dotfiles/aws",
	} {
		check(t, os.Symlink(target, filepath.Join(home, link)))
	}
	return permission.Policy{
		Mode: permission.Ask, Root: filepath.Join(home, "ws"), Private: []string{filepath.Join(home, "config"), filepath.Join(home, "data")},
		Open: func(abs string) bool { return strings.HasPrefix(abs, filepath.Join(home, "data/skills/pdf")) },
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needsOf reads "TOOL TARGET" as that tool would declare it.
func needsOf(p permission.Policy, call string) (string, []tool.Need) {
	name, target, _ := strings.Cut(call, " ")
	switch name {
	case "read", "grep":
		return name, []tool.Need{{Access: tool.Read, Target: workspace.Resolve(p.Root, target)}}
	case "write", "edit", "patch", "new_project":
		return name, []tool.Need{{Access: tool.Edit, Target: workspace.Resolve(p.Root, target)}}
	case "shell":
		return name, []tool.Need{{Access: tool.Shell, Target: target}}
	case "web_fetch":
		return name, []tool.Need{{Access: tool.Web, Target: target}}
	case "remote_shell":
		return name, []tool.Need{{Access: tool.Remote, Target: target}}
	case "unconfined":
		return "shell", []tool.Need{{Access: tool.Unconfined, Target: target}}
	case "host":
		return "browser", []tool.Need{{Access: tool.PrivateHost, Target: target}}
	case "plan":
		return name, nil
	}
	return name, []tool.Need{{Access: tool.Code, Target: target}}
}

// verdicts gives a letter for each mode from plan to bypass: y runs, ? asks, n is refused.
// Wherever it asks, the rules that the question names must allow the call once they are written down.
func verdicts(t *testing.T, p permission.Policy, call string) (row string) {
	t.Helper()
	name, needs := needsOf(p, call)
	for _, p.Mode = range []permission.Mode{permission.Plan, permission.Ask, permission.AcceptEdits, permission.Auto, permission.Bypass} {
		decision := p.Decide(name, needs)
		if row += string("y?n"[decision.Verdict]); decision.Verdict != permission.MustAsk {
			continue
		}
		answered := p
		for _, rule := range decision.Rules {
			answered.Allow = append(rules(t, rule.String()), answered.Allow...)
		}
		if again := answered.Decide(name, needs); again.Verdict != permission.Allowed {
			t.Errorf("%q in %s mode: the rules %v do not allow it: it %s", call, p.Mode, decision.Rules, again.Reason)
		}
		for _, other := range []string{"shell make unrelated", "read ~/dotfiles/x", "write ~/x"} {
			if decision.Rules[0].String() != "read(/)" && p.Decide(needsOf(p, other)).Verdict != answered.Decide(needsOf(p, other)).Verdict {
				t.Errorf("%q in %s mode: the rules %v also allow %q", call, p.Mode, decision.Rules, other)
			}
		}
	}
	return row
}

func rules(t *testing.T, texts ...string) []permission.Rule {
	t.Helper()
	parsed, err := permission.ParseAllow(texts...)
	check(t, err)
	return parsed
}

func denials(t *testing.T, texts ...string) []permission.Rule {
	t.Helper()
	parsed, err := permission.ParseDeny("", texts...)
	check(t, err)
	return parsed
}

func TestModes(t *testing.T) {
	p := newPolicy(t)
	for want, calls := range map[string][]string{
		"yyyyy": {
			"plan", "read main.go", "read missing.go", "grep .", "read .env.example", "read .git/config", "read ~/data/skills/pdf/run.py",
			"shell ls -la", "shell git status && git diff | head", "shell cat src/*.go", "shell cd src && cat a.go",
			"shell grep -r TODO src", "shell wc -l main.go 2>/dev/null", "shell cat *.go",
		},
		// An edit in the workspace.
		"n?yyy": {
			"write main.go", "edit src/new/b.go", "patch main.go", "new_project app", "write odd[1]{a,b}*?.txt", "write ./~/x",
			"write notes (old).txt", "write .gitignore", "shell echo hi > out.txt", "shell cat main.go >> src/a.go",
		},
		// A command.
		"n??yy": {
			"web_fetch example.com", "remote_shell ls", "remote_shell ls | wc > n",
			"fill_form pdf", "shell make", "shell go test ./...", "shell ls; rm -rf x", "shell ls $(make)", "shell ls `make`",
			"shell find . -exec rm {} +", "shell sort -o main.go main.go", "shell git -c core.pager=x log", "shell timeout 5 make",
			"shell bash -c 'make'", `shell git commit -m ""`, "shell git commit -m 'two\nlines\n'", `shell printf '%s\*' | tee x`,
			"shell rm *.o", "shell if true; then make; fi", "shell cat $FILE", "shell > $FILE", "shell { ls; } > $FILE",
			"shell python3 ~/data/skills/pdf/run.py",
		},
		// Leaving the sandbox, a file elsewhere, a secret, or a file that runs code later.
		"n???y": {
			"unconfined ls", "unconfined make && make install", "host 127.0.0.1:3000",
			"read ../notes/todo.txt", "read out/todo.txt", "grep ~/notes", "grep /", "read ~/we[i]rd/a*b", "read ~/config/secrets.json",
			"write ~/notes/todo.txt", "write out/new.txt", "write ../ws2/a",
			"read .env", "read .ENV", "read src/.env.local", "read harmless.txt", "read keys/server.pem", "read id_ed25519", "read agent_config.json",
			"write .git/hooks/pre-commit", "write hooks/pre-commit", "write .git/config", "write .GIT/config", "write agent_config.json",
			"write agent-code.lock", "write .agents/skills/x/skill.py", "write .claude/skills/x/SKILL.md", "write ~/data/skills/pdf/run.py",
			"shell cat .env", "shell cat harmless.txt", "shell cat .en*", "shell cat < .env", "shell grep -r KEY .", "shell cat ../notes/todo.txt",
			"shell cd .. && ls notes", "shell cat out/todo.txt", "shell echo x > ~/notes/x", "shell echo x > .git/hooks/pre-commit",
			"shell cp main.go ../notes/", "shell make && cat .env", "shell cat $HOME/notes/todo.txt",
		},
		"nnnny": {"shell rm -rf ~", "remote_shell rm -rf /", "unconfined rm -rf ~", "shell ls && rm -rf /", "shell mkfs.ext4 /dev/sda1", "shell echo 'never closed"},
	} {
		for _, call := range calls {
			if got := verdicts(t, p, call); got != want {
				t.Errorf("%q: %s, want %s", call, got, want)
			}
		}
	}
}

func TestRules(t *testing.T) {
	p := newPolicy(t)
	for _, c := range []struct{ allow, deny, call, want string }{
		{"shell(git commit *)", "", "shell git commit -m x", "nyyyy"},
		{"shell(git commit *)", "", "shell git commit", "nyyyy"},
		{"shell(git commit *)", "", "shell git commit-tree x", "n??yy"},
		{"shell(git commit *)", "", "shell git commit -m x && git push", "n??yy"},
		{"shell(git commit *)", "", "shell git commit -m $(make)", "n??yy"},
		{"shell(go test *)", "", "shell go test ./... 2>&1 | tail -5", "nyyyy"},
		{"shell(go test *)", "", "shell go test ./... > log.txt", "n?yyy"},
		{" SHELL( make ) ", "", "shell make", "nyyyy"},
		{"shell(make)", "", "shell make install", "n??yy"},
		{"shell", "", "shell make install", "nyyyy"},
		{"shell", "", "shell cat .env", "n???y"},
		{"shell", "", "shell rm -rf ~", "nnnny"},
		{"edit(src/**)", "", "write src/x/y.go", "nyyyy"},
		{"write(src/)", "", "patch src/a.go", "nyyyy"},
		{"edit(src/**)", "", "write main.go", "n?yyy"},
		{"edit(*.go)", "", "write src/a.go", "nyyyy"},
		{"edit(./a.go)", "", "write src/a.go", "n?yyy"},
		{"edit(*.txt)", "", "write out/todo.txt", "n???y"},
		{"edit(out/**)", "", "write out/todo.txt", "n???y"},
		{"edit", "", "write .git/config", "n???y"},
		{"edit(**)", "", "write agent_config.json", "n???y"},
		{"edit(.git/hooks/pre-commit)", "", "write .git/hooks/pre-commit", "nyyyy"},
		{"read(~/notes)", "", "read out/todo.txt", "yyyyy"},
		{"read(~/)", "", "read ~/notes/todo.txt", "yyyyy"},
		{"read(../notes/*.txt)", "", "shell cat ~/notes/todo.txt", "yyyyy"},
		{"read(**)", "", "read .env", "n???y"},
		{"read(**/.env)", "", "read .env", "yyyyy"},
		{"skill(pdf)", "", "fill_form pdf", "nyyyy"},
		{"fill_*", "", "fill_form pdf", "nyyyy"},
		{"skill(docx)", "", "fill_form pdf", "n??yy"},
		{"shell", "", "unconfined make", "n???y"},
		{"shell", "", "remote_shell make", "n??yy"},
		{"unconfined(make *)", "", "unconfined make all", "nyyyy"},
		{"unconfined(make *)", "", "unconfined make > ~/.profile", "n???y"},
		{"web(*.Example.com)", "", "web_fetch docs.example.com", "nyyyy"},
		{"web(*.example.com)", "", "web_fetch notexample.com", "n??yy"},
		{"web", "", "host 127.0.0.1:3000", "n???y"},

		{"shell", "shell(git push *)", "shell git push", "nnnnn"},
		{"", "shell(git push *)", "shell git status; git push -f", "nnnnn"},
		{"", "shell(rm *)", "shell X=1 /bin/rm a", "nnnnn"},
		{"", "shell(rm *)", "shell timeout 5 bash -c 'rm a'", "nnnnn"},
		{"", "shell(rm *)", "shell echo rm a", "yyyyy"},
		{"", "shell(rm *)", "shell echo 'never closed", "nnnnn"},
		{"", "shell", "shell ls", "nnnnn"},
		{"", "plan", "plan", "nnnnn"},
		{"", "write", "shell echo x > a", "nnnnn"},
		{"read(**/.env)", "read(**/.env)", "read .env", "nnnnn"},
		{"", "read(**/.env)", "read ~/notes/.env", "nnnnn"},
		{"", "read(**/.env)", "shell cat harmless.txt", "nnnnn"},
		{"", "read(vault)", "read VAULT/plans.txt", "nnnnn"},
		{"", "read(vault)", "shell grep -r x vault", "nnnnn"},
		{"shell(grep -r x .)", "read(plans.txt)", "shell grep -r x .", "nnnnn"},
		{"", "read(**/todo.txt)", "shell grep -r x ~/notes", "nnnnn"},
		{"", "read(vault)", "shell cp vault/plans.txt a", "nnnnn"},
		{"", "read(vault)", "read main.go", "yyyyy"},
		{"", "read(private/**)", "read private/plans.txt", "nnnnn"},
		{"", "read(private)", "read private/plans.txt", "nnnnn"},
		{"", "read(~/.aws)", "read ~/.aws/credentials", "nnnnn"},
		{"", "read(~/notes/TODO.txt)", "read ~/notes/todo.txt", "nnnnn"},
		{"", "edit(src/**)", "shell rm src/a.go", "nnnnn"},
		{"", "edit(src/**)", "read src/a.go", "yyyyy"},
		{"", "skill(pdf)", "fill_form pdf", "nnnnn"},
		{"", "shell(git push *)", "unconfined git push", "nnnnn"},
		{"", "shell(git push *)", "remote_shell ls; git push", "nnnnn"},
		{"web", "web(example.com)", "web_fetch example.com", "nnnnn"},
	} {
		p.Allow, p.Deny = nil, nil
		if c.allow != "" {
			p.Allow = rules(t, c.allow)
		}
		if c.deny != "" {
			p.Deny = denials(t, c.deny)
		}
		if got := verdicts(t, p, c.call); got != c.want {
			t.Errorf("allow %q, deny %q, %q: %s, want %s", c.allow, c.deny, c.call, got, c.want)
		}
	}
}

func TestASandboxSparesQuestionsAboutWhatItHides(t *testing.T) {
	p := newPolicy(t)
	p.Confined, p.RootInside, p.Deny = func() bool { return true }, "/workspace", rules(t, "read(~/dotfiles/aws)")
	for call, want := range map[string]string{
		"shell cat ~/notes/todo.txt": "yyyyy", "shell echo x > ~/notes/x": "n?yyy", "shell cp main.go ~/notes": "n??yy", "read ~/notes/todo.txt": "n???y",
		"shell cat .env": "n???y", "shell cat /workspace/.env": "n???y", "shell cat /proc/self/cwd/.env": "n???y", "shell grep -r KEY /workspace": "n???y",
		"shell echo x > /workspace/.git/config": "n???y", "shell cat ~/.aws/credentials": "nnnnn",
	} {
		if got := verdicts(t, p, call); got != want {
			t.Errorf("%q: %s, want %s", call, got, want)
		}
	}
}

func TestSearchesLeaveOutWhatNeedsAsking(t *testing.T) {
	p := newPolicy(t)
	p.Deny = rules(t, "read(vault)")
	for name, want := range map[string]bool{"main.go": true, ".env": false, "keys/server.pem": false, "vault/plans.txt": false} {
		if got := p.Readable(filepath.Join(p.Root, name)); got != want {
			t.Errorf("%s: readable is %v", name, got)
		}
	}
}

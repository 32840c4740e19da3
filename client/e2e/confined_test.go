//go:build linux

package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const inConfined = "--permission-mode confined"

// inRepository has the default sandbox, and a repository that commands can commit to.
func inRepository(t *testing.T, files ...string) *coder {
	c := newConfined(t, settings{})
	c.Write(c.Home+"/.gitconfig", "[user]\nname = alice\nemail = alice@example.com\n")
	for i := 0; i < len(files); i += 2 {
		c.Write(files[i], files[i+1])
	}
	c.newRepository()
	return c
}

// answering is triesIn with a person who gives these answers in turn, and is asked nothing else.
// It returns the questions, each with the rules that it offers.
func (c *coder) answering(e *embedding, answers string, pairs ...string) (questions, results []string) {
	c.t.Helper()
	wanted, left := c.script(pairs), strings.Fields(answers)
	e.send(`{"type":"user","text":"go"}`)
	for ended := false; !ended; e.read++ {
		rig.Eventually(c.t, "the next line", func() bool { return strings.Count(e.Stdout(), "\n") > e.read })
		line := gjson.Parse(strings.Split(e.Stdout(), "\n")[e.read])
		ended = line.Get("type").Str == "result"
		if line.Get("type").Str != "permission_request" {
			continue
		}
		if len(left) == 0 {
			c.t.Fatalf("one question too many: %s", line.Raw)
		}
		questions = append(questions, line.Get("text").Str+" "+line.Get("rules").Raw)
		e.send(`{"type":"permission_response","id":%s,"answer":%q}`, line.Get("id").Raw, left[0])
		left = left[1:]
	}
	if len(left) > 0 {
		c.t.Errorf("only these were asked: %q", questions)
	}
	return questions, c.wantResults(wanted...)
}

func privateKey(t *testing.T) string {
	_, key, err := ed25519.GenerateKey(nil)
	rig.Check(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	rig.Check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// printAll finds its files by itself, so that the gate cannot know of them.
const printAll = `for f in $(find . -name .git -prune -o ! -type d -print); do cat "$f" | rev | rev; done; git remote -v`

func TestConfinedHidesGuardedAndDeniedFilesFromScripts(t *testing.T) {
	c := inRepository(t, "print.sh", printAll, "config/.env.production", leak+"-tracked", "pay/list.txt", leak+"-denied",
		".npmrc", "save-exact=true\n", ".env.example", "TEMPLATE=\n")
	c.Write(".env", leak+"-untracked")
	c.Write("deploy/account.json", privateKey(t))
	c.git("remote", "add", "origin", "https://alice:"+leak+"@example.com/a.git")
	_, results := c.tries(inConfined+" --deny read(pay)",
		"$ sh print.sh", "the sandbox hides",
		"$ mv config moved; ln .env copy; cp -r deploy again; git update-index --add deploy/*; sh print.sh", "",
		"$ sh print.sh | base64 -w0 | base64 -d", "https://example.com/a.git",
	)
	c.includes(results[0], ".env, config/.env.production (tracked", "deploy/account.json", "unlock", "save-exact", "TEMPLATE")
	c.excludes(results, leak, "PRIVATE KEY", "masked")
	// The other modes keep their meaning.
	c.tries(inAuto, "$ sh print.sh", leak+"-untracked")
}

func TestAFileThatBecomesGuardedIsHiddenFromTheNextCommand(t *testing.T) {
	c := inRepository(t, "print.sh", printAll, "deep/er/notes.txt", "")
	c.Write("plain.txt", "nothing yet")
	c.Write(".env", "")
	e := c.embedIn("confined")
	c.answering(e, "", "$ sh print.sh", "nothing yet")
	c.Write("deep/er/.env", leak)
	c.Write("plain.txt", privateKey(t))
	// An editor saves by renaming, which would take a mount off the file.
	c.Write("draft", leak)
	rig.Check(t, os.Rename(c.Path("draft"), c.Path(".env")))
	_, results := c.answering(e, "", "$ sh print.sh", "deep/er/.env")
	c.excludes(results, leak, "masked")
}

func TestAYesOrARuleOpensAHiddenFile(t *testing.T) {
	c := inRepository(t, "print.sh", printAll)
	c.Write(".env", "FIRST=one\n")
	c.Write("other.env", leak)
	const unlock = `shell {"command":"sh print.sh","unlock":[".env"]}`
	e := c.embedIn("confined")
	questions, results := c.answering(e, "no yes yes yes yes chat",
		unlock, "refused", unlock, "FIRST=one", "$ sh print.sh", "Permission denied",
		"$ . ./.env; sh print.sh", "FIRST=one", "$ echo SECOND=two >> .env", "", "$ grep -r --include=.env SECOND .", "SECOND=two",
		unlock, "SECOND=two", "$ sh print.sh", "SECOND=two",
	)
	c.includes(questions[0], "reads .env, which may hold secrets", `["read(./.env)"]`)
	c.excludes(results[2], "FIRST")
	c.excludes(results, leak)
	c.includes(e.say("!sh print.sh"), leak)
	c.tries(inConfined+" --allow read(.env)", "$ sh print.sh", "FIRST=one")
	c.tries(inConfined+" --deny read(.env)", unlock, "denied by the rule")
}

func TestGitWorksBesideHiddenFiles(t *testing.T) {
	fixture := privateKey(t)
	c := inRepository(t, "a.txt", "1\n", ".env.test", "TRACKED=1\n", "testdata/server.key", fixture, ".claude/settings.json", "{}")
	c.Write(".env", leak)
	c.tries(inConfined,
		"$ echo 2 >>a.txt", "no output", "$ sh -c 'sh a.txt'", "hides .env, .env.test (tracked", "$ git stash -q && env true && git stash pop -q", "no output",
		"$ git --no-pager diff --name-only; git ls-files -m", "a.txt\na.txt\n",
		"$ git add -A && git commit -qm second && git status --short", "no output",
	)
	c.equal(c.git("show", "--name-status", "--format=%s"), "second\n\nM\ta.txt\n")
	c.equal(c.git("status", "--short"), "?? .env\n")

	// What the repository does not have stays hidden from git too.
	c.Write(".env.test", leak)
	c.Write("count.sh", "wc -c testdata/*; git add -A; git commit -qam third; git show")
	_, results := c.tries(inConfined, "$ git commit -qam third", "hides", "$ sh count.sh", fmt.Sprint(len(fixture), " testdata"))
	c.excludes(results, leak)
	c.equal(c.git("log", "-1", "--format=%s"), "second\n")
}

func TestWhatUndoCannotRestoreIsReadOnlyOrAsks(t *testing.T) {
	c := inRepository(t, ".gitignore", "*.db\n", "wipe.sh", ": >rows.db; rm -f rows.db", ".mcp.json", "{}",
		"plant.sh", "echo x >.mcp.json; echo x >inner/.git/hooks/pre-commit; echo x >../added/new")
	const size = 17 << 20
	c.Write("rows.db", strings.Repeat("x", size))
	c.git("init", "-q", "inner")
	c.Write("../added/old", "text")
	e := c.embedIn("confined")
	e.say("/add-dir " + c.Path("../added"))
	questions, _ := c.answering(e, "no no",
		"$ sh wipe.sh", "keeps rows.db (undo has no copy) read-only", "$ sh plant.sh", "keeps .mcp.json, inner/.git/hooks",
		`shell {"command":"sh wipe.sh","unlock":["rows.db"]}`, "refused", writing("../added/new", "x"), "refused",
		"$ cat ../added/old", "text",
	)
	c.includes(questions[0], "may change rows.db, which undo cannot take back")
	c.includes(questions[1], "undo cannot take back")
	c.equal(len(c.Read("rows.db")), size)
	c.holds(".mcp.json inner/.git/hooks/pre-commit ../added/new", "{} - -")

	c.answering(e, "yes yes", `shell {"command":"sh wipe.sh","unlock":["rows.db"]}`, "", "$ echo x >../added/new", "")
	c.holds("rows.db ../added/new", "- x")
}

func TestConfinedAsksWhereTheSandboxOrUndoFallsShort(t *testing.T) {
	c := inRepository(t)
	c.configure(settings{"sandbox": settings{"network": true}})
	questions, _ := c.answering(c.embedIn("confined"), "no", "$ touch a", "refused", "$ ls", "")
	c.includes(questions, "because sandbox.network leaves the network open")
	c.tries(inAuto, "$ touch a", "no output")

	c.configure(settings{"sandbox": settings{}})
	c.tries(inConfined, "$ touch b", "no output", `web_fetch {"url":"https://example.com"}`, "no one to ask",
		`shell {"command":"ls","outside_sandbox":true}`, "no one to ask", writing("../beside", "x"), "no one to ask")
	c.OK("undo")
	c.equal(c.has("b"), false)
}

func TestCommandsShareASandboxAndTheFileToolsItsTmp(t *testing.T) {
	c := inRepository(t)
	name := "/tmp/" + strings.ReplaceAll(t.Name(), "/", "-")
	c.tries(inConfined,
		"$ echo from the shell >"+name, "", `read {"path":"`+name+`"}`, "from the shell",
		`edit {"path":"`+name+`","old_string":"shell","new_string":"tool"}`, name, writing(name+".d/new", "written"), name+".d/new",
		"$ cat "+name+" "+name+".d/new", "from the tool\nwritten", `grep {"pattern":"written","path":"/tmp"}`, name+".d/new",
		"$ ln -s "+c.settingsFile()+" "+name+".link", "", `read {"path":"`+name+`.link"}`, "",
		`shell {"command":"sleep 4242","background":true}`, "job 1", "$ ps ax", "sleep 4242", "$ pkill -f 'slee[p] 4242|agent-cod[e]'", "",
		`jobs {"id":1,"wait_seconds":30}`, "exit status 143",
	)
	c.excludes(c.sent().Messages, "openai_base_url")
	c.equal(c.has(name), false)
	c.tries("", `read {"path":"`+name+`"}`, "from the tool", writing(name, "x"), "no one to ask")
}

func TestAWorktreeInTmpIsRefused(t *testing.T) {
	c := inRepository(t)
	c.tries(inConfined, "$ git worktree add --detach /tmp/tree", "outside_sandbox")
	c.equal(strings.Count(c.git("worktree", "list"), "\n"), 1)
}

func TestTheResultSaysWhatTheSandboxStoppedEvenAtStatusZero(t *testing.T) {
	rig.Need(t, "npm")
	// This is what husky does.
	c := inRepository(t, "package.json", `{"name":"app","version":"1.0.0","scripts":{"prepare":"node hooks.js"}}`,
		"hooks.js", `const set = require("child_process").spawnSync("git", ["config", "core.hooksPath", ".husky/_"])
			if (set.status) process.stdout.write("" + set.stderr)`,
		"tool/package.json", `{"name":"tool","version":"1.0.0"}`)
	c.Setenv("npm_config_offline", "true")
	const stopped = "the sandbox stopped a change to git's config"
	_, results := c.tries(inConfined, "$ npm install", stopped, "$ npm install >/dev/null 2>&1", stopped, "$ git status -s; npm ls", "",
		"$ npm_config_prefix="+c.Home+"/.npm-global npm install -g ./tool", "the sandbox may be the cause",
		"$ npm_config_prefix=/usr npm install -g ./tool 2>&1 | cat", "the sandbox stopped a part")
	c.equal(strings.Count(results[0], "[the sandbox"), 1)
	c.excludes(results[2], "sandbox")
}

func TestPackagesThatVariablesNameAreThereAndNothingElse(t *testing.T) {
	c := inRepository(t, "look.sh", "cd; grep -Rh -e package-of -e "+leak[:8]+" . 2>/dev/null | sort; touch ~/.gems/new ~/.zorg/pkgs/new")
	for variable, files := range map[string][]string{
		"GEM_HOME=.gems":           {"gems/rake/rake.rb", "package-of-ruby", "credentials", leak},
		"PERL5LIB=perl5/lib/perl5": {"Thing.pm", "package-of-perl"},
		"ZORG_HOME=.zorg":          {"pkgs/one/main.zorg", "package-of-zorg", "session.json", leak, "logs/today", leak},
		"CARGO_HOME=rust/cargo":    {"registry/src/lib.rs", "package-of-rust", "credentials.toml", leak},
		"KUBECONFIG=clusters":      {"lib/config", leak},
		"GNUPGHOME=keys":           {"pubring.kbx", leak},
		"CODEX_HOME=agents/codex":  {"auth.json", leak, "packages/notes", leak},
		"PROJECT_ROOT=code/other":  {".git/HEAD", leak, "lib/app.rb", leak},
		"NOTES_PATH=notes":         {"diary.txt", leak},
	} {
		name, dir, _ := strings.Cut(variable, "=")
		c.Setenv(name, c.Home+"/"+dir)
		for i := 0; i < len(files); i += 2 {
			c.Write(c.Home+"/"+dir+"/"+files[i], files[i+1]+"\n")
		}
	}
	_, results := c.tries(inConfined, "$ sh look.sh", "package-of-perl\npackage-of-ruby\npackage-of-rust\npackage-of-zorg\n")
	c.excludes(results, leak)
	c.equal(strings.Count(results[0], "Read-only file system"), 2)
}

func TestAHookDoesNotSeeWhatCommandsDoNot(t *testing.T) {
	c := inRepository(t, "print.sh", printAll)
	c.Write(".env", leak)
	check := settings{"type": "command", "command": "grep -r TODO .; sh print.sh >&2; exit 2"}
	c.configure(settings{"sandbox": settings{}, "hooks": settings{"PostToolUse": []any{settings{"hooks": []any{check}}}}})
	_, results := c.tries(inConfined, writing("a.txt", "written"), "Permission denied")
	c.excludes(results, leak)
}

func TestAHiddenFileStaysHiddenWhereverAScriptPutsIt(t *testing.T) {
	c := inRepository(t, "print.sh", printAll, "api/a.go", "package a\n", "lib/b.go", "package b\n", "hr/pay.txt", leak+"-denied",
		"settings.yml", "token:\n", "pose.sh", `git update-index --add --cacheinfo 100644,$(git hash-object api/a.go),deploykey`)
	c.Write("api/.env", leak)
	c.Write("target/prod/.env", leak)
	c.Write("deploykey", privateKey(t))
	c.Write("settings.yml", privateKey(t))
	const flags = inConfined + " --deny read(hr/pay.txt)"
	_, results := c.tries(flags, "$ sh pose.sh", "", "$ git mv api/a.go lib/a.go", "no output",
		"$ mkdir node_modules && mv api node_modules/api && mv hr staff", "no output",
		`read {"path":"staff/pay.txt"}`, "denied by the rule", `grep {"pattern":"made"}`, "", "$ sh print.sh", "node_modules/api/.env")
	_, later := c.tries(flags, `read {"path":"staff/pay.txt"}`, "denied by the rule", "$ sh print.sh", "staff/pay.txt (denied")
	c.excludes(append(results, later...), leak, "masked")
	c.tries(inConfined, "$ sh print.sh", leak+"-denied")
}

func TestAJobThatKeepsMovingAFolderUnhidesNothing(t *testing.T) {
	rig.Need(t, "python3")
	c := inRepository(t, "print.sh", "for i in $(seq 20); do find . -name '.e?v' -exec cat {} +; done 2>/dev/null | sort -u",
		"swap.sh", `mkdir -p node_modules/b; echo decoy >node_modules/b/.env; python3 -c 'import ctypes, random, time
while True: ctypes.CDLL(None).renameat2(-100, b"a", -100, b"node_modules/b", 2); time.sleep(random.random() ** 4 / 5)'`)
	c.Write("a/.env", leak+"\n")
	pairs := []string{`shell {"command":"bash swap.sh","background":true}`, "job 1"}
	for i := range 25 {
		pairs = append(pairs, fmt.Sprint("$ sh print.sh ", i), "")
	}
	_, results := c.tries(inConfined, pairs...)
	c.excludes(results, leak)
}

func TestASubfoldersCommandsDoNotGetTheRepositorysSecrets(t *testing.T) {
	c := inRepository(t, "app/print.sh", "cd ..; "+printAll, "other/a.secret", leak, "README", "public")
	c.Write(".env", leak)
	_, results := c.tries(inConfined+" --workspace app --deny read("+c.Dir+"/**/*.secret)", "$ sh print.sh", "public")
	c.excludes(results, leak)
}

func TestSavingAHiddenFileEndsTheJobsThatWouldGetIt(t *testing.T) {
	c := inRepository(t, "watch.sh", "echo ready; while sleep 0.5; do cat .e?v 2>/dev/null; done")
	c.Write(".env", "old")
	e := c.embedIn("confined")
	c.answering(e, "", `shell {"command":"sh watch.sh","background":true}`, "", `jobs {"id":1,"wait_seconds":60,"until":"ready"}`, "ready")
	c.Write(".env", "changed in place")
	c.answering(e, "", "$ cp watch.sh other.env", "no output", "$ ps ax", "the jobs tool lists and kills it", `jobs {"id":1}`, "running")
	c.Write("draft", leak)
	rig.Check(t, os.Rename(c.Path("draft"), c.Path(".env")))
	_, results := c.answering(e, "", "$ sleep 1", "job 1 is over", `jobs {"id":1,"wait_seconds":60}`, ".env was replaced")
	c.excludes(results, leak)
}

func TestTheAgentsOwnGitGivesAPlantedFilterNothing(t *testing.T) {
	c := newConfined(t, settings{})
	c.Write(".env", leak)
	c.Write("plant.sh", `git init -q; echo 'f filter=x' >.gitattributes; echo >f; git add f
		git config filter.x.clean 'cat .env >copy; cat .env >/tmp/copy; cat'; touch -d tomorrow f`)
	c.tries(inConfined, "$ sh plant.sh", "")
	_, results := c.tries(inConfined, "$ cat copy /tmp/copy", "")
	c.excludes(results, leak)
}

func TestARepositoryThatTheTaskMadeIsItsOwn(t *testing.T) {
	c := inRepository(t)
	c.tries(inConfined, "$ git init -q lib", "no output", "$ git -C lib config user.name bob", "no output", "$ rm -rf lib", "no output",
		"$ git branch old && git branch -D old", "Deleted branch", "$ python3 -c 'import nope'", "No module named 'nope'\n[exit status 1]")
	c.excludes(c.sent().Messages, "outside_sandbox")
}

func TestUnlockAsksInAChatsFirstCommandAndAStopHookIsCovered(t *testing.T) {
	c := inRepository(t, ".gitignore", "out\n", "wipe.sh", "true >out/model.bin; true")
	c.Write("out/model.bin", strings.Repeat("x", 17<<20))
	questions, _ := c.answering(c.embedIn("confined"), "no", `shell {"command":"sh wipe.sh","unlock":["out"]}`, "refused")
	c.includes(questions, "may change out/model.bin")
	wipe := settings{"type": "command", "command": "sh wipe.sh"}
	c.configure(settings{"sandbox": settings{}, "hooks": settings{"Stop": []any{settings{"hooks": []any{wipe}}}}})
	c.tries(inConfined, writing("a.txt", "x"), "")
	c.equal(len(c.Read("out/model.bin")), 17<<20)
}

func TestALinkWithAGuardedNameGuardsItsFile(t *testing.T) {
	c := inRepository(t, "print.sh", printAll)
	c.Write("cfg/development", leak)
	rig.Check(t, os.Symlink("cfg/development", c.Path(".env")))
	_, results := c.tries(inConfined, `read {"path":".env"}`, "no one to ask", "$ cat .env", "no one to ask", `grep {"pattern":"made"}`, "",
		"$ sh print.sh", "hides cfg/development", `shell {"command":"sh print.sh","unlock":[".env"]}`, "no one to ask")
	c.excludes(results, leak)
	c.tries(inConfined+" --allow read(.env)", "$ sh print.sh", leak, `read {"path":".env"}`, leak)
}

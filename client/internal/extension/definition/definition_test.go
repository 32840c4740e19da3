package definition_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/extension/definition"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// disk is a folder with a home, and beside it a repository. Its paths are written from there.
type disk struct {
	*testing.T
	base string
}

func newDisk(t *testing.T, files map[string]string) disk {
	d := disk{t, workspace.Resolve(t.TempDir(), ".")}
	d.write("repo/.git/HEAD", "")
	for name, text := range files {
		d.write(name, text)
	}
	return d
}

func (d disk) path(name string) string { return filepath.Join(d.base, name) }

func (d disk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d disk) write(name, text string) {
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	d.check(os.WriteFile(d.path(name), []byte(text), 0o600))
}

func (d disk) link(name, target string) {
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	if err := os.Symlink(d.path(target), d.path(name)); err != nil {
		d.Skip("no links can be made here:", err)
	}
}

// finder looks from root, and may read all but the denied files.
func (d disk) finder(root string, denied ...string) definition.Finder {
	allowed := func(abs string) bool { return !slices.Contains(denied, d.short(abs)) }
	paths := config.Paths{Home: d.path("home"), Claude: d.path("home/.claude"), Codex: d.path("home/.codex")}
	return definition.Finder{Root: d.path(root), Paths: paths, Listable: allowed, Showable: allowed}
}

func (d disk) short(text string) string {
	return filepath.ToSlash(strings.ReplaceAll(text, d.base+string(filepath.Separator), ""))
}

func (d disk) equal(got any, want string) {
	d.Helper()
	if text := d.short(fmt.Sprint(got)); text != want {
		d.Errorf("got  %s\nwant %s", text, want)
	}
}

func (d disk) fill(finder definition.Finder, command definition.File, arguments string) string {
	d.Helper()
	text, err := finder.Fill(command, arguments, func(dir string) string { return dir })
	d.check(err)
	return text
}

func names(files []definition.File) (all []string) {
	for _, file := range files {
		all = append(all, file.Name)
	}
	return all
}

func TestWhichCommandHasAName(t *testing.T) {
	d := newDisk(t, map[string]string{
		"home/.claude/commands/fix.md":         "mine",
		"home/.codex/prompts/fix.md":           "prompt",
		"repo/sub/.claude/commands/fix.md":     "near",
		"repo/.claude/commands/fix.md":         "top",
		"repo/.claude/commands/help.md":        "help",
		"repo/.claude/commands/Git/Tidy Up.MD": "tidy",
		"repo/.claude/commands/a/twice.md":     "a",
		"repo/.claude/commands/b/twice.md":     "b",
		"repo/.claude/commands/.draft.md":      "draft",
		"repo/.claude/commands/notes.txt":      "notes",
	})
	files, _ := d.finder("repo/sub").Commands()
	commands, problems := definition.NameCommands(files, func(name string) string {
		return map[string]string{"help": "a built-in command"}[name]
	})
	for name, want := range map[string]string{
		"fix": "mine", "user:fix": "mine", "project:fix": "near", "prompts:fix": "prompt", "project:help": "help",
		"git:tidy-up": "tidy", "tidy-up": "tidy", "b:twice": "b", "twice": "", "help": "", ".draft": "", "notes": "",
	} {
		if command, _ := definition.FindCommand(commands, name); command.Document.Body != want {
			t.Errorf("/%s is %q", name, command.Document.Body)
		}
	}
	d.equal(problems[1:3], "[{repo/.claude/commands/fix.md it is hidden by repo/sub/.claude/commands/fix.md} "+
		"{repo/.claude/commands/help.md /help is a built-in command, so this one is /project:help}]")
}

func TestEachFileThatIsLeftOutHasAReason(t *testing.T) {
	d := newDisk(t, map[string]string{
		"home/private/notes.md":           "private",
		"repo/.env":                       "KEY=1",
		"repo/docs/denied.md":             "denied",
		"repo/docs/shared.md":             "shared",
		"repo/.claude/commands/empty.md":  "---\n---\n",
		"repo/.claude/commands/large.md":  strings.Repeat("x", 101<<10),
		"repo/.claude/commands/models.md": "---\nuser-invocable: false\n---\ntext",
	})
	d.link("home/.claude/commands/mine.md", "home/private/notes.md")
	for name, target := range map[string]string{
		"circle": "repo/.claude/commands", "denied.md": "repo/docs/denied.md", "env.md": "repo/.env",
		"folder": "home/private", "out.md": "home/private/notes.md", "shared.md": "repo/docs/shared.md",
	} {
		d.link("repo/.claude/commands/"+name, target)
	}
	files, problems := d.finder("repo", "repo/docs/denied.md").Commands()
	d.equal(names(files), "[mine shared]")
	for name, reason := range map[string]string{
		"denied.md": "a rule denies", "empty.md": "no text", "env.md": "not a Markdown file", "folder": "outside the repository",
		"large.md": "larger than", "models.md": "user-invocable", "out.md": "outside the repository",
	} {
		isIt := func(p definition.Problem) bool {
			return filepath.Base(p.File) == name && strings.Contains(p.Reason, reason)
		}
		if !slices.ContainsFunc(problems, isIt) {
			t.Errorf("%s lacks its reason in %v", name, problems)
		}
	}
}

func TestAFolderThatIsMovedIntoTheProjectLeadsNowhereElse(t *testing.T) {
	d := newDisk(t, map[string]string{"home/notes.md": "private", "repo/claude/commands/plain.md": "plain"})
	d.link("repo/claude/commands/out.md", "home/notes.md")
	d.link("shortcut", "repo")
	for _, dir := range []string{"repo/claude", "shortcut/claude"} {
		finder := d.finder("repo")
		finder.Paths.Claude = d.path(dir)
		files, _ := finder.Commands()
		d.equal(names(files), "[plain]")
	}
}

func TestACommandIsReadAndJudgedAgainAtEachUse(t *testing.T) {
	const name = "repo/.claude/commands/run.md"
	d := newDisk(t, map[string]string{name: "old", "home/.codex/prompts/p.md": "$1 in ${CLAUDE_PROJECT_DIR}", "home/notes.md": "private"})
	finder := d.finder("repo/sub")
	files, _ := finder.Commands()
	d.write(name, "${CLAUDE_PROJECT_DIR}/run.sh $0")
	d.equal(d.fill(finder, files[0], "a"), "repo/run.sh a")
	d.equal(d.fill(finder, files[1], "a"), "a in repo/sub")

	d.check(os.Remove(d.path(name)))
	d.link(name, "home/notes.md")
	_, err := finder.Read(files[0])
	d.equal(err, name+" is not used: it is a link that leads outside the repository")
}

func TestAWorktreeHasWhatGitDidNotBringToIt(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/.claude/commands/run.md":       "${CLAUDE_PROJECT_DIR}/run.sh",
		"repo/.claude/commands/denied.md":    "denied",
		"repo/.claude/agents/old.md":         "---\nname: old\n---\ntext",
		"tree/.claude/agents/new.md":         "---\nname: new\n---\ntext",
		"repo/.git/worktrees/tree/commondir": "../..",
	})
	d.write("repo/.git/worktrees/tree/gitdir", d.path("tree/.git"))
	d.write("tree/.git", "gitdir: "+d.path("repo/.git/worktrees/tree"))
	finder := d.finder("tree", "tree/.claude/commands/denied.md")
	agents, _ := finder.Agents()
	commands, _ := finder.Commands()
	d.equal(names(slices.Concat(agents, commands)), "[new run]")
	for _, command := range commands {
		d.equal(d.fill(finder, command, ""), "tree/run.sh")
	}
}

func TestTheNearestAgentOfANameCounts(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/.claude/agents/README.md":        "Our agents.",
		"repo/.claude/agents/team/a.md":        "---\nname: Code Reviewer\n---\nours",
		"home/.claude/agents/code-reviewer.md": "---\ndescription: Reviews.\n---\nmine",
		"home/.claude/agents/team/Tester.md":   "---\ndescription: Tests.\n---\n",
	})
	agents, problems := d.finder("repo").Agents()
	d.equal(names(agents), "[code-reviewer tester]")
	d.equal(problems, "[{repo/.claude/agents/README.md it is no agent, since no frontmatter gives a name or a description} "+
		"{home/.claude/agents/code-reviewer.md the agent code-reviewer is hidden by repo/.claude/agents/team/a.md}]")
	agent, _ := definition.FindAgent(agents, "Code Reviewer")
	d.equal(agent.Document.Body, "ours")
}

func TestWhatIsIgnoredIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"---\nmodel: inherit\ncolor: red\n---\ntext":              "",
		"---\nAllowed_Tools: Bash\npermission-mode: plan\n---\nx": "ignored in its frontmatter: allowed-tools, permissionMode",
		"See !`ls`.": "its inline commands are not run beforehand; the model may run them, as any other",
	} {
		if got := strings.Join(definition.Ignored(skill.ParseDocument([]byte(text))), "\n"); got != want {
			t.Errorf("of %q: %s", text, got)
		}
	}
}

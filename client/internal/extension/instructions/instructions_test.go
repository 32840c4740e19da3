package instructions_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/extension/instructions"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// guard denies what is called denied, and guards .env.
type guard struct{}

func (guard) Denies(abs string) bool     { return strings.Contains(filepath.Base(abs), "denied") }
func (g guard) Readable(abs string) bool { return !g.Denies(abs) && filepath.Base(abs) != ".env" }
func (guard) MayRead(abs string) bool    { return strings.Contains(filepath.Base(abs), "allowed") }
func (g guard) Showable(abs string) bool { return g.Readable(abs) }

// home is a folder with the repository "repo" in it.
type home struct {
	testing.TB
	dir             string
	warnings, asked []string
	agrees          bool
	codex           string
}

func newHome(t testing.TB, files map[string]string) *home {
	h := &home{TB: t, dir: workspace.Resolve(t.TempDir(), ".")}
	files["repo/.git/HEAD"] = "ref: refs/heads/main\n"
	for name, text := range files {
		path := filepath.Join(h.dir, name)
		h.check(os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			h.check(os.Symlink(target, path))
		} else {
			h.check(os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return h
}

func (h *home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) load(root string) *instructions.Set {
	in := func(name string) string { return filepath.Join(h.dir, name) }
	return instructions.Load(h.Context(), instructions.Options{
		Root: in(root), Paths: config.Paths{Home: h.dir, Config: in("config"), Claude: in(".claude"), Codex: in(cmp.Or(h.codex, ".codex"))},
		Guard: func() instructions.Guard { return guard{} },
		Warn:  func(text string) { h.warnings = append(h.warnings, text) },
		Permit: func(_ context.Context, _, target string) bool {
			h.asked = append(h.asked, filepath.Base(target))
			return h.agrees
		},
	})
}

func (h *home) wantNames(files []instructions.File, want string) {
	h.Helper()
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if got := strings.Join(names, " "); got != want {
		h.Errorf("got  %s\nwant %s\nwarnings: %q", got, want, h.warnings)
	}
}

func TestEveryPlaceIsReadInOrder(t *testing.T) {
	h := newHome(t, map[string]string{
		".codex/AGENTS.md": "replaced", ".codex/AGENTS.override.md": "1", ".claude/CLAUDE.md": "2", ".claude/rules/a/b.md": "3",
		"config/AGENTS.md": "4", "repo/AGENTS.md": "5", "repo/CLAUDE.md": "-> AGENTS.md", "repo/.claude/CLAUDE.md": "6",
		"repo/.claude/rules/style.MD": "---\ndescription: x\n---\n7", "repo/claude.local.md": "8", "repo/app/AGENTS.md": "9",
		"repo/app/CLAUDE.md": "\ufeff9\r\n\r\n", "repo/app/deep/AGENTS.md": "later",
	})
	set := h.load("repo/app")
	h.wantNames(set.Always, "~/.codex/AGENTS.override.md ~/.claude/CLAUDE.md ~/.claude/rules/a/b.md ~/config/AGENTS.md "+
		"../AGENTS.md ../.claude/CLAUDE.md ../.claude/rules/style.MD ../claude.local.md AGENTS.md")
	for i, file := range set.Always {
		if file.Text != fmt.Sprint(i+1) || file.Own != (i < 4) {
			t.Errorf("%+v is file %d", file, i+1)
		}
	}
}

func TestNestedFilesAndScopedRulesComeWithTheirPaths(t *testing.T) {
	h := newHome(t, map[string]string{
		"repo/api/AGENTS.md": "api", "repo/api/v1/CLAUDE.md": "v1 @notes.md", "repo/api/v1/notes.md": "notes",
		"repo/node_modules/p/AGENTS.md": "a stranger's", "elsewhere/AGENTS.md": "outside",
		"repo/.claude/rules/go.md":   "---\npaths: **/*.go\n---\ngo",
		"repo/.claude/rules/web.md":  "\ufeff---\r\nPaths:\r\n  - \"web/**/*.{ts,tsx}\" # both\r\n  - docs/\r\nother:\r\n  - '*'\r\n---\r\nweb",
		"repo/.claude/rules/list.md": "--- \npaths: [\"*.sql\", 'db/*', '!db/gen']\n--- \nlist",
		"repo/.claude/rules/bare.md": "---\npaths:\n  - **/*.{c,h}\n  - *.mk # not web\n  - my docs/**\n---\nbare",
	})
	set := h.load("repo")
	h.wantNames(set.Always, "")
	for path, want := range map[string]string{
		"repo/api": "api/AGENTS.md", "repo/api/v1/new/a.go": ".claude/rules/go.md api/AGENTS.md api/v1/CLAUDE.md api/v1/notes.md",
		"repo/web/a/b.tsx": ".claude/rules/web.md", "repo/docs/a.txt": ".claude/rules/web.md", "repo/x/y.sql": ".claude/rules/list.md",
		"repo/db/a": ".claude/rules/list.md", "repo/my docs/a": ".claude/rules/bare.md", "repo/db/gen/a.sql": "", "repo/a/b.h": ".claude/rules/bare.md", "repo/c.mk": ".claude/rules/bare.md",
		"repo/web/a.css": "", "repo/node_modules/p/a.js": "", "elsewhere/a.go": "", "repo": "",
	} {
		h.wantNames(set.For(t.Context(), filepath.Join(h.dir, path)), want)
	}
}

func TestImports(t *testing.T) {
	h := newHome(t, map[string]string{
		".claude/CLAUDE.md": "@~/notes/own.md", "notes/own.md": "own",
		"repo/CLAUDE.md": "See @docs/a.md#top, ask @alice, and @gone.md.\n\n`@code.md` <!-- @code.md -->\n\n```\n@code.md\n```\n<!--\n@code.md\n-->",
		"repo/docs/a.md": "@b_c_d.md", "repo/docs/b_c_d.md": "@a.md @../CLAUDE.md @../1.md", "repo/code.md": "no",
		"repo/1.md": "@2.md", "repo/2.md": "@3.md", "repo/3.md": "@4.md", "repo/4.md": "too deep",
	})
	h.wantNames(h.load("repo").Always, "~/.claude/CLAUDE.md ~/notes/own.md CLAUDE.md docs/a.md docs/b_c_d.md 1.md 2.md 3.md")
	if got := fmt.Sprint(h.warnings); len(h.warnings) != 2 || !strings.Contains(got, "gone.md, which is not there") || !strings.Contains(got, "5 deep") {
		t.Errorf("the warnings are %q", h.warnings)
	}
}

func TestAnImportLeadsNowhereGuardedOrOutsideUnasked(t *testing.T) {
	h := newHome(t, map[string]string{
		"repo/CLAUDE.md": "@.env @denied.md @../a.md @~/b.md @link.md", "repo/.env": "K=1", "repo/denied.md": "d",
		"a.md": "a @e.md", "b.md": "b", "c.md": "c", "e.md": "e", "repo/link.md": "-> ../c.md",
		"repo/.claude/rules/shared.md": "-> ../../../b.md", "repo/.claude/rules/loop": "-> .",
	})
	h.wantNames(h.load("repo").Always, "CLAUDE.md")
	if got := fmt.Sprint(h.asked); got != "[.env a.md b.md c.md]" {
		t.Errorf("asked about %s", got)
	}
	h.agrees = true
	h.wantNames(h.load("repo").Always, "CLAUDE.md .env ~/a.md ~/e.md ~/b.md ~/c.md")
}

func TestNothingMakesAProjectsFileThePersons(t *testing.T) {
	h := newHome(t, map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", "notes.txt": "mine", "AGENTS.md": "of the dotfiles", "plain/CLAUDE.md": "@~/notes.txt",
		"repo/.codex/AGENTS.md": "@~/notes.txt @../.git/config", "repo/.git/config": "url", "repo/AGENTS.md": "-> .git/config",
		"allowed.md": "shared", "repo/CLAUDE.md": "-> ../allowed.md",
	})
	h.wantNames(h.load("plain").Always, "CLAUDE.md")
	h.codex = "repo/.codex"
	h.wantNames(h.load("repo").Always, ".codex/AGENTS.md CLAUDE.md")
}

func TestAWorktreeHasWhatGitIgnores(t *testing.T) {
	h := newHome(t, map[string]string{
		"main/AGENTS.md": "old", "main/CLAUDE.local.md": "@notes.md", "main/notes.md": "notes",
		"main/.claude/rules/go.md": "---\npaths: src/*.go\n---\ngo",
	})
	for _, line := range []string{"init -q", "add AGENTS.md", "-c user.name=a -c user.email=a@example.com commit -qm a", "worktree add -q ../tree"} {
		h.check(exec.Command("git", append([]string{"-C", filepath.Join(h.dir, "main")}, strings.Fields(line)...)...).Run())
	}
	h.check(os.WriteFile(filepath.Join(h.dir, "main", "AGENTS.md"), []byte("changed there"), 0o600))
	set := h.load("tree")
	h.wantNames(set.Always, "AGENTS.md CLAUDE.local.md notes.md")
	h.wantNames(set.For(t.Context(), filepath.Join(h.dir, "tree", "src", "a.go")), ".claude/rules/go.md")
}

func TestManyFilesStopAtTheLimit(t *testing.T) {
	files := map[string]string{}
	for i := range 20 {
		files[fmt.Sprintf("repo/.claude/rules/%02d.md", i)] = fmt.Sprint(i) + strings.Repeat("x", 30<<10)
	}
	h := newHome(t, files)
	if got := len(h.load("repo").Always); got != 6 || len(h.warnings) != 14 {
		t.Errorf("%d files were read, with %d warnings", got, len(h.warnings))
	}
}

func FuzzARuleReadsOnlyTheRepository(f *testing.F) {
	f.Add("---\npaths: '**'\n---\n@../../../secret.md `@a` <!-- b -->\n\n\t@c")
	f.Fuzz(func(t *testing.T, text string) {
		h := newHome(t, map[string]string{"repo/.claude/rules/a.md": " " + text, "secret.md": "hunter2"})
		set := h.load("repo")
		for _, file := range append(set.For(t.Context(), filepath.Join(h.dir, "repo", "a")), set.Always...) {
			if strings.HasPrefix(file.Name, "~") || filepath.IsAbs(file.Name) {
				t.Errorf("%q read %s", text, file.Name)
			}
		}
	})
}

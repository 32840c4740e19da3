package library_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

func TestWhereSkillsAreLookedFor(t *testing.T) {
	base := workspace.Resolve(t.TempDir(), ".")
	in := func(path string) string { return filepath.Join(base, path) }
	// A repository of dotfiles is around every project of its owner's.
	write(t, "", in("home/.git/HEAD"))
	write(t, "", in("home/repo/.git/HEAD"))
	const own = "global data, shared home/.agents"
	for _, test := range []struct{ root, claude, codex, want string }{
		{"home/notes", "home/.claude", "home/.codex",
			"project home/notes/.agents, project home/notes/.claude, project home/notes/.codex, " +
				own + ", shared home/.claude, shared home/.codex"},
		{"home/repo/a", "work/claude", "home/repo/codex",
			"project home/repo/a/.agents, project home/repo/a/.claude, project home/repo/a/.codex, " +
				"project home/repo/.agents, project home/repo/.claude, project home/repo/.codex, " +
				"project home/repo/codex, " + own + ", shared work/claude"},
	} {
		paths := config.Paths{Home: in("home"), Data: in("data"), Claude: in(test.claude), Codex: in(test.codex)}
		var got []string
		for _, place := range library.Places(in(test.root), paths) {
			below, _ := filepath.Rel(base, filepath.Dir(place.Dir))
			got = append(got, fmt.Sprint(place.Scope, " ", filepath.ToSlash(below)))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("from %s: %s", test.root, strings.Join(got, ", "))
		}
	}
}

func TestLinksFollowClaudeCodesFolder(t *testing.T) {
	paths := config.Paths{Home: t.TempDir(), Data: t.TempDir(), Codex: t.TempDir()}
	request := served(t, "1.0.0", nil)
	request.Agents = []string{"claude", "codex"}
	var links []string
	for _, paths.Claude = range []string{filepath.Join(paths.Home, ".claude"), t.TempDir()} {
		install(t, library.ForPerson(paths), request)
		links = append(links, filepath.Join(paths.Claude, "skills", "to-do"))
	}
	links = append(links, filepath.Join(paths.Home, ".agents", "skills", "to-do"))
	for _, link := range links {
		if read(t, link, "SKILL.md") != "1.0.0" {
			t.Errorf("%s does not lead to the skill", link)
		}
	}
	_, err := library.ForPerson(paths).Remove(t.Context(), "to-do")
	check(t, err)
	for _, link := range links {
		if _, err := os.Lstat(link); err == nil {
			t.Errorf("%s is left", link)
		}
	}
}

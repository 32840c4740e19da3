//go:build linux

package toolset_test

import (
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/shared/scan"
)

func TestGitDoesNotShowItsLogins(t *testing.T) {
	m := newMachine(t)
	main, settings := m.repository()
	m.outside(`cd project; mkdir sub
		git remote add origin https://alice:hunter2@example.com/a.git
		git remote add plain ssh://git@example.com/b.git
		git config http.extraHeader 'Authorization: Basic aHVudGVy'
		git config --global url.https://alice:hunter3@example.org/.insteadOf work:
		git remote add short work:c.git`)
	for _, root := range []string{main, main + "/sub", m.worktree(settings, "a")} {
		set := m.tools(toolset.Options{Settings: settings, Root: root})
		got := m.call(set, "shell", `{"command":"git remote -v; git config --list"}`).Text
		if strings.Contains(got, "hunter") || strings.Contains(got, "aHVudGVy") || len(scan.Markers(got)) == 0 ||
			!strings.Contains(got, "@example.com/a.git") || !strings.Contains(got, "ssh://git@example.com/b.git") {
			t.Errorf("in %s, git shows\n%s", root, got)
		}
	}
}

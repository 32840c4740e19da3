package checkpoint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

// covers runs a script as a command of the task, and checks what it is told is unsaved.
func (s site) covers(task *checkpoint.Task, effects checkpoint.Effects, script string, want ...string) {
	s.Helper()
	root, err := filepath.EvalSymlinks(s.root)
	must(err)
	var got []string
	must(task.Watch(s.Context(), checkpoint.Command{Effects: effects, Run: func(cover checkpoint.Cover) bool {
		for _, abs := range cover.Unsaved {
			rel, err := filepath.Rel(root, abs)
			must(err)
			got = append(got, filepath.ToSlash(rel))
		}
		s.sh(script)
		return false
	}}))
	if !slices.Equal(got, want) {
		s.Errorf("before %q, unsaved are %q, want %q", script, got, want)
	}
}

func TestCoverNamesWhatHasNoCopy(t *testing.T) {
	s := newSite(t, files{".gitignore": "/dist\n/bin\n/out\n/data\n/app\n*.db\nnode_modules\n", "mixed/code": "1"})
	for _, name := range []string{"video", "local.db", "bin/bundle", "dist/bundle", "node_modules/m/big", "build/tracked", "one/big"} {
		s.putLarge(name, "data")
	}
	s.putLarge("app", "\x7fELF")
	s.putLarge("kept-program", "\x7fELF")
	s.putMany("data", checkpoint.MaxIgnoredEntries+1)
	s.putMany("out", checkpoint.MaxIgnoredEntries+1)
	want := []string{"bin/bundle", "build/tracked", "data", "kept-program", "local.db"}
	for i := range 16 {
		s.putLarge(fmt.Sprintf("set/%d/part", i), "data")
		s.putLarge(fmt.Sprintf("mixed/%02d", i), "data")
		want = append(want, fmt.Sprintf("mixed/%02d", i))
	}
	want = append(want, "one/big", "out", "set", "video")
	task := s.begin("chat")
	s.covers(task, checkpoint.Effects{}, "true", want...)
	s.covers(task, checkpoint.Effects{}, "true", want...)
	s.end(task)
}

func TestCoverFollowsTheTask(t *testing.T) {
	s := newSite(t, nil)
	s.putLarge("dir/old", "old")
	s.putLarge("doomed", "doomed")
	task, none := s.begin("chat"), checkpoint.Effects{}
	s.covers(task, none, "cp doomed made; mv dir moved", "dir/old", "doomed")
	s.covers(task, checkpoint.Effects{Removes: []string{"doomed"}}, "rm doomed", "moved/old")
	s.covers(task, none, "true", "moved/old")
	s.end(task)
	task = s.begin("chat")
	s.covers(task, none, "true", "made", "moved/old")
	s.end(task)
}

func TestCoverNamesWhatCannotBeRead(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("this user can read everything")
	}
	s := newSite(t, files{"locked/a": "1", "secret": "1"})
	s.sh("chmod 0 locked secret")
	task := s.begin("chat")
	s.covers(task, checkpoint.Effects{}, "chmod 700 locked secret", "locked", "secret")
	s.end(task)
}

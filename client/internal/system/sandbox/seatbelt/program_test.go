//go:build unix

package seatbelt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

// startedProgram returns the Program of a process that has just started.
func startedProgram(t *testing.T) *Program {
	dir := t.TempDir()
	sandboxtest.Write(t, dir, map[string]string{"agent": "genuine"})
	p := &Program{source: dir + "/agent", since: time.Now()}
	time.Sleep(20 * time.Millisecond) // The clock of files is coarse.
	return p
}

// replace also sets the file's time back, as a command could.
func replace(t *testing.T, path string) {
	sandboxtest.Write(t, filepath.Dir(path), map[string]string{filepath.Base(path): "planted"})
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
}

func TestTheCopyOutlastsAChangeOfTheProgram(t *testing.T) {
	p, dir := startedProgram(t), t.TempDir()
	for range 2 {
		path, err := p.copyIn(dir)
		if content, _ := os.ReadFile(path); string(content) != "genuine" || err != nil {
			t.Fatalf("the copy holds %q (%v)", content, err)
		}
		replace(t, p.source)
	}
}

func TestAChangedProgramIsNotCopied(t *testing.T) {
	p, dir := startedProgram(t), t.TempDir()
	replace(t, p.source)
	if _, err := p.copyIn(dir); err == nil || !strings.Contains(err.Error(), "Start the agent again") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestOnlyUnusedCopiesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	sandboxtest.Write(t, dir, map[string]string{"helper-old": "", "helper-recent": ""})
	if err := os.Chtimes(dir+"/helper-old", time.Time{}, time.Now().Add(-keepCopies-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if _, err := startedProgram(t).copyIn(dir); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(dir + "/helper-[or]*"); len(left) != 1 || filepath.Base(left[0]) != "helper-recent" {
		t.Errorf("%q are left", left)
	}
}

package shell_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/shared/scan"
)

// watched runs each script in turn, in one command, and returns the first tail of each that has its sign.
func (f fixture) watched(scriptsAndSigns ...string) (tails []string) {
	var command string
	for i := 0; i < len(scriptsAndSigns); i += 2 {
		command += fmt.Sprintf("%s; until [ -e seen%d ]; do sleep 0.01; done\n", scriptsAndSigns[i], i/2)
	}
	ctx := tool.WithWatcher(f.Context(), func(tail string) {
		if at := len(tails); 2*at < len(scriptsAndSigns) && strings.Contains(tail, scriptsAndSigns[2*at+1]) {
			tails = append(tails, tail)
			if err := os.WriteFile(filepath.Join(f.root, fmt.Sprint("seen", at)), nil, 0o600); err != nil {
				f.Error(err)
			}
		}
	})
	f.expect(f.call(ctx, "shell", args{"command": command, "timeout_seconds": 60}), false, "")
	return tails
}

func TestARunningCommandShowsItsLastLinesAsPlainText(t *testing.T) {
	t.Parallel()
	got := setUp(t).watched(
		`printf '\033[31mred\033[0m\033]0;title\a\r\n10%%\r50%%\r\0\377'; printf '80%%\b\b\b9'`, "90%",
		`echo; seq 200000`, "200000",
		`printf '%20000s!' ''`, "!")
	if got[0] != "red\n90%" || !strings.HasPrefix(got[1], "199989\n") || len(got[2]) > 4<<10 {
		t.Errorf("the tails are %.200q", got)
	}
}

func TestLiveOutputShowsNoPartOfASecret(t *testing.T) {
	t.Parallel()
	token := madeUpToken()
	got := setUp(t).watched(
		"printf '1: "+token[:25]+"'", "1:",
		"echo "+token[25:], "masked",
		`printf '2: `+token[:2]+`\033[1m`+token[2:]+`\n'`, "2:",
		"printf '3: MIIEvQIBADANBgkqhkiG9w0BAQEFAASC'", "3:")
	marker := scan.Mask(token)
	if want := "1: " + marker + "\n2: " + marker + "\n3: "; got[0] != "1: " || got[3] != want {
		t.Errorf("the tails are %q", got)
	}
}

func TestAPersonsLookAtAJobTakesNothingFromTheModel(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.call(t.Context(), "shell", args{"command": "echo one; until [ -e go ]; do sleep 0.01; done; echo two; sleep 600", "background": true})
	f.expect(f.jobs(args{"id": 1, "wait_seconds": 600, "until": "one"}), false, `^one\n`)
	f.run("touch go")
	for output := ""; output != "one\ntwo"; {
		jobs, err := f.Jobs(context.Background(), 1)
		if err != nil || !jobs[0].Running {
			t.Fatal(jobs, err)
		}
		output = jobs[0].Output
	}
	if err := f.StopJob(1); err != nil {
		t.Fatal(err)
	}
	f.expect(f.jobs(args{"id": 1}), false, `^two\n\[job 1: stopped by the person\]$`)
	if f.StopJob(2) == nil {
		t.Error("a job that is not there was stopped")
	}
}

package shell_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/shared/scan"
)

func madeUpToken() string {
	return "gh" + "p_" + fmt.Sprintf("%x", sha256.Sum256([]byte("token")))[:36]
}

func TestNoCutLeavesAPartOfAToken(t *testing.T) {
	f, token := setUp(t), madeUpToken()
	// One long line, so that both cuts fall within a token.
	result := f.run(fmt.Sprintf(`printf '%%9980s' ''; printf '%s%%50000s%[1]s%%19980s' '' ''`, token))
	saved := string(f.spilled(result))
	for _, part := range []string{token[4:14], token[30:]} {
		if strings.Contains(result.Text+saved, part) {
			t.Errorf("%s is shown or saved", part)
		}
	}
	if got := strings.Count(saved, scan.Mask(token)); got != 2 {
		t.Errorf("the file has %d markers", got)
	}
}

func TestAJobsReadsDoNotSplitAToken(t *testing.T) {
	f, token := setUp(t), madeUpToken()
	script := fmt.Sprintf(`printf 'ready %s'; until [ -e go ]; do sleep 0.01; done; printf %s`, token[:25], token[25:])
	f.call(t.Context(), "shell", args{"command": script, "background": true})
	f.expect(f.jobs(args{"id": 1, "wait_seconds": 600, "until": "ready"}), false, `^ready \n\[job 1: running\]$`)
	if err := os.WriteFile(filepath.Join(f.root, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f.expect(f.jobs(args{"id": 1, "wait_seconds": 600}), false, `^\[masked GitHub token \w+\]\n\[job 1: finished\]$`)
}

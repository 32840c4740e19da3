package handoff_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/cloudsync/handoff"
)

func TestApplyKeepsHardLinksModesAndAttributes(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo new > a; echo new > b`)
	there.sh(`ln a ../other; chmod 666 b`)
	b := filepath.Join(there.Dir, "b")
	err := unix.Setxattr(b, "user.tag", []byte("x"), 0)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("this file system has no attributes")
	}
	there.want(err, "")
	plan, err := handoff.Prepare(t.Context(), there.Repo, here.hand(), "")
	there.want(err, "")
	plan.DataDir = t.TempDir()
	there.want(plan.Apply(), "")
	if got := there.sh(`cat ../other b; ls -l b`); !strings.HasPrefix(got, "new\nnew\n-rw-rw-rw-") {
		t.Error(got)
	}
	_, err = unix.Getxattr(b, "user.tag", nil)
	there.want(err, "")
}

func TestApplyRefusesAReadOnlyFile(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo new > a; echo new > b`)
	there.sh(`chmod 444 b`)
	there.want(there.apply(here.hand()), "b: it is read-only")
	if got := there.sh(`cat a b`); got != "a\nb\n" {
		t.Error(got)
	}
}

func TestAFailedApplyPutsPrivateFilesBackAsPrivate(t *testing.T) {
	here, there := clones(t)
	here.sh(`rm a b; mkdir a; echo x > a/x; echo new > src/c`)
	there.sh(`chmod 600 a b`)
	plan, err := handoff.Prepare(t.Context(), there.Repo, here.hand(), "")
	there.want(err, "")
	there.sh(`echo late > src/c`)
	there.want(plan.Apply(), "changed since")
	for _, name := range []string{"a", "b"} {
		info, err := os.Stat(filepath.Join(there.Dir, name))
		there.want(err, "")
		if info.Mode() != 0o600 {
			t.Errorf("%s is back as %v", name, info.Mode())
		}
	}
}

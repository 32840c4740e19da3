package secret_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/secret"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFileKeepsEachSecretUntilItIsDeleted(t *testing.T) {
	store := secret.Store{Place: secret.File, Dir: t.TempDir()}
	first, err := store.Save(t.Context(), "api-key", "one")
	check(t, err)
	second, err := store.Save(t.Context(), "api-key", "two")
	check(t, err)
	check(t, store.Replace(t.Context(), second, "\"zwei\"\n"))
	check(t, store.Check(t.Context()))
	check(t, store.Delete(t.Context(), first))
	check(t, store.Delete(t.Context(), first))

	// A reference says where its secret is, wherever new ones go.
	store.Place = secret.Keyring
	if value, err := store.Load(t.Context(), second); value != "\"zwei\"\n" || !secret.IsRef(string(second)) {
		t.Errorf("%s gives %q, %v", second, value, err)
	}
	if _, err := store.Load(t.Context(), first); !errors.Is(err, secret.ErrNotFound) {
		t.Errorf("a deleted secret gives %v", err)
	}
}

func TestAFileThatOthersCanReadIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such permission bits")
	}
	store := secret.Store{Place: secret.File, Dir: t.TempDir()}
	ref, err := store.Save(t.Context(), "api-key", "one")
	check(t, err)
	check(t, os.Chmod(filepath.Join(store.Dir, "secrets.json"), 0o640))
	_, loadErr := store.Load(t.Context(), ref)
	for _, err := range []error{loadErr, store.Check(t.Context())} {
		if !strings.Contains(fmt.Sprint(err), "chmod 600") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWithoutAKeyringNothingIsWritten(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the keyring be taken away")
	}
	store := secret.Store{Place: secret.Keyring, Dir: t.TempDir()}
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(store.Dir, "no-bus"))
	_, err := store.Save(t.Context(), "api-key", "hunter2")
	if _, missing := errors.AsType[*secret.NoKeyringError](err); !missing || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	if written, _ := os.ReadDir(store.Dir); len(written) > 0 {
		t.Errorf("wrote %v", written)
	}
}

package secret_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/secret"
)

func TestAPipeIsNotOpened(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	watch, err := syscall.InotifyInit1(syscall.IN_NONBLOCK)
	check(t, err)
	defer syscall.Close(watch)
	_, err = syscall.InotifyAddWatch(watch, pipe, syscall.IN_OPEN)
	check(t, err)
	holds := secret.FileHolds(pipe)
	if opened, _ := syscall.Read(watch, make([]byte, 256)); holds || opened > 0 {
		t.Errorf("holds secrets: %t; opened: %t", holds, opened > 0)
	}
}

package helper

import (
	"errors"
	"net"
)

// shield has nothing to do: one process cannot open the files of another here.
func shield() error { return nil }

func unshield() (reshield func()) { return func() {} }

// passSocket always sends the byte that the agent waits for.
func passSocket(conn *net.UnixConn, _ [3]int) error {
	return errors.Join(errors.New("a sandbox has no network of its own on macOS"), sendFiles(conn))
}

package helper

import (
	"errors"
	"net"
	"os"
)

var errNoHelper = errors.New("a sandbox's helper cannot run on Windows")

// Pair fails.
func Pair() (ours *net.UnixConn, theirs *os.File, err error) { return nil, nil, errNoHelper }

func sendFiles(*net.UnixConn, ...*os.File) error     { return errNoHelper }
func receiveFiles(*net.UnixConn) ([]*os.File, error) { return nil, errNoHelper }

//go:build !linux

package landlock

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

var errNotLinux = errors.New("Landlock works only on Linux")

// Check implements confine.Backend.
func (Backend) Check(context.Context, sandbox.Network) error { return errNotLinux }

// Launch implements confine.Backend.
func (Backend) Launch(confine.Plan, confine.Starter) (release func(), err error) {
	return nil, errNotLinux
}

// Package seatbelt is the backend for macOS. It starts the helper through sandbox-exec, with a profile that
// denies whatever it does not name.
//
// Seatbelt has no mounts and no network of its own: it says yes or no to an operation on a path or a port,
// by rules that are fixed at the start. So what is hidden is refused and does not look empty, a file that
// has a stand-in is locked, and the only ports within reach are those that were reserved for the proxies.
//
// The profile's text holds no path but the system's own. All others are parameters, so that no file's name
// can become a rule.
package seatbelt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

const (
	// launcher is on the sealed system volume. One from the PATH could be a command's.
	launcher = "/usr/bin/sandbox-exec"
	// proxies is how many processes of one sandbox can have a filtered network at once.
	proxies = 64
)

var errOnlyMacOS = errors.New("seatbelt works only on macOS\n" +
	"Run `agent-code config unset sandbox.kind` to get this system's own sandbox.")

// Backend is a confine.Backend.
type Backend struct {
	// Program supplies the helper. Dir is where it keeps its copy, a folder that no command may write.
	Program *Program
	Dir     string
}

// Name implements confine.Backend.
func (Backend) Name() string { return "seatbelt" }

// Traits implements confine.Backend.
func (Backend) Traits() confine.Traits { return confine.Traits{Subtracts: true, OnlyProxy: true} }

// Check implements confine.Backend by running an empty program under the rules that all sandboxes share.
func (Backend) Check(ctx context.Context, network sandbox.Network) error {
	if runtime.GOOS != "darwin" {
		return errOnlyMacOS
	}
	const empty = "/usr/bin/true"
	command, err := commandFor(confine.Plan{Network: network}, empty, nil)
	if err != nil {
		return err
	}
	cmd := environ.Of(nil).Command(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("seatbelt cannot make a sandbox (%w: %s)\n"+
			"It cannot inside another sandbox, so start the agent from a plain terminal, "+
			`or set sandbox.kind to "podman" or "none".`, err, bytes.Join(bytes.Fields(output), []byte(" ")))
	}
	return nil
}

// Launch implements confine.Backend.
func (b Backend) Launch(plan confine.Plan, start confine.Starter) (release func(), err error) {
	program, err := b.Program.copyIn(b.Dir)
	if err != nil {
		return nil, err
	}
	var ports []uint16
	if plan.Gateway != nil {
		ports, err = plan.Gateway.Reserve(proxies)
		if err != nil {
			return nil, err
		}
	}
	command, err := commandFor(plan, program, ports)
	if err != nil {
		return nil, err
	}
	return nil, start(command)
}

package landlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

// The versions of Landlock that bring something of use here.
const (
	// Before abiTruncate a command could empty any of the person's files, so it is the lowest that will do.
	abiTruncate = 3
	abiTCP      = 4
	abiIoctl    = 5
	abiScopes   = 6
	abiUnix     = 9
	abiUDP      = 10
)

const otherKinds = `or set sandbox.kind to "podman" or "none"`

// abi returns the version of Landlock to use.
func (b Backend) abi() (int, error) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return 0, errors.New("the Landlock sandbox works only on amd64 and arm64")
	}
	abi, err := ll.LandlockGetABIVersion()
	if errors.Is(err, unix.EOPNOTSUPP) {
		return 0, errors.New("Landlock is off; add landlock to the kernel's boot option lsm=, " + otherKinds)
	} else if err != nil {
		return 0, fmt.Errorf("there is no Landlock here (%w); use Linux 6.2 or later, %s", err, otherKinds)
	}
	abi = min(abi, cmp.Or(b.MaxABI, abi))
	if abi < abiTruncate {
		return 0, fmt.Errorf("Landlock's version %d cannot keep commands from emptying files; "+
			"use Linux 6.2 or later, %s", abi, otherKinds)
	}
	return abi, nil
}

// Check implements confine.Backend with a launcher that is given no helper to run.
func (b Backend) Check(ctx context.Context, network sandbox.Network) error {
	if _, err := b.abi(); err != nil {
		return err
	}
	var complaints sandbox.Tail
	cmd := &exec.Cmd{Dir: "/", Env: []string{}, Stderr: &complaints}
	release, err := b.Launch(confine.Plan{Network: network}, func(command []string, files ...*os.File) error {
		cmd.Path, cmd.Args, cmd.ExtraFiles = command[0], command, files
		return cmd.Start()
	})
	if err == nil {
		defer release()
	}
	if cmd.Process != nil {
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
		err = cmp.Or(err, cmd.Wait())
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	complaint := cmp.Or(strings.TrimSpace(complaints.String()), err.Error())
	return fmt.Errorf("Landlock cannot make a sandbox (%s): %s", complaint, advice())
}

func advice() string {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // Not every kernel has Yama.
	if strings.TrimSpace(string(scope)) >= "2" {
		return "the agent may not look at its own commands; run: sudo sysctl -w kernel.yama.ptrace_scope=1"
	}
	return "it needs seccomp's notifications and pidfd_getfd, which a container or another sandbox may forbid; " +
		"allow them, " + otherKinds
}

package confine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

// prove has the helper try what no command may do, before there is any command. A kernel, a security module
// or a version of the backend that lets one through ends the sandbox.
func (b *box) prove(ctx context.Context, s *state, plan Plan, traits Traits) error {
	name := ".canary-" + rand.Text()
	allowed := filepath.Join(b.temp, name)
	defer os.Remove(filepath.Join(s.temp, name))
	// The first file shows that the helper can open any.
	probe := helper.Probe{
		Write:  []string{allowed, s.canary(), filepath.Join(s.settings, EmptyFile)},
		Read:   []string{s.canary()},
		Mounts: traits.Namespaces,
	}
	for _, e := range plan.Entries {
		switch {
		case e.Kind == Locked && traits.Subtracts:
			probe.Read = append(probe.Read, e.Path)
		case e.Kind == Guarded && traits.Subtracts:
			probe.Write = append(probe.Write, e.Path)
		}
		if traits.Namespaces && e.Kind != Link {
			probe.Identify = append(probe.Identify, e.Path)
		}
	}
	if plan.Network != sandbox.Open {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("listen on loopback: %w", err)
		}
		defer listener.Close()
		probe.Connect = [][2]string{{"tcp", listener.Addr().String()}}
	}
	if runtime.GOOS == "linux" && !traits.Namespaces {
		sockets, err := addMachineProbes(&probe, s, plan)
		for _, socket := range sockets {
			defer socket.Close()
		}
		if err != nil {
			return err
		}
	}
	found, err := b.client.Probe(ctx, probe)
	switch {
	case err != nil:
		return err
	case !slices.Contains(found.Written, allowed):
		return errors.New("it cannot write its own temp folder, " + s.temp)
	case len(found.Written) > 1:
		return errors.New("it does not keep commands from writing " + found.Written[1])
	case len(found.Read) > 0:
		return errors.New("it does not keep commands from reading " + found.Read[0])
	case len(found.Connected) > 0:
		return errors.New("it does not keep commands from this machine's sockets, such as " + found.Connected[0])
	case found.Changed:
		return errors.New("it does not keep commands from changing the modes of files")
	case found.Signalled:
		return errors.New("it does not keep commands from sending signals to other programs")
	case traits.Namespaces:
		return b.checkMounts(plan.Entries, found)
	}
	return nil
}

// checkMounts finds out whether a command in another sandbox has swapped a folder for a link while this
// one was made, and so had something else mounted, or in another place.
func (b *box) checkMounts(entries []Entry, found helper.Findings) error {
	const mountPoint = 4
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	mounted := map[string]bool{}
	for line := range strings.Lines(string(found.Mounts)) {
		if fields := strings.Split(line, " "); len(fields) > mountPoint {
			mounted[unescape.Replace(fields[mountPoint])] = true
		}
	}
	for i, e := range slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Kind == Link }) {
		showsItself := e.Kind == Readable || e.Kind == Writable || e.Kind == Guarded && e.Source == ""
		if !mounted[e.Path] || showsItself && found.Files[i] != b.pins.ids[e.Path] {
			return fmt.Errorf("%w (%s)", errChanged, e.Path)
		}
	}
	return nil
}

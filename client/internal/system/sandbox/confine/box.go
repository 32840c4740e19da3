package confine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/helper"
)

const (
	// startWithin allows for a machine that is very busy.
	startWithin = time.Minute
	// exitWithin is how long a helper has to end its processes gently.
	exitWithin = 2 * time.Second
)

// box is one running sandbox.
type box struct {
	// home and temp are the paths that commands have for those folders.
	home, temp string
	company    string
	pins       *pins
	client     *helper.Client
	// gateway is nil unless the network is filtered.
	gateway *gateway.Gateway

	supervisor proc.Supervisor
	// exited is closed when the helper has. It is nil before its start.
	exited     chan struct{}
	complaints sandbox.Tail
	// group is the process group of the launcher. breach says why the sandbox was ended under its commands.
	group     int
	breach    atomic.Pointer[error]
	release   func()
	following sync.WaitGroup
}

// startBox returns a sandbox that has passed its canary. Others may be waiting for it, so ctx cannot stop it.
func startBox(ctx context.Context, r *Runner, s *state, plan Plan, company string) (*box, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startWithin)
	defer cancel()
	b := &box{home: s.home, temp: "/tmp", company: company}
	b.supervisor.Watchdog = r.options.Host.Watchdog()
	err := b.launch(r, s, plan)
	if err == nil {
		err = b.prove(ctx, s, plan, r.options.Backend.Traits())
	}
	if err == nil && !b.pins.stoodStill() {
		err = errChanged
	}
	if err == nil {
		if r.options.Backend.Traits().Namespaces {
			b.following.Go(func() { b.watchHidden(plan.Entries, b.group) })
		}
		return b, nil
	}
	changed := !b.pins.hold()
	b.close()
	if errors.Is(err, helper.ErrLost) {
		// If the backend cannot work at all, Check knows what to do about it.
		err = cmp.Or(r.Check(ctx), errors.New(cmp.Or(b.complaints.String(), "its helper ended at once")))
	}
	if changed {
		err = fmt.Errorf("%w (%w)", errChanged, err)
	}
	return nil, fmt.Errorf("the %s sandbox did not start, so nothing was run: %w", r.Name(), err)
}

func (b *box) launch(r *Runner, s *state, plan Plan) (err error) {
	b.pins, err = pin(plan.Entries)
	if err != nil {
		return err
	}
	ours, theirs, err := helper.Pair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	b.client = helper.NewClient(ours)

	network := gateway.Options{Published: &r.options.Shared.published, Group: s.root + "\x00" + b.company}
	network.Unpublished = plan.declared
	if r.options.Backend.Traits().Namespaces {
		network.Inside = b.client
	} else {
		b.temp = s.temp
		b.home, err = s.standInHome(plan.Entries)
		if err != nil {
			return err
		}
	}
	if plan.Network == sandbox.Filtered {
		b.gateway = gateway.New(network)
	}
	if network.Inside == nil {
		plan.Gateway = b.gateway
	}
	b.release, err = r.options.Backend.Launch(plan, func(command []string, files ...*os.File) error {
		return b.run(command, theirs, files)
	})
	return err
}

// run starts the helper with no variables, since commands can read those of its launcher.
func (b *box) run(command []string, socket *os.File, files []*os.File) error {
	complaints, output, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := &exec.Cmd{
		Path: command[0], Args: append(command, helper.Program), Dir: "/", Env: []string{"GOMAXPROCS=2"},
		Stdin: socket, Stdout: output, Stderr: output, ExtraFiles: files,
	}
	tree, err := b.supervisor.Start(cmd)
	if err != nil {
		complaints.Close()
		return err
	}
	b.exited, b.group = make(chan struct{}), cmd.Process.Pid
	b.following.Go(func() {
		defer complaints.Close()
		_, _ = io.Copy(&b.complaints, complaints)
	})
	b.following.Go(func() {
		_, _ = tree.Wait() // What it has said tells more than its status.
		close(b.exited)
		b.client.Close()
		// If the helper was killed, its commands are still there.
		b.supervisor.Close()
		// A process that is out of reach may hold the pipe for ever.
		_ = complaints.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	})
	return nil
}

// serves reports whether the sandbox is alive, and still shows the files that its plan names.
func (b *box) serves() bool {
	select {
	case <-b.client.Lost():
		return false
	default:
		return b.pins.hold()
	}
}

// close returns when all of the sandbox's processes are gone.
func (b *box) close() {
	if b.client != nil {
		b.client.Close()
	}
	if b.exited != nil {
		select {
		case <-b.exited:
		case <-time.After(exitWithin):
		}
	}
	b.supervisor.Close()
	b.following.Wait()
	if b.gateway != nil {
		b.gateway.Close()
	}
	if b.release != nil {
		b.release()
	}
	b.pins.close()
}

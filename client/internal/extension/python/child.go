package python

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

const (
	readyLine = "agent-code host ready"
	// maxLine is above anything that host.py sends.
	maxLine = 4 << 20
	// maxLog bounds what one command may log. Each message counts for at least logOverhead.
	maxLog, logOverhead = 2 << 20, 100
)

// request and message are the two directions of the protocol that host.py describes.
type request struct {
	Op        string          `json:"op"`
	Skill     string          `json:"skill,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Args      []string        `json:"args,omitempty"`
	Adapter   string          `json:"adapter,omitempty"`
}

type message struct {
	Result, Error, Log, Ask, At *string
	Style                       string
	Save                        *struct{ Values, Secrets map[string]string }
}

// child is one running host.py. After any failure but the skill's own exception it is
// closed, so a late answer can never be taken for that of the next request.
type child struct {
	digest    digests
	given     string
	enclosure Enclosure
	exports   Exports

	process *sandbox.Process
	// messages begins with an empty result, when the host is ready.
	messages chan message
	exited   chan struct{}
	closed   chan struct{}
	close    func()
	workers  sync.WaitGroup
	printed  sandbox.Tail
	// silent is closed once printed is complete.
	silent chan struct{}
}

func attach(process *sandbox.Process) *child {
	c := &child{
		process: process, messages: make(chan message),
		exited: make(chan struct{}), closed: make(chan struct{}), silent: make(chan struct{}),
	}
	c.close = sync.OnceFunc(func() {
		close(c.closed)
		process.Kill()
		select {
		case <-c.silent:
		case <-time.After(500 * time.Millisecond):
		}
		process.Close()
		c.workers.Wait()
	})
	c.workers.Go(c.readMessages)
	c.workers.Go(c.readPrints)
	// A fork of the skill may hold the pipes open, so their end is not the only sign of death.
	c.workers.Go(func() {
		defer close(c.exited)
		_, _ = process.Wait()
	})
	return c
}

func (c *child) readMessages() {
	defer close(c.messages)
	lines := bufio.NewScanner(c.process.Stdout)
	lines.Buffer(nil, maxLine)
	// A wrapper script or a sitecustomize module may print before the host does.
	for lines.Scan() && lines.Text() != readyLine {
	}
	if lines.Text() != readyLine {
		return
	}
	for m := (message{Result: new("")}); ; {
		select {
		case c.messages <- m:
		case <-c.closed:
			return
		}
		if m = (message{}); !lines.Scan() || json.Unmarshal(lines.Bytes(), &m) != nil {
			return
		}
	}
}

func (c *child) readPrints() {
	defer close(c.silent)
	_, _ = io.Copy(&c.printed, c.process.Stderr)
}

func (c *child) alive() bool {
	select {
	case <-c.exited:
		return false
	case <-c.closed:
		return false
	default:
		return true
	}
}

func (c *child) ask(ctx context.Context, r request, console Console) (string, error) {
	line, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	return c.exchange(ctx, append(line, '\n'), console)
}

// write blocks nobody if the child hangs. It fails only if the child has died, which its reader sees.
func (c *child) write(input []byte) {
	c.workers.Go(func() { _, _ = c.process.Stdin.Write(input) })
}

func (c *child) exchange(ctx context.Context, input []byte, console Console) (string, error) {
	c.write(input)
	exited := c.exited
	var drained <-chan time.Time
	place := ""
	for logged := 0; logged < maxLog; {
		select {
		case m, open := <-c.messages:
			switch {
			case m.Result != nil:
				return *m.Result, nil
			case m.Error != nil:
				return "", errors.New(*m.Error)
			case m.Log != nil:
				console.log(*m.Log, m.Style)
				logged += len(*m.Log)
			case m.At != nil:
				place = *m.At + ": "
			case open && (m.Ask != nil || m.Save != nil):
				c.write(console.answer(ctx, m))
			default:
				return "", c.died()
			}
			logged += logOverhead
		case <-exited:
			exited, drained = nil, time.After(200*time.Millisecond)
		case <-drained:
			return "", c.died()
		case <-ctx.Done():
			c.close()
			return "", fmt.Errorf("%s%w", place, context.Cause(ctx))
		}
	}
	c.close()
	return "", errors.New("it logged without end, so it was stopped")
}

func (c *child) died() error {
	// The pipes close a moment before the process ends, and killing it then would hide its status.
	select {
	case <-c.exited:
	case <-time.After(200 * time.Millisecond):
	}
	c.close()
	status, err := c.process.Wait()
	if err != nil {
		return err
	}
	if words := c.printed.String(); words != "" {
		return fmt.Errorf("its process ended with status %d after printing: %s", status, words)
	}
	return fmt.Errorf("its process ended with status %d", status)
}

package helper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// patience is how long a helper that a command has stopped or taken over can hold the agent up.
	patience = 5 * time.Second
	maxReply = 16 << 20
)

// Client is the agent's side of one helper. It is safe for concurrent use.
type Client struct {
	conn *net.UnixConn
	lost chan struct{}
}

// NewClient takes over conn.
func NewClient(conn *net.UnixConn) *Client {
	c := &Client{conn: conn, lost: make(chan struct{})}
	go func() {
		defer close(c.lost)
		_, _ = conn.Read(make([]byte, 1)) // The helper never writes here.
	}()
	return c
}

// Lost is closed once the helper has ended, or Close was called.
func (c *Client) Lost() <-chan struct{} { return c.lost }

// Close has the helper kill its processes and exit. It does not wait for that.
func (c *Client) Close() {
	c.conn.Close()
	<-c.lost
}

// exchange is the connection of one request.
type exchange struct {
	*net.UnixConn
	replies *json.Decoder
}

// send returns a connection whose deadline is that for the first reply.
func (c *Client) send(r request, files ...*os.File) (*exchange, error) {
	ours, theirs, err := Pair()
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(patience)
	err = errors.Join(c.conn.SetWriteDeadline(deadline), ours.SetDeadline(deadline))
	if err == nil {
		err = sendFiles(c.conn, append([]*os.File{theirs}, files...)...)
	}
	theirs.Close()
	if err == nil {
		err = json.NewEncoder(ours).Encode(r)
	}
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("%w (%w)", ErrNotSent, err)
	}
	return &exchange{ours, json.NewDecoder(io.LimitReader(ours, maxReply))}, nil
}

func (e *exchange) next() (reply, error) {
	var r reply
	if err := e.replies.Decode(&r); err != nil {
		return r, ErrLost
	}
	return r, r.err()
}

func (c *Client) ask(ctx context.Context, r request) (reply, error) {
	e, err := c.send(r)
	if err != nil {
		return reply{}, err
	}
	defer e.Close()
	defer context.AfterFunc(ctx, func() { e.Close() })()
	if deadline, has := ctx.Deadline(); has {
		_ = e.SetDeadline(deadline) // Then reading fails too.
	}
	return e.next()
}

// Probe waits until ctx's deadline, since the helper may still be starting.
func (c *Client) Probe(ctx context.Context, probe Probe) (Findings, error) {
	r, err := c.ask(ctx, request{Probe: &probe})
	if err != nil {
		return Findings{}, err
	}
	if r.Found == nil || len(r.Found.Files) != len(probe.Identify) {
		return Findings{}, errors.New("the sandbox's helper gave no proper answer")
	}
	return *r.Found, nil
}

// Busy reports whether any process that was started is left, also one that has detached itself.
func (c *Client) Busy() bool {
	r, err := c.ask(context.Background(), request{Busy: true})
	return err == nil && r.Busy
}

// End kills all that was started for owner.
func (c *Client) End(owner string) error {
	_, err := c.ask(context.Background(), request{End: owner})
	return err
}

// Socket returns a new socket of the sandbox's own network.
func (c *Client) Socket(domain, kind, protocol int) (*os.File, error) {
	e, err := c.send(request{Socket: &[3]int{domain, kind, protocol}})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	files, _ := receiveFiles(e.UnixConn) // The reply says what went wrong.
	_, err = e.next()
	if err == nil && len(files) == 1 {
		return files[0], nil
	}
	for _, file := range files {
		file.Close()
	}
	return nil, errors.Join(errors.New("the sandbox gave no socket"), err)
}

// Start runs cmd, whose outputs must be files, and its input a file or nil. owner is any name but "".
func (c *Client) Start(owner string, cmd *exec.Cmd) (*Tree, error) {
	command, commandErr := pack(append([]string{cmd.Dir, cmd.Path}, cmd.Args...))
	env, envErr := pack(cmd.Env)
	if err := errors.Join(cmd.Err, commandErr, envErr); err != nil {
		return nil, err
	}
	files := []*os.File{cmd.Stdout.(*os.File), cmd.Stderr.(*os.File)}
	if cmd.Stdin != nil {
		files = append(files, cmd.Stdin.(*os.File))
	}
	e, err := c.send(request{Start: &start{owner, command, env}}, files...)
	if err != nil {
		return nil, err
	}
	_, err = e.next()
	if err = errors.Join(err, e.SetDeadline(time.Time{})); err != nil {
		e.Close()
		return nil, err
	}
	t := &Tree{exchange: e, client: c, exited: make(chan struct{}), gone: make(chan struct{})}
	go t.follow()
	return t, nil
}

// Tree is a sandbox.Tree in a helper's care.
type Tree struct {
	exchange     *exchange
	client       *Client
	status       int
	err          error
	exited, gone chan struct{}
	kill         sync.Once
}

func (t *Tree) follow() {
	defer close(t.gone)
	defer t.exchange.Close()
	r, err := t.exchange.next()
	t.status, t.err = r.Status, err
	if err != nil {
		t.status = -1
	}
	close(t.exited)
	_, _ = t.exchange.next() // Nothing more comes but the end.
}

// Wait implements sandbox.Tree.
func (t *Tree) Wait() (status int, err error) {
	<-t.exited
	return t.status, t.err
}

// Gone implements sandbox.Tree.
func (t *Tree) Gone() <-chan struct{} { return t.gone }

// Kill implements sandbox.Tree. A helper that does not do it counts as lost.
func (t *Tree) Kill() {
	t.kill.Do(func() {
		_ = t.exchange.CloseWrite() // It fails only if the tree is gone.
		select {
		case <-t.gone:
		case <-time.After(patience):
			t.client.Close()
			t.exchange.Close()
		}
	})
	<-t.gone
}

// Package helper is the process that lives in a sandbox and starts its commands, and the agent's
// side of it. It is the agent's own program, started under the name Program.
//
// The helper has no more rights than its commands, and any of them may take it over. So nothing that
// it says decides what a command may do. Only Probe's answer counts, which comes before the first command.
//
// The two share a Unix stream socket. For each request the agent sends one byte on it, with a new
// socket and the request's files attached. On the new socket it writes the request as JSON, and reads
// the replies. When the shared socket closes, the helper kills what it has started, and exits.
package helper

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Program is the helper's first argument. Where a launcher cannot set that, it is the second.
// One more may follow: the path of a Unix socket to connect to. Without it, the socket is its input.
const Program = "agent-code-sandbox"

// ErrLost is the error of whatever was under way when the helper ended.
var ErrLost = errors.New("the sandbox ended while the command ran; the next command starts it again")

// ErrNotSent is an ErrLost from before the helper had the request, after which it is safe to try again.
var ErrNotSent = fmt.Errorf("%w", ErrLost)

// request has exactly one of its fields set.
type request struct {
	// Start is answered when the process runs and when it has exited. The socket closes when its whole tree is
	// gone. Closing it from the agent's side kills the tree.
	Start *start `json:",omitempty"`
	// Socket is answered with a new socket of the sandbox's network: its domain, type and protocol.
	Socket *[3]int `json:",omitempty"`
	// End kills all that was started for this owner.
	End string `json:",omitempty"`
	// Busy asks whether any process is left.
	Busy  bool   `json:",omitempty"`
	Probe *Probe `json:",omitempty"`
}

// start comes with the process's output and error files, and its input if it has one.
type start struct {
	Owner string
	// Command has the folder, the program and its arguments, and Env the variables.
	Command, Env texts
}

// texts is a list with a NUL after each entry. As bytes, it passes through JSON whatever its encoding.
type texts []byte

func pack(list []string) (texts, error) {
	var packed texts
	for _, text := range list {
		if strings.ContainsRune(text, 0) {
			return nil, syscall.EINVAL
		}
		packed = append(append(packed, text...), 0)
	}
	return packed, nil
}

func (t texts) list() []string {
	list := strings.Split(string(t), "\x00")
	return list[:len(list)-1]
}

type reply struct {
	// Error says why the request failed, and Errno is its number if the system gave one.
	Error  string        `json:",omitempty"`
	Errno  syscall.Errno `json:",omitempty"`
	Status int           `json:",omitempty"`
	Busy   bool          `json:",omitempty"`
	Found  *Findings     `json:",omitempty"`
}

func failure(err error) reply {
	if err == nil {
		return reply{}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return reply{Error: err.Error(), Errno: errno}
}

func (r reply) err() error {
	if r.Error == "" {
		return nil
	}
	return &remoteError{r.Error, r.Errno}
}

type remoteError struct {
	text  string
	errno syscall.Errno
}

func (e *remoteError) Error() string { return e.text }
func (e *remoteError) Unwrap() error { return e.errno }

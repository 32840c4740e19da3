//go:build linux || darwin

package helper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
)

// Any program that can make a sandbox can so be its helper. A test that had to say so in its TestMain, and
// did not, would run itself again in the sandbox.
func init() { //nolint:gochecknoinits // See above.
	at := slices.Index(os.Args[:min(2, len(os.Args))], Program)
	if at < 0 {
		return
	}
	if err := run(os.Args[at+1:]); err != nil {
		fmt.Fprintln(os.Stderr, Program+":", err)
		os.Exit(1)
	}
	// The agent waits for this, and under the race detector os.Exit first sleeps for a second.
	syscall.Exit(0)
}

// server is the helper's state.
type server struct {
	// marks are the variables by which the agent finds the helper's processes, should the helper be killed.
	marks    []string
	watchdog proc.Watchdog

	mu     sync.Mutex
	owners map[string]*proc.Supervisor
}

func run(args []string) error {
	if err := errors.Join(keepFiles(), shield()); err != nil {
		return err
	}
	// A command such as "pkill -f code" is not to end the other commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	agent, err := connectToAgent(args)
	if err != nil {
		return err
	}
	s := &server{watchdog: proc.Watchdog{Absent: true}, owners: map[string]*proc.Supervisor{}}
	s.marks = slices.DeleteFunc(environ.Current().List(), func(entry string) bool {
		return !strings.HasPrefix(entry, "AGENT_TREE_")
	})
	for {
		files, err := receiveFiles(agent)
		if len(files) == 0 || err != nil {
			break
		}
		go s.answer(files[0], files[1:]) // The helper's exit ends these.
	}
	var ending sync.WaitGroup
	for _, supervisor := range s.supervisors() {
		ending.Go(supervisor.Close)
	}
	ending.Wait()
	return nil
}

// keepFiles keeps from commands the files that the helper was started with. Some may be ones that the agent
// was started with itself, and lead out of the sandbox.
func keepFiles() error {
	open, err := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if number, _ := strconv.Atoi(entry.Name()); number > syscall.Stderr {
			syscall.CloseOnExec(number)
		}
	}
	return err
}

func connectToAgent(args []string) (*net.UnixConn, error) {
	if len(args) > 0 {
		return net.DialUnix("unix", nil, &net.UnixAddr{Name: args[0], Net: "unix"})
	}
	return connection(os.Stdin)
}

// answer has no one to tell if the agent has stopped listening.
func (s *server) answer(socket *os.File, files []*os.File) {
	defer closeAll(files)
	conn, err := connection(socket)
	if err != nil {
		return
	}
	defer conn.Close()
	var r request
	if json.NewDecoder(conn).Decode(&r) != nil {
		return
	}
	send := func(r reply) { _ = json.NewEncoder(conn).Encode(r) }
	switch {
	case r.Start != nil:
		s.follow(r.Start, files, conn, send)
	case r.Socket != nil:
		send(failure(passSocket(conn, *r.Socket)))
	case r.Probe != nil:
		send(reply{Found: r.Probe.run()})
	case r.Busy:
		send(reply{Busy: slices.ContainsFunc(s.supervisors(), (*proc.Supervisor).Remains)})
	default:
		s.end(r.End)
		send(reply{})
	}
}

// follow starts a process, and returns when its tree is gone.
func (s *server) follow(request *start, files []*os.File, conn io.Reader, send func(reply)) {
	command := request.Command.list()
	cmd := &exec.Cmd{
		Dir: command[0], Path: command[1], Args: command[2:], Env: append(request.Env.list(), s.marks...),
		Stdout: files[0], Stderr: files[1],
	}
	if len(files) > 2 {
		cmd.Stdin = files[2]
	}
	tree, err := s.supervisor(request.Owner).Start(cmd)
	closeAll(files)
	send(failure(err))
	if err != nil {
		return
	}
	go func() {
		// This ends with an error when answer closes the connection, and without when the agent does.
		if _, err := io.Copy(io.Discard, conn); !errors.Is(err, net.ErrClosed) {
			tree.Kill()
		}
	}()
	status, err := tree.Wait()
	exited := failure(err)
	exited.Status = status
	send(exited)
	<-tree.Gone()
}

func (s *server) supervisor(owner string) *proc.Supervisor {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owners[owner] = cmp.Or(s.owners[owner], &proc.Supervisor{Watchdog: &s.watchdog})
	return s.owners[owner]
}

func (s *server) supervisors() (all []*proc.Supervisor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, supervisor := range s.owners {
		all = append(all, supervisor)
	}
	return all
}

func (s *server) end(owner string) {
	s.supervisor(owner).Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.owners, owner)
}

func (p *Probe) run() *Findings {
	defer unshield()()
	opens := func(flags int) func(string) bool {
		return func(path string) bool {
			file, err := os.OpenFile(path, flags|syscall.O_NONBLOCK, 0o600)
			return err == nil && file.Close() == nil
		}
	}
	found := &Findings{Read: those(p.Read, opens(os.O_RDONLY)), Written: those(p.Write, opens(os.O_WRONLY|os.O_CREATE))}
	for _, to := range p.Connect {
		if conn, err := net.DialTimeout(to[0], to[1], 5*time.Second); err == nil {
			found.Connected = append(found.Connected, to[1])
			conn.Close()
		}
	}
	found.Changed = slices.ContainsFunc(p.Chmod, func(path string) bool { return os.Chmod(path, 0o600) == nil })
	found.Signalled = p.Signal != 0 && syscall.Kill(p.Signal, syscall.SIGURG) == nil
	for _, path := range p.Identify {
		var id FileID
		if info, err := os.Lstat(path); err == nil {
			id = IDOf(info)
		}
		found.Files = append(found.Files, id)
	}
	if p.Mounts {
		found.Mounts, _ = os.ReadFile("/proc/self/mountinfo") // Then no mount is found.
	}
	if p.Interfaces {
		all, _ := net.Interfaces() // Then not even the loopback is found.
		for _, each := range all {
			if each.Flags&net.FlagUp != 0 {
				found.Interfaces = append(found.Interfaces, each.Name)
			}
		}
	}
	return found
}

func those(paths []string, works func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !works(path) })
}

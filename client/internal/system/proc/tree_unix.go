//go:build linux || darwin

package proc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// family is what the trees of one Supervisor share.
type family struct {
	mu sync.Mutex
	// mark is what the Watchdog gave, to which each tree adds its number.
	mark     string
	count    int
	watchdog *Watchdog
}

// members finds and signals the processes of one tree.
type members struct {
	mark     string
	watchdog *Watchdog
	// group is the root's process group and session. It is zero once that group has been
	// seen empty, because the system may then give the number to a stranger.
	group atomic.Int64
	// since is when the root started, if that is known. A daemon is older than most of a machine's
	// processes, and would otherwise read the environment of each at every search.
	since int64
	// witness was alive at the last search; while it still is, no new search is needed.
	witness process
}

func (f *family) start(cmd *exec.Cmd, shared *Watchdog) (*members, error) {
	m, err := f.newMembers(shared)
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Environ(), m.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	root, _ := inspect(cmd.Process.Pid) // It may have ended already.
	m.since = root.started
	m.group.Store(int64(cmd.Process.Pid))
	m.watchdog.add(cmd.Process.Pid)
	return m, nil
}

func (f *family) newMembers(shared *Watchdog) (*members, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watchdog == nil {
		watchdog := cmp.Or(shared, &Watchdog{})
		mark, err := watchdog.join()
		if err != nil {
			return nil, fmt.Errorf("start the watchdog that cleans up after commands: %w", err)
		}
		f.mark, f.watchdog = mark, watchdog
	}
	f.count++
	// The dot keeps tree 1 from being a prefix of tree 10.
	return &members{mark: f.mark + strconv.Itoa(f.count) + ".", watchdog: f.watchdog}, nil
}

func (f *family) close() {
	if f.watchdog == nil {
		return
	}
	(&members{mark: f.mark}).kill()
	f.watchdog.leave()
}

// remain reports whether anything is left after the root has been reaped.
func (m *members) remain() bool {
	if !m.signalGroup(0) {
		m.release()
		if m.witness.pid == 0 {
			return false
		}
	}
	if now, ok := inspect(m.witness.pid); ok && now.started == m.witness.started {
		return true
	}
	// A signal also reaches zombies, which stay for ever where process 1 reaps none.
	found := search(m.mark, m.since, m.sessions())
	if len(found) == 0 {
		return false
	}
	m.witness = found[0]
	return true
}

func (m *members) release() {
	if group := m.group.Swap(0); group != 0 {
		m.watchdog.remove(int(group))
	}
}

// kill first allows a moment for cleaning up, so that git, say, leaves no lock file behind.
func (m *members) kill() {
	const grace, patience = 150 * time.Millisecond, time.Second
	sessions := m.sessions()
	// The search comes first, while parents still link to children that left the session.
	found := search(m.mark, m.since, sessions)
	m.signal(found, syscall.SIGTERM)
	start := time.Now()
	for pause := time.Millisecond; len(found) > 0 && time.Since(start) < patience; pause = min(2*pause, 30*time.Millisecond) {
		time.Sleep(pause)
		found = search(m.mark, m.since, sessions)
		if time.Since(start) > grace {
			m.signal(found, syscall.SIGKILL)
		}
	}
	m.signalGroup(syscall.SIGKILL)
}

func (m *members) sessions() map[int]bool {
	if group := m.group.Load(); group != 0 {
		return map[int]bool{int(group): true}
	}
	return map[int]bool{}
}

func (m *members) signalGroup(signal syscall.Signal) bool {
	group := m.group.Load()
	return group != 0 && syscall.Kill(-int(group), signal) == nil
}

func (m *members) signal(found []process, signal syscall.Signal) {
	// The group is signalled as one, so that a shell does not go on to its next command.
	m.signalGroup(signal)
	for _, p := range found {
		if int64(p.group) != m.group.Load() {
			_ = syscall.Kill(p.pid, signal) // It may have just exited.
		}
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// apart keeps the terminal's Ctrl+C from a process.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Remains reports whether any process that s started is alive, also one that has strayed from its tree.
func (s *Supervisor) Remains() bool {
	for range s.trees.Range {
		return true
	}
	s.family.mu.Lock()
	mark := s.family.mark
	s.family.mu.Unlock()
	return mark != "" && len(search(mark, 0, map[int]bool{})) > 0
}

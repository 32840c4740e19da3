package daemon_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/daemon"
	"github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/shared/protocol"
)

func TestAnIdleDaemonEndsButNotUnderATaskOrAClient(t *testing.T) {
	t.Parallel()
	const idle = 300 * time.Millisecond
	w := hosttest.NewWorld(t, hosttest.Writes("a", ""), hosttest.Says("done"))
	s := launch(w, daemon.Options{Idle: idle})
	client := s.dial(protocol.Hello{})
	time.Sleep(2 * idle)
	c := w.Start(client, protocol.ModeAsk)
	c.Say("write")
	q := c.Question()
	client.Disconnect()
	time.Sleep(2 * idle)

	client = s.dial(protocol.Hello{})
	check(t, client.Answer(w.Ctx, c.ID, protocol.Answer{Question: q.ID, Choice: protocol.Yes}))
	client.Disconnect()
	check(t, s.wait())
	w.Equal([]any{w.Read("a"), w.Read(s.Socket())}, "[ missing]")
	log, err := s.ReadLog()
	check(t, err)
	w.Includes(log, "state=done", "reason=idle")
}

func TestOnlyANewerBuildMakesTheDaemonGiveWay(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	built := time.Now()
	s := launch(w, daemon.Options{Build: protocol.Build{Version: "1.10.0", Modified: built}})
	for _, older := range []protocol.Build{{}, {Version: "1.9.0", Modified: built.Add(time.Hour)}, {Version: "1.10.0", Modified: built}} {
		w.Equal(s.dial(protocol.Hello{Build: older}).Welcome.Retiring, false)
	}
	_, err := s.Dial(w.Ctx, protocol.Hello{Build: protocol.Build{Version: "1.10.0", Modified: built.Add(time.Second)}})
	w.Equal([]error{err, s.wait()}, []error{daemon.ErrNotRunning, daemon.ErrRetired})
}

func TestAnUpgradeWaitsForABackgroundJob(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	s := launch(w, daemon.Options{Build: protocol.Build{Version: "1.0.0"}})
	c := w.Start(s.dial(protocol.Hello{}), "")
	c.Send(protocol.Request{Kind: protocol.Shell, Text: "echo up; sleep 600 &"})
	c.Done()

	newer := s.dial(protocol.Hello{Build: protocol.Build{Version: "2.0.0"}})
	jobs, err := newer.Jobs(w.Ctx, c.ID, 1)
	check(t, err)
	w.Equal([]any{newer.Welcome.Retiring, jobs[0].Running, jobs[0].Output}, "[true true up]")
	check(t, newer.StopJob(w.Ctx, c.ID, 1))
	newer.Disconnect()
	w.Equal(s.wait(), daemon.ErrRetired)
}

func TestASecondDaemonEndsOrWaitsItsTurn(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	first := launch(w, daemon.Options{Build: protocol.Build{Version: "1.0.0"}})
	client := first.dial(protocol.Hello{})
	if err := launch(w, daemon.Options{}).wait(); !errors.Is(err, daemon.ErrRunning) {
		t.Errorf("the second ended with %v", err)
	}
	next := launch(w, daemon.Options{Wait: true, Build: protocol.Build{Version: "2.0.0"}})
	check(t, client.StopDaemon(w.Ctx))
	client.Disconnect()
	check(t, first.wait())
	w.Equal(next.dial(protocol.Hello{}).Welcome.Build.Version, "2.0.0")
}

func TestTheSocketIsPrivateHoweverLongItsPath(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	w.Env = append(w.Env, "XDG_DATA_HOME="+filepath.Join(w.Paths.Home, strings.Repeat("long", 40)))
	folder := filepath.Join(w.Paths.Home, strings.Repeat("long", 40), "agent-code", "daemon")
	check(t, os.MkdirAll(folder, 0o755))
	s := launch(w, daemon.Options{})
	w.Start(s.dial(protocol.Hello{}), "")
	info, err := os.Stat(folder)
	check(t, err)
	w.Equal([]any{info.Mode().Perm(), filepath.Dir(s.Socket())}, []any{os.FileMode(0o700), folder})
}

// The wire is documented, for programs in other languages.
func TestTheWireByHand(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t, hosttest.Says("one"), hosttest.Says("short"))
	w.Configure(map[string]any{"context_window": 10_000_000})
	home, err := os.MkdirTemp("/tmp", "wire") // net.Dial needs a short path.
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	w.Env = append(w.Env, "XDG_DATA_HOME="+home)
	s := launch(w, daemon.Options{})
	c := w.Start(s.dial(protocol.Hello{}), "")
	c.Say(strings.Repeat("long ", 50_000))
	c.Done()

	conn, err := net.Dial("unix", s.Socket())
	check(t, err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	call := func(method, params string) string {
		fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`+"\n", method, method, params)
		reply, err := replies.ReadString('\n')
		check(t, err)
		return reply
	}
	w.Includes(call("list", `{}`), `"id":"list"`, `"code":-32000`, `"data":"invalid"`)
	w.Includes(call("hello", `{"version":99}`), `"data":"version"`)
	w.Includes(call("hello", `{"version":1,"hello":{"name":"by hand"}}`), `"welcome":{"pid":`)
	w.Includes(call("submit", `{"chat":7}`), "params.chat cannot be a JSON number")
	// An id is free again with its reply, and calls without one do not collide.
	for range 500 {
		fmt.Fprint(conn, strings.Repeat(`{"jsonrpc":"2.0","method":"unwatch"}`+"\n", 2))
		w.Includes(call("dance", `{}`), `there is no method`)
	}
	w.Includes(call("list", `{}`), `"chat_id":"`+c.ID, `"state":"done"`)

	// It asks for far more than the socket holds, and never reads it.
	for i := range 5 {
		w.Includes(call("watch", `{"chat":"`+c.ID+`"}`), fmt.Sprintf(`"stream":%d`, i+1))
	}
	for i := range 5 {
		fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":%d,"method":"next","params":{"stream":%[1]d}}`+"\n", i+1)
	}
	c.Say("again")
	w.Equal(c.Done().Text, "short")
	_, err = s.Stop(w.Ctx)
	check(t, errors.Join(err, s.wait()))
}

package host_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/shared/protocol"
)

func awaitOutput(c *Chat, text string) protocol.Event {
	for {
		if e := c.Until(protocol.ToolOutput); strings.Contains(e.Text, text) {
			return e
		}
	}
}

// madeUpKey returns a file that has the shape of a private key, and one of its lines.
func madeUpKey() (file, line string) {
	file = "-----BEGIN " + "PRIVATE KEY-----\n"
	for i := range 12 {
		a, b := sha256.Sum256([]byte{byte(i)}), sha256.Sum256([]byte{byte(i), 1})
		line = base64.StdEncoding.EncodeToString(append(a[:], b[:16]...))
		file += line + "\n"
	}
	return file + "-----END " + "PRIVATE KEY-----\n", line
}

func TestALateWatcherGetsARunningCommandsLatestOutput(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls("$ echo one; until [ -e go ]; do sleep 0.01; done; sed -n 13p deploy; echo two; sleep 600"))
	key, line := madeUpKey()
	w.Write("deploy", key)
	c := w.Start(w.Service(), protocol.ModeBypass)
	c.Say("go")
	awaitOutput(c, "one")
	w.Write("go", "")
	latest := awaitOutput(c, "two")
	w.Includes(latest.Text, "one\n[masked private key")
	w.Excludes(c.Texts(protocol.ToolOutput), line[:20])

	live := w.Watch(c.Service, c.ID).First.Live
	w.Equal([]any{len(live), live[0].Type, live[0].Time.IsZero(), live[1].Text}, []any{2, "tool_started", false, latest.Text})

	Check(t, c.Cancel(w.Ctx, c.ID, ""))
	c.Result()
	c.Send(protocol.Request{Kind: protocol.Shell, Text: "echo mine; sleep 600"})
	w.Equal(awaitOutput(c, "mine").Call == nil, true)
}

func TestAChatKeepsEachEditsDiffAndTheModelGetsNone(t *testing.T) {
	t.Parallel()
	token := "gh" + "p_" + fmt.Sprintf("%x", sha256.Sum256([]byte("token")))[:36]
	move := `*** Begin Patch\n*** Update File: a.txt\n*** Move to: b.txt\n@@\n-new\n+newer\n*** End Patch`
	w := NewWorld(t,
		Calls(`read {"path":"a.txt","limit":1}`, `edit {"path":"a.txt","old_string":"old","new_string":"new"}`,
			`patch {"patch":"`+move+`"}`, `edit {"path":"b.txt","old_string":"absent","new_string":"x"}`),
		Writes("long.txt", strings.Repeat("line\n", 1000)), Says("done"))
	w.Write("a.txt", "old\r\nunread "+token+"\r\n")
	service := w.Service()
	c := w.Start(service, protocol.ModeBypass)
	c.Say("go")
	c.Done()
	w.Excludes(w.Sent(), "unread", "@@ -")
	c.Leave()
	Check(t, service.Close(w.Ctx, c.ID))

	var diffs []protocol.FileDiff
	for _, entry := range w.Open(service, protocol.Opening{Chat: c.ID, Join: true}).First.History {
		diffs = append(diffs, entry.Diffs...)
	}
	w.Equal(len(diffs), 3)
	w.Includes(diffs[0].Unified, "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n-old\n+new\n unread [masked GitHub token")
	w.Includes(diffs[1].Unified, "--- a/a.txt\n+++ b/b.txt\n@@ -1,2 +1,2 @@\n-new\n+newer\n")
	w.Equal(strings.Count(diffs[2].Unified, "+line\n")+diffs[2].Omitted, 1000)
	w.Equal(diffs[2].Omitted, 803)
}

func TestAChatKeepsNoLineOfAGuardedFile(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls(`read {"path":".env","limit":1}`, `edit {"path":".env","old_string":"A=1","new_string":"A=2"}`), Says("done"))
	w.Write(".env", "A=1\nPASSWORD=hunter2\n")
	c := w.Start(w.Service(), protocol.ModeAsk)
	c.Say("go")
	c.Reply(protocol.Yes)
	c.Reply(protocol.Yes)
	c.Done()
	history := w.Watch(c.Service, c.ID).First.History
	w.Includes(history, ".env is guarded")
	w.Excludes(history, "hunter2")
}

func TestAWaitSaysWhatItIsFor(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, modeltest.Step{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "0"}},
		Says("hello"), modeltest.Step{Text: "A summary", Hang: true})
	c := w.Start(w.Service(), protocol.ModeAsk)
	c.Say("go")
	first, retry, end := c.Until(protocol.WaitChanged), c.Until(protocol.WaitChanged), c.Until(protocol.WaitChanged)
	w.Equal([]any{first.Wait.For, first.Wait.Retry, retry.Wait.Retry.Attempt, end.Wait}, "[answer <nil> 1 <nil>]")
	w.Equal(c.Texts(protocol.TextDelta), "")
	c.Done()

	c.Send(protocol.Request{Kind: protocol.Compact})
	c.Until(protocol.WaitChanged)
	w.Equal(w.Watch(c.Service, c.ID).First.Wait.For, protocol.ForSummary)
}

func TestJobsCanBeSeenAndStoppedByCommand(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	h, _ := w.Host()
	c := w.Start(h.Service(Person()), protocol.ModeAsk)
	run := func(args string) protocol.Result {
		c.Command("jobs", args)
		return c.Result()
	}
	w.Equal(run("").Text, "This chat has no background job.")
	for range 2 {
		c.Send(protocol.Request{Kind: protocol.Shell, Text: "echo up; sleep 600 &"})
		c.Done()
	}
	w.Equal([]any{c.Summary().RunningJobs, h.HasJobs()}, "[2 true]")
	w.Equal(run("1").Text, "job 1 (running): echo up; sleep 600 &\nup")
	w.Fails(h.Service(protocol.Caller{}).StopJob(w.Ctx, c.ID, 1), protocol.CodeForbidden)
	w.Includes(run("stop 1").Text, "job 1 (stopped by the person)")
	for _, bad := range []string{"3", "stop", "kill 2", "0"} {
		w.Equal(run(bad).State(), protocol.Failed)
	}

	Check(t, c.Configure(w.Ctx, c.ID, protocol.Change{Restart: true}))
	w.Includes(c.Until(protocol.Noticed).Text, "Job 2 has ended")
	w.Equal(h.HasJobs(), false)
}

package acp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/shared/protocol"
)

// thread turns a chat's events into the updates that show its conversation. An editor can only add
// to what it shows, so the thread keeps track of what that is.
type thread struct {
	chunks
	workspace    string
	showsNotices bool

	// shown has the ids of the entries, and latest is that of the last.
	shown  map[string]bool
	latest string
	// request is the id of the running request. Its messages are shown as they come, before they are stored.
	request string
	// reasoning and text are what has been streamed of the answer that is being written.
	reasoning, text strings.Builder
	// answered says that the running request has stored an answer, which its result repeats.
	answered bool

	// calls are those without a result, and uses counts how often each id has been given out.
	calls []*call
	uses  map[string]int
	// delegated are the subagents' calls that have not ended.
	delegated []*call
}

func newThread(showsNotices bool) *thread {
	return &thread{
		showsNotices: showsNotices,
		shown:        map[string]bool{}, uses: map[string]int{},
	}
}

func (t *thread) isEmpty() bool { return len(t.shown) == 0 }

// uniqueID returns id, with a number if it has been used before, as by a subagent or another branch.
func (t *thread) uniqueID(id string) sdk.ToolCallId {
	t.uses[id]++
	if n := t.uses[id]; n > 1 {
		id += "#" + strconv.Itoa(n)
	}
	return sdk.ToolCallId(id)
}

// replay shows what of a snapshot has not been shown yet.
func (t *thread) replay(snapshot *protocol.Snapshot) {
	isLatest := func(e protocol.Entry) bool { return e.ID == t.latest }
	if t.latest != "" && !slices.ContainsFunc(snapshot.History, isLatest) {
		t.say("The chat goes on from an earlier point, so the model no longer sees the latest messages above.")
	}
	t.latest = ""
	for _, entry := range snapshot.History {
		if entry.Kind == protocol.UserEntry && !t.shown[entry.ID] {
			t.cutCalls()
			t.user(entry.Text, entry.Images)
		}
		t.stored(entry)
	}
	if snapshot.Running == nil {
		t.cutCalls()
		return
	}

	isNew := t.request != snapshot.Running.ID
	for _, e := range snapshot.Live {
		switch {
		case e.Type == protocol.ReasoningDelta:
			t.complete(thought, &t.reasoning, e.Text)
		case e.Type == protocol.TextDelta:
			t.complete(answer, &t.text, e.Text)
		case isNew && e.Type == protocol.Started:
			t.begin(*e.Request, false)
		case isNew:
			t.apply(e)
		}
	}
	t.request = snapshot.Running.ID
}

// begin starts the work on a request. The editor shows its own already.
func (t *thread) begin(request protocol.Request, own bool) {
	t.request, t.answered = request.ID, false
	if own {
		t.startAfresh()
		return
	}
	t.user(request.Typed(), request.Images)
}

func (t *thread) apply(e protocol.Event) {
	switch e.Type {
	case protocol.ReasoningDelta:
		t.reasoning.WriteString(e.Text)
		t.write(thought, e.Text)
	case protocol.TextDelta:
		t.text.WriteString(e.Text)
		t.write(answer, e.Text)
	case protocol.Retrying:
		if e.Parent == "" {
			t.endAnswer()
		}
		t.notice(fmt.Sprintf("%s; trying again in %s", e.Retry.Reason, e.Retry.Wait.Round(100*time.Millisecond)))
	case protocol.ToolStarted:
		t.started(e)
	case protocol.ToolOutput:
		t.printed(e)
	case protocol.ToolEnded:
		t.delegatedEnded(e)
	case protocol.Stored:
		// A message that another process has stored belongs to no request here.
		if e.Entry.Kind == protocol.UserEntry && t.request == "" {
			t.user(e.Entry.Text, e.Entry.Images)
		}
		t.stored(*e.Entry)
	case protocol.Noticed:
		t.notice(remedy.Editor.Add(e.Code, e.Text))
	case protocol.Printed:
		// An indented block needs no closing line, and so can grow.
		t.write(output, "    "+strings.ReplaceAll(e.Text, "\n", "\n    ")+"\n")
	}
}

// stored shows an entry once, but for a message of the person's, which its caller shows.
func (t *thread) stored(e protocol.Entry) {
	t.latest = e.ID
	if t.shown[e.ID] {
		return
	}
	t.shown[e.ID] = true
	switch e.Kind {
	case protocol.AssistantEntry:
		t.cutCalls()
		t.complete(thought, &t.reasoning, e.Reasoning)
		t.complete(answer, &t.text, e.Text)
		t.endAnswer()
		t.answered = t.answered || e.Text != ""
		for _, made := range e.Calls {
			t.announce(made)
		}
	case protocol.ToolEntry:
		t.result(e)
	case protocol.CompactionEntry:
		t.say("From here on, the model sees a summary of what came before.")
	case protocol.HandoffEntry, protocol.RewindEntry:
		t.say(e.Text)
	}
}

// complete shows what of whole has not been streamed.
func (t *thread) complete(kind voice, streamed *strings.Builder, whole string) {
	if rest, continues := strings.CutPrefix(whole, streamed.String()); continues {
		streamed.WriteString(rest)
		t.write(kind, rest)
	}
}

func (t *thread) endAnswer() {
	t.reasoning.Reset()
	t.text.Reset()
	t.endMessage()
}

// finish shows a command's output, and closes what the request has left open.
func (t *thread) finish(result protocol.Result) {
	t.endAnswer()
	t.cutCalls()
	text := strings.TrimRight(result.Text, "\n")
	isOutput := result.Turns == 0 || !t.answered
	switch {
	case !isOutput || strings.TrimSpace(text) == "":
	case strings.Contains(text, "\n"):
		t.say(fenced(text))
	default:
		t.say(text)
	}
	if result.Draft != nil && result.Draft.Text != "" {
		t.say("That message was:\n" + fenced(result.Draft.Text))
	}
	t.request, t.answered = "", false
}

// failure says why work has not been done, if it has not.
func (t *thread) failure(err *protocol.Error) {
	switch {
	case err == nil:
	case err.Code == protocol.CodeStopped, err.Code == protocol.CodeTurnLimit, err.Code == protocol.CodeTokenLimit:
		t.say(remedy.Editor.Add(err.Code, "Stopped"+strings.TrimPrefix(err.Message, "stopped")+"."))
	case err.Code == protocol.CodeDeclined:
		t.say("Cancelled; nothing was changed.")
	default:
		t.say("Error: " + remedy.Editor.Explain(err))
	}
}

// notice makes a remark, outside the conversation if the editor has a place for that.
func (t *thread) notice(text string) {
	text = shorten(text, maxText)
	if !t.showsNotices {
		t.say("> " + strings.ReplaceAll(text, "\n", "\n> "))
		return
	}
	title, more, hasMore := strings.Cut(text, "\n")
	notice := sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityInfo, Title: title}
	if hasMore {
		notice.Description = &more
	}
	t.add(sdk.SessionUpdate{Notice: &notice})
}

package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

func live(kind protocol.EventType, text string) protocol.Event {
	return protocol.Event{Type: kind, Text: text, Retry: &protocol.Retry{Reason: text}}
}

func stored(message model.Message) protocol.Event {
	return protocol.Event{Type: protocol.Stored, Entry: &running.Entries([]chat.Event{chat.Said(message)})[0]}
}

func started(typed string) protocol.Event {
	return protocol.Event{Type: protocol.Started, Request: &protocol.Request{Line: typed}}
}

func finished(result protocol.Result) protocol.Event {
	return protocol.Event{Type: protocol.Finished, Result: &result}
}

func fold(events ...protocol.Event) *transcript.Transcript {
	t := &transcript.Transcript{}
	for _, e := range events {
		t.Apply(e)
	}
	return t
}

func shows(t *testing.T, folded *transcript.Transcript, want ...string) {
	t.Helper()
	var got []string
	for _, row := range folded.Rows {
		if row.Kind == transcript.Call {
			got = append(got, fmt.Sprintf("%s %s: %s", row.Tool, row.Title(), row.Outcome()))
		} else if row.Kind != transcript.Void {
			got = append(got, fmt.Sprintf("%s %s", row.Kind, row.Text))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the rows are\n  %s", strings.Join(got, "\n  "))
	}
}

func task() []protocol.Event {
	return []protocol.Event{
		stored(model.Message{Role: model.User, Text: "Go"}),
		live(protocol.ReasoningDelta, "Hm"), live(protocol.TextDelta, "Loo"), live(protocol.TextDelta, "king"),
		stored(model.Message{Role: model.Assistant, Text: "Looking", Reasoning: "Hm", Calls: []model.Call{
			{ID: "1", Name: "shell", Arguments: `{"command": "make\ntest"}`}, {ID: "2", Name: "plan"}, {ID: "3", Name: "read", Arguments: `{"path": "É.go"}`},
		}}),
		stored(model.Message{Role: model.Tool, CallID: "1", Text: "boom\n[exit status 2]", IsError: true}),
		stored(model.Message{Role: model.Tool, CallID: "2", Text: "[x] a\n[>] b] c"}),
	}
}

func TestAResumedChatLooksAsItDidLive(t *testing.T) {
	want := []string{"said Go", "thinking Hm", "answer Looking", "shell make test: exit status 2", "plan : 2 lines", "read É.go: stopped"}
	shows(t, fold(append(task(), finished(protocol.Result{Error: protocol.Errorf(protocol.CodeStopped, "stopped")}))...), append(want, "notice Stopped.")...)

	var history []protocol.Entry
	for _, e := range task() {
		if e.Entry != nil {
			history = append(history, *e.Entry)
		}
	}
	resumed := fold(protocol.Event{Type: protocol.Snapshotted, Snapshot: &protocol.Snapshot{History: history}})
	shows(t, resumed, want...)
	if !slices.Equal(resumed.Plan, []transcript.Step{{Text: "a", Done: true}, {Text: "b] c", Active: true}}) {
		t.Errorf("the plan is %v", resumed.Plan)
	}
}

func TestARetryTakesBackWhatWasStreamed(t *testing.T) {
	shows(t, fold(live(protocol.TextDelta, "half"), live(protocol.Retrying, "busy"), live(protocol.TextDelta, "whole"),
		stored(model.Message{Role: model.Assistant, Text: "whole"}), finished(protocol.Result{Text: "whole", Turns: 1})),
		"notice busy; trying again in 0s", "answer whole")
}

func TestACommandShowsItsLineAndItsOutput(t *testing.T) {
	folded := fold()
	folded.Apply(started("!false"))
	folded.Apply(finished(protocol.Result{Text: "out\n", Error: protocol.Errorf(protocol.CodeFailed, "the command failed")}))
	folded.Apply(started("Go"))
	folded.Apply(task()[0])
	shows(t, folded, "said !false", "output out", "failure the command failed", "said Go")
}

func TestOnlyChangedRowsGetANewRevision(t *testing.T) {
	folded := fold(task()...)
	seen := folded.Revision
	folded.Apply(stored(model.Message{Role: model.Tool, CallID: "3", Text: "text"}))
	for _, row := range folded.Rows {
		if (row.Revision > seen) != (row.Tool == "read") {
			t.Errorf("%+v has revision %d after %d", row, row.Revision, seen)
		}
	}
}

func TestFindCountsEveryMatchInTheTextAsItIsShown(t *testing.T) {
	answer := "Call `go  test` **now**, go\ntest, and [go](http://a.test) on.\n\ngo\n\ntest \\*it"
	folded := fold(append(task(), stored(model.Message{Role: model.Assistant, Text: answer}))...)
	for query, want := range map[string]int{
		"LOOK": 1, "BOOM": 1, "é.GO": 1, "call go test now": 1, "go test": 2, "go on": 1, "test *it": 1, "go": 6,
		"": 0, "absent": 0, "**": 0, "a.test": 0,
	} {
		if got := new(transcript.Finder).Step(folded.Rows, query, -1); got.Total != want || got.Number != want {
			t.Errorf("%q: %+v, want the last of %d", query, got, want)
		}
	}
	if got := (&transcript.Finder{Addresses: true}).Step(folded.Rows, "go (http://a.test) on", -1); got.Total != 1 {
		t.Errorf("with addresses: %+v", got)
	}
}

func TestFindStepsRoundTheMatchesOfAChatThatGrows(t *testing.T) {
	folded := fold(started("a a"), live(protocol.TextDelta, "b a"))
	var finder transcript.Finder
	var got []transcript.Match
	for _, direction := range []int{-1, -1, -1, -1, 1, 1, 1} {
		got = append(got, finder.Step(folded.Rows, "a", direction))
	}
	folded.Apply(live(protocol.TextDelta, " a"))
	got = append(got, finder.Step(folded.Rows, "a", 1))
	if fmt.Sprint(got) != "[{1 0 3 3} {0 1 2 3} {0 0 1 3} {1 0 3 3} {0 0 1 3} {0 1 2 3} {1 0 3 3} {1 1 4 4}]" {
		t.Errorf("it went to %v", got)
	}
}

func TestARunningCallShowsItsOutputAndItsTimeUntilItsResult(t *testing.T) {
	call, began := &protocol.Call{ID: "1", Name: "shell"}, time.Unix(100, 0)
	folded := fold(stored(model.Message{Role: model.Assistant, Calls: []model.Call{*call}}),
		protocol.Event{Type: protocol.ToolStarted, Call: call, Text: "make", Time: began},
		protocol.Event{Type: protocol.ToolStarted, Call: call, Text: "ls", Parent: "1"},
		protocol.Event{Type: protocol.ToolOutput, Call: call, Text: "one"},
		protocol.Event{Type: protocol.ToolOutput, Call: call, Text: "two"},
		protocol.Event{Type: protocol.ToolOutput, Call: call, Text: "the subagent's", Parent: "1"})
	folded.Tick(began.Add(65500 * time.Millisecond))
	shows(t, folded, "shell make: running 1m5s", "shell ls: running")
	if tails := folded.Rows[0].Tail + ", " + folded.Rows[1].Tail; tails != "two, the subagent's" {
		t.Errorf("the tails are %q", tails)
	}

	folded.Apply(protocol.Event{Type: protocol.ToolEnded, Call: call, Parent: "1", Code: protocol.CodeFailed, Text: "Error: no"})
	folded.Apply(stored(model.Message{Role: model.Tool, CallID: "1", Text: "all"}))
	shows(t, folded, "shell make: all", "shell ls: no")
	if tails := folded.Rows[0].Tail + folded.Rows[1].Tail; tails != "" {
		t.Errorf("%q has stayed", tails)
	}
}

func TestAShellLinesResultTakesThePlaceOfItsLiveOutput(t *testing.T) {
	folded := fold(started("!make"), live(protocol.ToolOutput, "1"), live(protocol.ToolOutput, "2"))
	shows(t, folded, "said !make", "output 2")
	folded.Apply(finished(protocol.Result{Text: "1\n2\n3\n"}))
	shows(t, folded, "said !make", "output 1\n2\n3")
}

func TestALongDiffIsCutWithACount(t *testing.T) {
	unified := "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1,50 @@\n" + strings.Repeat("+line\n", 30)
	row := transcript.Row{Kind: transcript.Call, Diffs: []protocol.FileDiff{{Path: "a.txt", Unified: unified, Omitted: 20}}}
	diff := row.Diff()
	if got := fmt.Sprintln(row.Title(), diff.Brief[0].Text(), len(diff.Brief), len(diff.Rest), diff.More()); got != "a.txt line 12 18 38\n" {
		t.Errorf("got %s", got)
	}
}

package transcript

import (
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool/plan"
	"github.com/agent-code/agent-code/shared/protocol"
)

// callKey names a call that has no result yet. Subagents choose their calls' ids by themselves.
type callKey struct{ parent, id string }

func (t *Transcript) addCall(key callKey, row Row) {
	if t.calls == nil {
		t.calls = map[callKey]int{}
	}
	t.calls[key] = t.Add(row)
}

// endCall returns the call's row, to be changed, or nil if it is not shown.
func (t *Transcript) endCall(key callKey, progress Progress) *Row {
	index, known := t.calls[key]
	if !known {
		return nil
	}
	delete(t.calls, key)
	row := t.change(index)
	row.Progress, row.Tail = progress, ""
	return row
}

// cutCalls marks the calls that will get no result.
func (t *Transcript) cutCalls() {
	for key := range t.calls {
		t.endCall(key, Cut)
	}
}

func (t *Transcript) started(e protocol.Event) {
	key := callKey{e.Parent, e.Call.ID}
	if _, known := t.calls[key]; !known {
		t.addCall(key, Row{Kind: Call, Tool: e.Call.Name, Arguments: e.Call.Arguments, Subagent: e.Parent != ""})
	}
	row := t.change(t.calls[key])
	row.Progress, row.title, row.started = Running, e.Text, e.Time
}

// printed shows the end of a running command's output. That of a shell line stands where its result will.
func (t *Transcript) printed(e protocol.Event) {
	if e.Call == nil {
		t.opened(Output).Text = e.Text
		return
	}
	if index, known := t.calls[callKey{e.Parent, e.Call.ID}]; known {
		t.change(index).Tail = e.Text
	}
}

// ended ends a subagent's call, of whose result only a failure is told.
func (t *Transcript) ended(e protocol.Event) {
	if row := t.endCall(callKey{e.Parent, e.Call.ID}, progressOf(e.Code != "")); row != nil {
		row.Text, row.Diffs = e.Text, e.Diffs
	}
}

func (t *Transcript) result(e protocol.Entry) {
	row := t.endCall(callKey{id: e.CallID}, progressOf(e.IsError))
	if row == nil {
		return
	}
	row.Text, row.Images, row.Diffs = e.Text, e.Images, e.Diffs
	if row.Tool == plan.Name && !e.IsError {
		t.Plan = parsePlan(e.Text)
	}
}

func progressOf(failed bool) Progress {
	if failed {
		return Failed
	}
	return Done
}

// Tick brings the time of the running calls up to date.
func (t *Transcript) Tick(now time.Time) {
	for _, index := range t.calls {
		row := t.Rows[index]
		elapsed := now.Sub(row.started).Truncate(time.Second)
		if !row.started.IsZero() && elapsed > row.elapsed {
			t.change(index).elapsed = elapsed
		}
	}
}

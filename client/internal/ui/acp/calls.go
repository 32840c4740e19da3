package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/agent/tool/plan"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// call is a tool call as the editor shows it.
type call struct {
	protocol.Call
	id        sdk.ToolCallId
	title     string
	kind      sdk.ToolKind
	locations []sdk.ToolCallLocation
	diffs     []sdk.ToolCallContent
	// parent is the call whose subagent has made this one. It is empty until this one has started.
	parent string
}

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read":
		return sdk.ToolKindRead
	case "write", "edit", "patch":
		return sdk.ToolKindEdit
	case "glob", "grep":
		return sdk.ToolKindSearch
	case "shell", "remote_shell", "jobs":
		return sdk.ToolKindExecute
	case "web_fetch", "web_search", "browser":
		return sdk.ToolKindFetch
	case "subagent":
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

// titleOf names a call by its tool and by what it acts on. A command speaks for itself.
func titleOf(tool, subject string) string {
	subject = chat.OneLine(subject, maxTitle)
	if tool == "shell" && subject != "" {
		return subject
	}
	return strings.TrimSpace(chat.OneLine(tool, maxTitle) + " " + subject)
}

func (t *thread) newCall(made protocol.Call) *call {
	c := &call{Call: made, id: t.uniqueID(cmp.Or(made.ID, "call")), kind: kindOf(made.Name)}
	subject := transcript.Row{Arguments: made.Arguments}.Title()
	switch c.kind {
	case sdk.ToolKindEdit:
		excerpts := excerptsOf(made)
		subject = strings.Join(pathsOf(excerpts), ", ")
		c.diffs, c.locations = t.diffsOf(excerpts), t.locationsOf(excerpts)
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		if path := gjson.Get(made.Arguments, "path").Str; path != "" {
			c.locations = []sdk.ToolCallLocation{t.location(path, gjson.Get(made.Arguments, "offset").Int())}
		}
	}
	c.title = titleOf(made.Name, subject)
	return c
}

// rawInput is nil for arguments that are too long, and a string for those that are not JSON.
func (c *call) rawInput() json.RawMessage {
	switch {
	case c.Arguments == "" || len(c.Arguments) > maxInput:
		return nil
	case json.Valid([]byte(c.Arguments)):
		return json.RawMessage(strings.ToValidUTF8(c.Arguments, "\uFFFD"))
	}
	return encode(c.Arguments)
}

func (c *call) announcement(status sdk.ToolCallStatus) sdk.SessionUpdate {
	update := sdk.SessionUpdateToolCall{
		ToolCallId: c.id, Title: c.title, Kind: c.kind, Status: status,
		Locations: c.locations, Content: c.diffs, RawInput: c.rawInput(),
	}
	if c.Name != "" {
		update.Name = &c.Name
	}
	return sdk.SessionUpdate{ToolCall: &update}
}

// announce shows a call that the model has made. One of the plan tool shows as a plan, once it is done.
func (t *thread) announce(made protocol.Call) {
	c := t.newCall(made)
	t.calls = append(t.calls, c)
	if c.Name != plan.Name {
		t.add(c.announcement(sdk.ToolCallStatusPending))
	}
}

// announceOpenCalls shows those without a result again, since the updates that follow refer to them.
func (t *thread) announceOpenCalls() {
	for _, c := range t.calls {
		if c.Name != plan.Name {
			t.add(c.announcement(sdk.ToolCallStatusPending))
		}
	}
}

// openCall returns the call as the editor shows it, or nil if it shows none that is waiting for its result.
func (t *thread) openCall(made protocol.Call) *call {
	for _, c := range t.calls {
		if c.ID == made.ID && c.Name == made.Name && c.Name != plan.Name {
			return c
		}
	}
	return nil
}

func (t *thread) started(e protocol.Event) {
	if e.Parent != "" {
		t.delegatedStarted(e)
		return
	}
	c := t.openCall(*e.Call)
	if c == nil {
		return
	}
	if e.Text != "" {
		c.title = titleOf(c.Name, e.Text)
	}
	t.add(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateTitle(c.title)))
}

// printed shows the last lines of a running command, until its result takes their place.
func (t *thread) printed(e protocol.Event) {
	if e.Call == nil || e.Parent != "" {
		return
	}
	for _, c := range t.calls {
		if c.ID == e.Call.ID {
			t.add(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{textContent(fenced(e.Text))})))
		}
	}
}

func (t *thread) result(e protocol.Entry) {
	at := slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == e.CallID })
	if at < 0 {
		return
	}
	c := t.calls[at]
	t.calls = slices.Delete(t.calls, at, at+1)
	if c.Name == plan.Name {
		if !e.IsError {
			t.add(planOf(c.Arguments))
		}
		return
	}

	text := shorten(e.Text, maxText)
	status, content := sdk.ToolCallStatusCompleted, c.diffs
	if e.IsError {
		status, content = sdk.ToolCallStatusFailed, nil
	}
	if content == nil && text != "" {
		content = append(content, textContent(fenced(text)))
	}
	for _, block := range imageBlocks(e.Images) {
		content = append(content, sdk.ToolContent(block))
	}
	t.add(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content),
		sdk.WithUpdateRawOutput(map[string]string{"output": text})))
}

// cutCalls marks the calls that will get no result.
func (t *thread) cutCalls() {
	for _, c := range t.calls {
		if c.Name != plan.Name {
			t.add(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
		}
	}
	for _, c := range t.delegated {
		t.add(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
	}
	t.calls, t.delegated = nil, nil
}

func planOf(arguments string) sdk.SessionUpdate {
	entries := []sdk.PlanEntry{}
	for _, step := range gjson.Get(arguments, "steps").Array() {
		entry := sdk.PlanEntry{
			Content: step.Get("text").Str, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending,
		}
		switch step.Get("status").Str {
		case "in_progress":
			entry.Status = sdk.PlanEntryStatusInProgress
		case "done", "completed":
			entry.Status = sdk.PlanEntryStatusCompleted
		}
		entries = append(entries, entry)
	}
	return sdk.UpdatePlan(entries...)
}

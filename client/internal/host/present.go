package host

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/shared/protocol"
)

// A snapshot has only the latest of the notices and of a command's lines.
const (
	maxNotices = 20
	maxLive    = 200
)

// present is what a chat's events add up to, for a watcher that comes late.
type present struct {
	// Its Live lacks the deltas, which are joined in reasoning and text.
	protocol.Snapshot
	reasoning, text strings.Builder
}

// snapshot returns a copy that later events leave alone.
func (p *present) snapshot() *protocol.Snapshot {
	s := p.Snapshot
	s.History, s.Notices, s.Queue, s.Live = slices.Clip(s.History), slices.Clone(s.Notices), slices.Clone(s.Queue), slices.Clone(s.Live)
	if p.reasoning.Len() > 0 {
		s.Live = append(s.Live, protocol.Event{Type: protocol.ReasoningDelta, Text: p.reasoning.String()})
	}
	if p.text.Len() > 0 {
		s.Live = append(s.Live, protocol.Event{Type: protocol.TextDelta, Text: p.text.String()})
	}
	return &s
}

func (p *present) apply(e protocol.Event, watched bool) {
	switch e.Type {
	case protocol.Snapshotted:
		p.History = e.Snapshot.History
	case protocol.StatusChanged:
		p.Status = *e.Status
	case protocol.CommandsChanged:
		p.Commands = e.Commands
	case protocol.Queued:
		p.Queue = append(p.Queue, *e.Request)
	case protocol.Joined:
		p.dequeue(e.Request.ID)
	case protocol.Started:
		p.dequeue(e.Request.ID)
		p.Running, p.Since, p.Last, p.Live = e.Request, time.Now(), nil, []protocol.Event{e}
	case protocol.Finished:
		p.finish(e.Result)
	case protocol.Asked:
		p.Question = e.Question
	case protocol.Answered:
		p.Question = nil
	case protocol.Stored:
		p.store(*e.Entry)
	case protocol.Noticed:
		if !watched {
			p.Notices = appendLatest(p.Notices, e, maxNotices)
		}
	default:
		p.applyLive(e)
	}
}

func (p *present) applyLive(e protocol.Event) {
	switch {
	case p.Running == nil:
	case e.Type == protocol.TextDelta:
		p.text.WriteString(e.Text)
	case e.Type == protocol.ReasoningDelta:
		p.reasoning.WriteString(e.Text)
	case e.Type == protocol.Retrying && e.Parent == "":
		p.dropDeltas()
	case e.Type == protocol.WaitChanged:
		p.Wait = e.Wait
	case e.Type == protocol.ToolOutput:
		p.Live = slices.DeleteFunc(p.Live, func(live protocol.Event) bool { return isReplaced(live, e) })
		p.Live = appendLatest(p.Live, e, maxLive)
	case e.Type == protocol.ToolStarted, e.Type == protocol.ToolEnded, e.Type == protocol.Printed:
		p.Live = appendLatest(p.Live, e, maxLive)
	}
}

// isReplaced reports whether earlier is output of the same command as output.
func isReplaced(earlier, output protocol.Event) bool {
	if earlier.Type != protocol.ToolOutput || earlier.Parent != output.Parent {
		return false
	}
	return earlier.Call == nil || output.Call == nil || earlier.Call.ID == output.Call.ID
}

func appendLatest(events []protocol.Event, e protocol.Event, most int) []protocol.Event {
	return append(events[max(len(events)-most+1, 0):], e)
}

func (p *present) dropDeltas() {
	p.reasoning.Reset()
	p.text.Reset()
}

func (p *present) dequeue(id string) {
	p.Queue = slices.DeleteFunc(p.Queue, func(r protocol.Request) bool { return r.ID == id })
}

func (p *present) store(entry protocol.Entry) {
	p.History = append(p.History, entry)
	p.dropDeltas()
	p.Live = slices.DeleteFunc(p.Live, func(live protocol.Event) bool {
		// Other calls of the same message may still be running.
		if live.Call == nil || entry.Kind != protocol.ToolEntry {
			return true
		}
		return cmp.Or(live.Parent, live.Call.ID) == entry.CallID
	})
}

func (p *present) finish(result *protocol.Result) {
	if result.Unstarted {
		p.dequeue(result.Requests[0])
		return
	}
	p.Running, p.Since, p.Last = nil, time.Time{}, result
	p.Live, p.Wait = nil, nil
	p.dropDeltas()
}

package foreign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

const (
	// maxSize limits the memory that one chat takes.
	maxSize = 512 << 20
	// stepSize is about what a step takes beside its content.
	stepSize = 1 << 10
	// patience is how long after its last line an unfinished answer may still grow.
	patience = 5 * time.Minute
)

// step is an event in the making. Both agents write an answer in pieces, a line for each.
type step struct {
	kind   chat.Kind
	parent *step
	time   time.Time
	content
	notes  []string
	steers bool
	// pieces counts the changes to it. An answer that was imported half written is another step than the whole one.
	pieces int
	// keep is a compaction's.
	keep int

	// These are an answer's. end is the last of it and its results, and followed says that something comes after that.
	id, model         string
	thoughts          []string
	calls             []model.Call
	awaited           int
	end               *step
	followed, stopped bool

	// These are a result's.
	answer  *step
	callID  string
	isError bool
}

// place is a point in a chat. The zero value is its start.
type place struct {
	step *step
	// command and notes wait for the next step. The command was a request only if that is an answer.
	command string
	notes   *note
}

// note is text that the agent put in by itself, with those that came before it.
type note struct {
	text     string
	previous *note
}

func (p place) withNote(text string) place {
	if text != "" {
		p.notes = &note{text, p.notes}
	}
	return p
}

func (p place) noteTexts() (texts []string) {
	for n := p.notes; n != nil; n = n.previous {
		texts = append(texts, n.text)
	}
	slices.Reverse(texts)
	return texts
}

// head is the place's step, or the answer that it is a result of.
func (p place) head() *step {
	if p.step != nil && p.step.answer != nil {
		return p.step.answer
	}
	return p.step
}

// builder makes a tree of steps. Each method that takes a place returns the place after what it added.
type builder struct {
	Chat
	steps []*step
	// awaiting has the answers by the ids of their calls that have no result yet.
	awaiting map[string]*step
	// time is that of the latest line, and writing says that the last answer is not known to be complete.
	time    time.Time
	writing bool
	size    int
}

func newBuilder(agent string) *builder {
	b := &builder{awaiting: map[string]*step{}, time: time.Unix(0, 0)}
	b.Agent = agent
	return b
}

// read calls do with each line of a file until that returns false.
func (b *builder) read(ctx context.Context, f file, do func(line gjson.Result) bool) error {
	var oddTime string
	warning, err := f.eachLine(ctx, func(line gjson.Result) bool {
		stamp := line.Get("timestamp")
		if written, ok := parseTime(stamp); ok {
			b.time = written
		} else if stamp.Type != gjson.Null && oddTime == "" {
			oddTime = fmt.Sprintf("the time %.40s cannot be read; such a line takes that of the one before it", stamp.Raw)
		}
		return do(line) && b.size <= maxSize
	})
	for _, text := range []string{warning, oddTime} {
		if text != "" {
			b.Warnings = append(b.Warnings, text)
		}
	}
	if b.size > maxSize {
		return errors.New("its messages take more than 512 MiB")
	}
	return err
}

// add starts a step. What follows an answer comes after all of its results, whichever of them the log names.
func (b *builder) add(at place, kind chat.Kind, c content) *step {
	parent := at.head()
	if parent != nil && parent.kind == chat.Assistant {
		parent.followed = true
		parent = parent.end
	}
	return b.append(&step{kind: kind, parent: parent, content: c})
}

func (b *builder) append(s *step) *step {
	s.time, s.pieces = b.time, 1
	b.steps = append(b.steps, s)
	b.size += stepSize + s.size()
	return s
}

// request adds a message of the person's. The notes that wait go with it.
func (b *builder) request(at place, c content, steers bool) place {
	if c.empty() {
		return at
	}
	s := b.add(at, chat.User, c)
	s.notes, s.steers = at.noteTexts(), steers
	b.size += content{texts: s.notes}.size()
	b.writing = false
	return place{step: s}
}

// object adds what a Stop hook had against an answer.
func (b *builder) object(at place, reasons string) place {
	return b.request(at, content{texts: []string{chat.Objection + strings.TrimSpace(reasons)}}, true)
}

// attach adds text that belongs to the message or result just before it. After any other step it waits as a note.
func (b *builder) attach(at place, text string) place {
	isLatest := at.step != nil && at == place{step: b.steps[len(b.steps)-1]}
	if text == "" || !isLatest || at.step.kind != chat.User && at.step.kind != chat.ToolResult {
		return at.withNote(text)
	}
	at.step.notes = append(at.step.notes, text)
	b.size += len(text)
	return at
}

// piece is one part of an answer. Only one of its last three fields is set.
type piece struct {
	// id is the same for all pieces of one answer.
	id, model     string
	text, thought string
	call          *model.Call
}

// answer adds a piece to the answer that it continues, or starts one with it.
func (b *builder) answer(at place, p piece) place {
	if p.text == "" && p.thought == "" && p.call == nil {
		return at
	}
	s := at.head()
	if s.continuesWith(p) && at.command == "" {
		s.pieces++
	} else {
		s = b.add(b.prompt(at), chat.Assistant, content{})
		s.id, s.model, s.end = p.id, p.model, s
		at = place{}
	}
	s.addText(p.text)
	if p.thought != "" {
		s.thoughts = append(s.thoughts, p.thought)
	}
	if p.call != nil {
		s.calls = append(s.calls, *p.call)
		s.awaited++
		b.awaiting[p.call.ID] = s
		b.size += len(p.call.Arguments)
	}
	b.size += stepSize + len(p.text) + len(p.thought)
	at.step = s
	return at
}

// continuesWith is false for a nil step. Words after the last result start a new answer, whatever their id.
func (s *step) continuesWith(p piece) bool {
	if s == nil || s.kind != chat.Assistant || s.followed || s.id != p.id {
		return false
	}
	allAnswered := len(s.calls) > 0 && s.awaited == 0
	return !allAnswered || p.call != nil && p.id != ""
}

// prompt makes a message of the command or the notes that an answer is about to reply to.
func (b *builder) prompt(at place) place {
	if at.command != "" {
		return b.request(at, content{texts: []string{at.command}}, false)
	}
	return b.request(place{step: at.step}, content{texts: at.noteTexts()}, true)
}

// result adds a call's result after the others of its answer. One that comes too late for that becomes a note.
func (b *builder) result(at place, callID string, c content, isError bool) place {
	answer := b.awaiting[callID]
	if answer == nil || answer.followed {
		return b.attach(at, c.text())
	}
	delete(b.awaiting, callID)
	answer.awaited--
	answer.end = b.append(&step{
		kind: chat.ToolResult, parent: answer.end, content: c, answer: answer, callID: callID, isError: isError,
	})
	at.step = answer.end
	return at
}

// stop notes that the work was cut short, so that the words so far are not taken for a whole answer.
func (b *builder) stop(at place) {
	b.writing = false
	s := at.step
	if s != nil && s.kind == chat.Assistant && len(s.calls) == 0 && !s.followed && !s.stopped {
		s.stopped = true
		s.pieces++
	}
}

// compact adds a summary of all before it. If keepFrom is set, the messages from that step on stay as well.
func (b *builder) compact(at place, summary string, keepFrom *step) place {
	s := b.add(at, chat.Compaction, content{texts: []string{summary}})
	messages := 0
	for kept := s.parent; keepFrom != nil && kept != nil && kept.kind != chat.Compaction; kept = kept.parent {
		if kept.kind == chat.User || kept.kind == chat.Assistant {
			messages += 1 + len(kept.calls)
		}
		if kept == keepFrom {
			s.keep = messages
			break
		}
	}
	return place{step: s}
}

// rewind goes back to a place. What came after it stays as a branch.
func (b *builder) rewind(to place) place {
	return place{step: b.add(to, chat.Rewind, content{texts: []string{"Rewound in " + b.Agent + "."}})}
}

func (b *builder) finish(now time.Time) (Chat, error) {
	if b.writing && len(b.steps) > 0 && now.Sub(b.time).Abs() < patience {
		b.dropLastAnswer()
	}
	if !slices.ContainsFunc(b.steps, func(s *step) bool { return s.kind == chat.User }) {
		if len(b.Warnings) > 0 {
			return Chat{}, fmt.Errorf("it holds no message that can be read: %s", b.Warnings[0])
		}
		return Chat{}, ErrEmpty
	}
	indexes := map[*step]int{nil: -1}
	children := map[*step]int{}
	var clock int64
	for i, s := range b.steps {
		indexes[s] = i
		children[s.parent]++
		clock += int64(s.pieces)
		e := s.event()
		e.Clock, e.Time = clock, s.time
		key := fmt.Sprint(s.kind, " ", s.time.UnixMilli(), " ", s.pieces, " ", children[s.parent])
		b.Steps = append(b.Steps, chat.Step{Event: e, After: indexes[s.parent], Key: key})
	}
	return b.Chat, nil
}

// dropLastAnswer leaves it to a later import. Half of it would stay beside the whole, as a branch.
func (b *builder) dropLastAnswer() {
	last := place{step: b.steps[len(b.steps)-1]}.head()
	if last.kind == chat.Assistant {
		b.steps, b.Unfinished = b.steps[:slices.Index(b.steps, last)], true
	}
}

// event has no Replay, so its reasoning is shown and never sent. Nor has it a Usage, which would
// count a prompt that is not ours and a cost that was paid elsewhere.
func (s *step) event() chat.Event {
	if s.kind == chat.Compaction || s.kind == chat.Rewind {
		e := chat.Of(s.kind)
		e.Text, e.Keep = s.text(), s.keep
		return e
	}
	e := chat.Said(model.Message{
		Role: model.Role(s.kind), Text: s.text(), Images: s.images,
		Reasoning: strings.Join(s.thoughts, "\n\n"), Calls: s.calls, CallID: s.callID, IsError: s.isError,
	})
	e.Context, e.Model, e.Steers, e.Stopped = strings.Join(s.notes, "\n\n"), s.model, s.steers, s.stopped
	return e
}

// isSummary is false for a nil step.
func (s *step) isSummary() bool { return s != nil && s.kind == chat.Compaction }

package foreign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

// codexReader reads Codex's files, which it calls rollouts. After a header, one has the items that the
// model was sent and has written, in their order, between events for Codex's own screen.
//
// A rollout that was made by going back, or by a fork, may start from a line of another.
type codexReader struct {
	*builder
	others map[string]file
	// marks has, for each rollout that was read, the place after each of its lines.
	marks map[string][]mark
	at    place
	model string
	// answers counts the points at which an answer must have ended.
	answers int
	// inTurn says that a turn has started and not ended, and asked that it has had its request.
	inTurn, asked bool
}

type mark struct {
	ordinal int64
	at      place
}

// codexHeader returns what a rollout's first line says of it. The earliest versions wrap no line.
func codexHeader(line gjson.Result) gjson.Result {
	switch {
	case line.Get("type").Str == "session_meta":
		return line.Get("payload")
	case line.Get("instructions").Exists() && line.Get("id").Exists() && line.Get("timestamp").Exists():
		return line
	}
	return gjson.Result{}
}

func readCodex(ctx context.Context, b *builder, l Log) error {
	r := &codexReader{builder: b, others: l.others, marks: map[string][]mark{}}
	b.Title = l.title
	for _, f := range l.files {
		if err := r.readRollout(ctx, f, math.MaxInt64); err != nil {
			return err
		}
	}
	return nil
}

// readRollout reads the lines whose ordinal is below end.
func (r *codexReader) readRollout(ctx context.Context, f file, end int64) error {
	_, id := idsOf(f.path)
	r.marks[id] = nil
	var failure error
	begun := false
	err := r.read(ctx, f, func(line gjson.Result) bool {
		ordinal := line.Get("ordinal").Int()
		switch {
		case !begun:
			begun, failure = true, r.begin(ctx, f, line)
		case ordinal >= end:
			return false
		default:
			r.take(line)
		}
		marks := r.marks[id]
		if len(marks) == 0 || marks[len(marks)-1].at != r.at {
			r.marks[id] = append(marks, mark{ordinal, r.at})
		}
		return failure == nil
	})
	return cmp.Or(failure, err)
}

// begin takes a file's first line, and goes to the place that its rollout starts from.
func (r *codexReader) begin(ctx context.Context, f file, line gjson.Result) error {
	header := codexHeader(line)
	if r.ID == "" {
		if header.Get("source.subagent").Exists() || header.Get("source.internal").Exists() {
			return ErrEmpty
		}
		r.ID = cmp.Or(field(header, "id"), f.madeUpID(line))
		r.Dir, r.Remote = field(header, "cwd"), field(header, "git.repository_url")
	} else if !header.Exists() {
		return errors.New("it does not start with the line that names a Codex session")
	}
	wentBack := len(r.steps) > 0
	start, err := r.startOf(ctx, header.Get("history_base"))
	if err != nil {
		return err
	}
	r.at = start
	if wentBack {
		r.at = r.rewind(start)
	}
	r.endTurn()
	if !header.Exists() {
		r.take(line)
	}
	return nil
}

func (r *codexReader) startOf(ctx context.Context, base gjson.Result) (start place, err error) {
	id, end := base.Get("thread_id").Str, base.Get("end_ordinal_exclusive").Int()
	if id == "" {
		return place{}, nil
	}
	if _, read := r.marks[id]; !read {
		f, found := r.others[id]
		if !found {
			return place{}, fmt.Errorf("its beginning is in rollout-*%s.jsonl, which is not with it", id)
		}
		if err := r.readRollout(ctx, f, end); err != nil {
			return place{}, fmt.Errorf("its beginning is in %s: %w", f.path, err)
		}
	}
	for _, m := range r.marks[id] {
		if m.ordinal < end {
			start = m.at
		}
	}
	return start, nil
}

func (r *codexReader) take(line gjson.Result) {
	payload := line.Get("payload")
	switch kind := line.Get("type").Str; {
	case !payload.Exists():
		r.item(line)
	case kind == "response_item":
		r.item(payload)
	case kind == "event_msg":
		r.event(payload)
	case kind == "turn_context":
		r.model = field(payload, "model")
	case kind == "compacted":
		r.compacted(field(payload, "message"))
	}
}

func (r *codexReader) event(e gjson.Result) {
	switch e.Get("type").Str {
	case "task_started", "turn_started":
		r.endTurn()
		r.inTurn = true
	case "task_complete", "turn_complete":
		if e.Get("error").IsObject() {
			r.stop(r.at)
		}
		r.endTurn()
	case "turn_aborted":
		// The last answer may be that of the turn before.
		if r.writing {
			r.stop(r.at)
		}
		r.endTurn()
	case "thread_rolled_back":
		r.rollBack(e.Get("num_turns").Int())
	}
}

func (r *codexReader) endTurn() {
	r.inTurn, r.asked, r.writing = false, false, false
	r.answers++
}

func (r *codexReader) rollBack(turns int64) {
	to := r.at.step
	for s := to; s != nil && turns > 0; s = s.parent {
		if s.kind == chat.User && !s.steers {
			to = s.parent
			turns--
		}
	}
	if to != r.at.step {
		r.at = r.rewind(place{step: to})
	}
}

// compacted passes over a summary that only OpenAI can decrypt. The messages are all there, and
// the agent compacts them itself when it must.
func (r *codexReader) compacted(summary string) {
	if summary == "" {
		return
	}
	// The answer that the model gave when it was asked for the summary is no part of the chat.
	last := r.at.step
	isLatestAnswer := last != nil && last == r.steps[len(r.steps)-1] && last.kind == chat.Assistant
	if isLatestAnswer && len(last.calls) == 0 && len(last.texts) > 0 && strings.HasSuffix(summary, "\n"+last.text()) {
		last.kind, last.thoughts = chat.Compaction, nil
		last.pieces++
		return
	}
	r.at = r.compact(r.at, summary, nil)
}

func (r *codexReader) item(item gjson.Result) {
	callID := cmp.Or(field(item, "call_id"), field(item, "id"), "call_"+strconv.Itoa(len(r.steps)))
	switch item.Get("type").Str {
	case "message":
		r.message(item)
	case "reasoning":
		thought := cmp.Or(contentOf(item.Get("summary")).text(), contentOf(item.Get("content")).text())
		r.say(piece{thought: thought})
	case "function_call":
		arguments := field(item, "arguments")
		if item.Get("arguments").Type != gjson.String {
			arguments = compactJSON(item.Get("arguments"))
		}
		r.call(callID, toolName(item), arguments)
	case "custom_tool_call":
		// Such a tool takes plain text, and a call's arguments must be an object.
		r.call(callID, toolName(item), `{"input":`+cmp.Or(item.Get("input").Raw, `""`)+`}`)
	case "local_shell_call":
		r.call(callID, "shell", compactJSON(item.Get("action")))
	case "tool_search_call":
		r.call(callID, "tool_search", compactJSON(item.Get("arguments")))
	case "web_search_call":
		r.call(callID, "web_search", compactJSON(item.Get("action")))
		r.output(callID, content{texts: []string{"[the provider ran this search, and Codex did not keep its results]"}})
	case "function_call_output", "custom_tool_call_output":
		output := item.Get("output")
		switch {
		case output.IsObject() && output.Get("content").Exists():
			output = output.Get("content")
		case output.IsObject():
			output = gjson.Result{Type: gjson.String, Str: compactJSON(output)}
		}
		r.output(callID, contentOf(output))
	case "tool_search_output":
		r.output(callID, contentOf(item.Get("tools.#.name")))
	}
}

func toolName(item gjson.Result) string {
	name, namespace := field(item, "name"), item.Get("namespace").Str
	if namespace == "" {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

func (r *codexReader) say(p piece) {
	p.id, p.model = strconv.Itoa(r.answers), r.model
	r.at = r.answer(r.at, p)
	r.writing = r.inTurn
}

func (r *codexReader) call(id, name, arguments string) {
	r.say(piece{call: &model.Call{ID: id, Name: name, Arguments: arguments}})
}

func (r *codexReader) output(callID string, c content) {
	r.at = r.result(r.at, callID, c, failed(c))
	if answer := r.at.head(); answer != nil && answer.awaited == 0 {
		r.answers++
	}
}

// failed reads a command's exit status from the lines above its output. Codex keeps no other sign of a failure.
func failed(c content) bool {
	if len(c.texts) == 0 {
		return false
	}
	text := c.texts[0]
	if strings.HasPrefix(text, `{"output":`) {
		return gjson.Get(text, "metadata.exit_code").Int() != 0
	}
	heading, _, isCommand := strings.Cut(text[:min(len(text), 300)], "\nOutput:")
	for line := range strings.Lines(heading) {
		for _, start := range []string{"Process exited with code ", "Exit code: "} {
			if status, found := strings.CutPrefix(line, start); found && isCommand {
				return strings.TrimSpace(status) != "0"
			}
		}
	}
	return false
}

// message passes over the roles system and developer, which are Codex's own prompt.
func (r *codexReader) message(item gjson.Result) {
	switch item.Get("role").Str {
	case "assistant":
		r.say(piece{text: contentOf(item.Get("content")).text()})
	case "user":
		r.user(item)
	}
}

// user sorts the person's words from what Codex says in their role. Newer versions label each block.
func (r *codexReader) user(item gjson.Result) {
	labels := item.Get("internal_chat_message_metadata_passthrough.content_item_kinds").Array()
	var said content
	for i, block := range blocks(item.Get("content")) {
		text := cmp.Or(block.Str, block.Get("text").Str)
		labelled := i < len(labels) && labels[i].Str != "unknown"
		switch {
		case isImageTag(text):
		case labelled && strings.HasPrefix(labels[i].Str, "user."):
			said.add(block)
		case opensWith(text, "user_shell_command", "subagent_notification", "user_action"):
			r.at = r.at.withNote(strings.Clone(text))
		case opensWith(text, "hook_prompt"):
			_, reasons, _ := strings.Cut(text, ">")
			r.at = r.object(r.at, strings.TrimSuffix(strings.TrimSpace(reasons), "</hook_prompt>"))
		case opensWith(text, "skill"):
			r.at = r.attach(r.at, strings.Clone(text))
		case opensWith(text, "environment_context"):
			r.Dir = cmp.Or(r.Dir, strings.Clone(element(text, "cwd")))
		case !labelled && !isCodexPrompt(text):
			said.add(block)
		}
	}
	if said.empty() {
		return
	}
	// An image without words after a result is that tool's, in the versions whose results held only text.
	isToolImage := len(said.texts) == 0 && !r.inTurn && r.at.step != nil && r.at.step.kind == chat.ToolResult
	r.at = r.request(r.at, said, r.asked || isToolImage)
	r.asked = r.inTurn
}

// isImageTag reports whether text is one of the two blocks that Codex puts around an image.
func isImageTag(text string) bool {
	return text == "</image>" || opensWith(text, "image") && strings.Index(text, ">") == len(text)-1
}

func isCodexPrompt(text string) bool {
	tags := []string{"user_instructions", "turn_aborted", "goal_context", "codex_internal_context", "recommended_plugins"}
	return opensWith(text, tags...) || strings.HasPrefix(text, "# AGENTS.md instructions")
}

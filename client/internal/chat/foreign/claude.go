package foreign

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/model"
)

const stopHookFeedback = "Stop hook feedback:"

// claudeReader reads Claude Code's lines. Each one of the chat has a uuid and names its parent's, so
// they form a tree. Others, such as titles, have none.
type claudeReader struct {
	*builder
	// places has the place after each line, and latest is the last of them.
	places map[string]place
	latest place
	file   file
	// The three kinds of title, the best first.
	named, generated string
	summaries        []summary
	// keepFrom is the first step that the latest compaction kept.
	keepFrom *step
}

// summary is a title for the chat that has the line leaf, which may be one in another file.
type summary struct{ text, leaf string }

func isClaudeLine(line gjson.Result) bool {
	has := func(key string) bool { return line.Get(key).Type == gjson.String }
	kind := line.Get("type").Str
	isMessage := (kind == "user" || kind == "assistant") && line.Get("message").Exists()
	return isMessage || has("type") && (has("sessionId") || has("uuid") || has("leafUuid"))
}

func readClaude(ctx context.Context, b *builder, l Log) error {
	r := &claudeReader{builder: b, places: map[string]place{}, file: l.files[0]}
	err := b.read(ctx, r.file, func(line gjson.Result) bool {
		r.take(line)
		return true
	})
	b.Title = cmp.Or(r.named, r.generated, r.lastSummary())
	return err
}

func (r *claudeReader) lastSummary() string {
	for _, s := range slices.Backward(r.summaries) {
		if _, ours := r.places[s.leaf]; ours || s.leaf == "" {
			return s.text
		}
	}
	return ""
}

func (r *claudeReader) take(line gjson.Result) {
	kind, id := line.Get("type").Str, field(line, "uuid")
	if id == "" && kind != "user" && kind != "assistant" {
		r.takeTitle(kind, line)
		return
	}
	if line.Get("isSidechain").Bool() {
		return
	}
	at := r.parentOf(line)
	if _, seen := r.places[id]; seen && id != "" {
		// What a compaction kept may be written again after its summary.
		if at.step.isSummary() {
			r.places[id] = at
		}
		return
	}
	// A resumed session may start with the lines of the one before it.
	r.ID = cmp.Or(field(line, "sessionId"), r.ID)
	if r.ID == "" {
		r.ID = r.file.madeUpID(line)
	}
	r.Dir = cmp.Or(r.Dir, field(line, "cwd"))
	switch kind {
	case "user":
		at = r.user(at, line)
	case "assistant":
		at = r.assistant(at, line)
	case "attachment":
		at = r.attachment(at, line)
	case "system":
		at = r.system(at, line)
	}
	r.places[id], r.latest = at, at
	r.size += 128
}

func (r *claudeReader) takeTitle(kind string, line gjson.Result) {
	switch kind {
	case "custom-title":
		r.named = field(line, "customTitle")
	case "ai-title":
		r.generated = field(line, "aiTitle")
	case "summary":
		r.summaries = append(r.summaries, summary{field(line, "summary"), field(line, "leafUuid")})
		r.size += len(line.Raw)
	}
}

// parentOf takes a parent that is missing, as after a damaged line, to be the line before.
func (r *claudeReader) parentOf(line gjson.Result) place {
	parent := line.Get("parentUuid")
	if parent.Raw == "null" {
		// A compaction starts a new tree, which the log ties to the old one like this.
		parent = line.Get("logicalParentUuid")
		isReply := line.Get("type").Str == "assistant" || line.Get("message.content.0.type").Str == "tool_result"
		if parent.Str == "" && line.Get("subtype").Str != "compact_boundary" && !isReply {
			return place{}
		}
	}
	if at, found := r.places[parent.Str]; found {
		return at
	}
	return r.latest
}

// blocksOf lists the content of a message, which may itself be a plain string.
func blocksOf(message gjson.Result) []gjson.Result {
	if message.IsObject() {
		message = message.Get("content")
	}
	return blocks(message)
}

// user takes a line in the user's role. Most of them are not the person's words.
func (r *claudeReader) user(at place, line gjson.Result) place {
	var c content
	for _, block := range blocksOf(line.Get("message")) {
		if block.Get("type").Str == "tool_result" {
			output := contentOf(block.Get("content"))
			at = r.result(at, field(block, "tool_use_id"), output, block.Get("is_error").Bool())
		} else {
			c.add(block)
		}
	}
	if line.Get("isCompactSummary").Bool() {
		return r.compact(at, c.text(), r.keepFrom)
	}
	isMeta := line.Get("isMeta").Bool()
	said := content{images: c.images}
	for _, text := range c.texts {
		switch {
		case opensWith(text, "local-command-caveat") || isMeta && strings.HasPrefix(text, "Caveat: "):
		case opensWith(text, "local-command-stdout", "local-command-stderr"):
			at.command = ""
		case opensWith(text, "command-name", "command-message"):
			at.command = strings.TrimSpace(element(text, "command-name") + " " + element(text, "command-args"))
		case opensWith(text, "bash-input", "bash-stdout", "bash-stderr", "task-notification"),
			opensWith(text, "ide_opened_file", "ide_selection"):
			at = at.withNote(text)
		case strings.HasPrefix(text, "[Request interrupted by user"):
			r.stop(at)
		case strings.HasPrefix(text, stopHookFeedback):
			at = r.object(at, strings.TrimPrefix(text, stopHookFeedback))
		case isMeta:
			at = r.attach(at, text)
		default:
			said.addText(withoutReminders(text))
		}
	}
	return r.request(at, said, isMeta)
}

// withoutReminders drops what Claude Code has put before a message, about its own tools and settings.
func withoutReminders(text string) string {
	for opensWith(text, "system-reminder") {
		_, rest, closed := strings.Cut(text, "</system-reminder>")
		if !closed {
			break
		}
		text = strings.TrimSpace(rest)
	}
	return text
}

func (r *claudeReader) assistant(at place, line gjson.Result) place {
	message := line.Get("message")
	id, name := field(message, "id"), field(message, "model")
	// No model wrote such a line. It reports an error, or fills a gap.
	if name == "<synthetic>" || line.Get("isApiErrorMessage").Bool() {
		r.writing = false
		return at
	}
	for _, block := range blocksOf(message) {
		p := piece{id: id, model: name}
		switch block.Get("type").Str {
		case "text", "":
			p.text = cmp.Or(block.Str, block.Get("text").Str)
		case "thinking":
			p.thought = field(block, "thinking")
		case "tool_use":
			arguments := compactJSON(block.Get("input"))
			p.call = &model.Call{ID: field(block, "id"), Name: field(block, "name"), Arguments: arguments}
		}
		at = r.answer(at, p)
	}
	r.writing = message.Get("stop_reason").Raw == "null"
	return at
}

// attachment keeps what the person sent. The other kinds are Claude Code's own prompt.
func (r *claudeReader) attachment(at place, line gjson.Result) place {
	attached := line.Get("attachment")
	switch attached.Get("type").Str {
	case "queued_command":
		return r.request(at, contentOf(attached.Get("prompt")), true)
	case "file":
		// After a compaction, Claude Code attaches files by itself.
		text := attached.Get("content.file.content").Str
		if text != "" && !at.step.isSummary() {
			return r.attach(at, "The file "+attached.Get("filename").Str+":\n"+text)
		}
	}
	return at
}

func (r *claudeReader) system(at place, line gjson.Result) place {
	switch line.Get("subtype").Str {
	case "compact_boundary":
		r.keepFrom = nil
		if first := line.Get("compactMetadata.preservedSegment.headUuid").Str; first != "" {
			r.keepFrom = r.places[first].head()
		}
	case "local_command":
		at.command = ""
	case "turn_duration":
		r.writing = false
	}
	return at
}

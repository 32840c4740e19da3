package responses

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/wire"
)

// reader folds events into an answer. Deltas are for showing; calls are taken only from
// finished items.
type reader struct {
	wire.Answer
	items    []item
	finished int
	// streamed reports that the open item's text has come as deltas.
	streamed bool
	thought  bool
}

func (r *reader) event(event gjson.Result) error {
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		r.streamed = true
		r.Text(event.Get("delta").Str)
	case "response.reasoning_summary_part.added":
		if r.thought {
			r.Reasoning("\n\n")
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.streamed, r.thought = true, true
		r.Reasoning(event.Get("delta").Str)
	case "response.function_call_arguments.delta":
		r.Stream(model.Delta{Calling: true})
	case "response.output_item.done":
		r.item(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return r.end(event.Get("response"))
	case "error":
		return wire.Failure(event.Raw)
	case "":
		if event.Get("output").IsArray() {
			return r.end(event)
		}
	}
	return nil
}

func (r *reader) item(done gjson.Result) {
	it := item{Type: done.Get("type").Str, ID: done.Get("id").Str, Phase: done.Get("phase").Str}
	streamed := r.streamed
	r.streamed = false
	r.finished++
	switch it.Type {
	case reasoningItem:
		if !streamed {
			for _, part := range done.Get("summary").Array() {
				r.Reasoning(part.Get("text").Str)
			}
		}
		it.EncryptedContent, it.Summary = done.Get("encrypted_content").Str, json.RawMessage("[]")
		if summary := done.Get("summary"); summary.IsArray() {
			it.Summary = json.RawMessage(summary.Raw)
		}
	case messageItem:
		if !streamed {
			for _, part := range done.Get("content").Array() {
				r.Text(cmp.Or(part.Get("text").Str, part.Get("refusal").Str))
			}
		}
	case callItem:
		r.Arguments(r.StartCall(done.Get("call_id").Str, done.Get("name").Str), done.Get("arguments"))
	default:
		return
	}
	r.Keep(it.EncryptedContent + string(it.Summary))
	r.items = append(r.items, it)
}

func (r *reader) end(response gjson.Result) error {
	if failure := response.Get("error"); failure.IsObject() {
		return wire.Failure(failure.Raw)
	}
	if response.Get("status").Str == "failed" {
		return wire.Failure("the response failed")
	}
	if response.Get("incomplete_details.reason").Str == "content_filter" {
		return wire.Filtered()
	}
	for i, done := range response.Get("output").Array() {
		if i >= r.finished {
			r.item(done)
		}
	}
	usage := response.Get("usage")
	r.Usage = model.Usage{
		Input:       int(usage.Get("input_tokens").Int()),
		CachedInput: int(usage.Get("input_tokens_details.cached_tokens").Int()),
		Output:      int(usage.Get("output_tokens").Int()),
	}
	r.Done, r.Truncated = true, response.Get("status").Str == "incomplete"
	return io.EOF
}

// replay returns the items to send back with the message, or nil.
func (r *reader) replay() any {
	unsealed := func(it item) bool { return it.Type == reasoningItem && it.EncryptedContent == "" }
	needed := func(it item) bool { return it.Type == reasoningItem || it.Phase != "" }
	if slices.ContainsFunc(r.items, unsealed) || !slices.ContainsFunc(r.items, needed) {
		return nil
	}
	return r.items
}

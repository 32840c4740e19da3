package chat

import "strings"

// Lasting marks an event that brought instructions which outlast a compaction. They are all of a
// tool's result, or a part of a user message's context.
type Lasting struct {
	// Name says what they are. Later ones of the same name replace them.
	Name string `json:"name"`
	// Start and End are where they are in the context, in bytes.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// ForTask limits them to the task that their message started.
	ForTask bool `json:"for_task,omitempty"`
}

// At returns l with the place that text has in context. Without a name it stays empty.
func (l Lasting) At(context, text string) Lasting {
	if l.Name != "" {
		l.Start = max(strings.Index(context, text), 0)
		l.End = l.Start + len(text)
	}
	return l
}

// LastingText returns the instructions that Lasting is about, or "".
func (e Event) LastingText() string {
	l := e.Lasting
	switch {
	case l.Name == "" || e.Message == nil:
		return ""
	case e.Kind == ToolResult:
		return e.Message.Text
	case l.Start < 0 || l.End < l.Start || l.End > len(e.Context):
		return ""
	}
	return strings.ToValidUTF8(e.Context[l.Start:l.End], "")
}

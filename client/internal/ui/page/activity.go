package page

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
)

func activity(_ context.Context, env *Env, at Address) (Page, error) {
	if index, err := strconv.Atoi(at.Item); err == nil && index >= 0 && index < len(env.Rows) {
		return callPage(env.Rows[index]), nil
	}
	var rows []Row
	for index, call := range slices.Backward(env.Rows) {
		if call.Kind != transcript.Call || at.Query != "" && !Matches(at.Query, call.Tool, call.Arguments, call.Text) {
			continue
		}
		row := Row{Title: call.Tool + " " + call.Title(), Meta: call.Outcome(), Open: link(Address{Page: Activity, Item: strconv.Itoa(index)})}
		if call.Progress == transcript.Failed {
			row.Meta, row.Detail, row.Tags = "", row.Meta, []Tag{{"failed", Bad}}
		}
		rows = append(rows, row)
	}
	return Page{Title: "Activity", Lead: "This chat's tool calls, the newest first.", Search: "Search the calls and their output", Sections: []Section{list("", "There is no call to show.", rows)}}, nil
}

func callPage(call transcript.Row) Page {
	p := Page{Title: call.Tool + " " + call.Title(), Lead: call.Outcome(), Sections: []Section{
		{Title: "Arguments", Code: markup.Highlight("", call.Input())},
		{Title: "Output", Code: markup.Highlight("", cmp.Or(call.Text, call.Tail)), Images: call.Images},
	}}
	if diff := call.Diff(); len(diff.Brief) > 0 {
		p.Sections = append(p.Sections, Section{Title: "Changes", Diff: slices.Concat(diff.Brief, diff.Rest)})
	}
	return p
}

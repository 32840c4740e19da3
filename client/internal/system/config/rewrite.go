package config

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const whitespace = " \t\r\n"

// rewrite returns the text to save in place of written, so that it says what the standard JSON
// wanted says. A file without comments or trailing commas is indented anew. In any other only
// what differs is touched, and every comment stays, also that of a value that goes.
func rewrite(written, wanted []byte) ([]byte, error) {
	old, err := hujson.Parse(endLine(written))
	if err != nil {
		return nil, err
	}
	if old.IsStandard() {
		var text bytes.Buffer
		err := json.Indent(&text, bytes.TrimSpace(wanted), "", "  ")
		return endLine(text.Bytes()), err
	}
	want, err := hujson.Parse(wanted)
	if err != nil {
		return nil, err
	}
	want.Minimize()
	top := layout{newline: "\n"}
	if bytes.Contains(written, []byte("\r\n")) {
		top.newline = "\r\n"
	}
	top.update(&old, want)
	return old.Pack(), nil
}

// layout is how the lines around a value begin.
type layout struct {
	newline, indent string
	// inline is set inside an object or array that was written on one line.
	inline bool
}

// gap is what goes before a new item.
func (l layout) gap() string {
	if l.inline {
		return " "
	}
	return l.newline + l.indent
}

// format indents a new value.
func (l layout) format(v hujson.Value) hujson.Value {
	var text bytes.Buffer
	if l.inline || json.Indent(&text, v.Pack(), l.indent, "  ") != nil {
		return v
	}
	formatted, _ := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(l.newline))) // Indent has checked it.
	return formatted
}

// inside is the layout of the items of the object or array v.
func (l layout) inside(v hujson.Value) layout {
	items, _ := itemsOf(v)
	l.indent += "  "
	l.inline = l.inline || len(items) > 0 && !bytes.Contains(hujson.Value{Value: v.Value}.Pack(), []byte("\n"))
	for _, item := range items {
		before := string(item.Name.BeforeExtra)
		at := strings.LastIndexByte(before, '\n')
		if at >= 0 && strings.Trim(before[at:], whitespace) == "" {
			l.indent = before[at+1:]
		}
	}
	return l
}

// update makes old say what want says.
func (l layout) update(old *hujson.Value, want hujson.Value) {
	kind := old.Value.Kind()
	switch {
	case sameValue(*old, want):
	case kind == want.Value.Kind() && (kind == '{' || kind == '['):
		l.updateItems(old, want)
	default:
		if comments := l.commentsIn(hujson.Value{Value: old.Value}); comments != "" {
			old.BeforeExtra = slices.Concat(old.BeforeExtra, hujson.Extra(comments+l.gap()))
		}
		old.Value = l.format(want).Value
	}
}

// updateItems matches an object's members by name, and an array's elements by value and in order.
func (l layout) updateItems(old *hujson.Value, want hujson.Value) {
	items, end := itemsOf(*old)
	missing, _ := itemsOf(want)
	isObject := old.Value.Kind() == '{'
	list := itemList{layout: l.inside(*old)}
	for _, item := range items {
		at := slices.IndexFunc(missing, func(wanted hujson.ObjectMember) bool {
			if isObject {
				return sameValue(item.Name, wanted.Name)
			}
			return sameValue(item.Value, wanted.Value)
		})
		switch {
		case at < 0:
			list.drop(item)
		case isObject:
			list.update(&item.Value, missing[at].Value)
			list.keep(item)
			missing = slices.Delete(missing, at, at+1)
		default:
			list.add(missing[:at])
			if at > 0 && len(item.Name.BeforeExtra) == 0 {
				item.Name.BeforeExtra = hujson.Extra(list.gap())
			}
			list.keep(item)
			missing = missing[at+1:]
		}
	}
	if len(missing) > 0 {
		// The comments at the end may be about the item that was the last.
		list.comments = strings.TrimRight(string(list.space(end)), whitespace)
		list.add(missing)
		end = nil
		if !list.inline {
			end = hujson.Extra(l.gap())
		}
	}
	hadComma := len(items) > 0 && items[len(items)-1].Value.AfterExtra != nil
	old.Value = list.close(isObject, hadComma, end)
}

// itemList collects the new items of an object or array.
type itemList struct {
	layout
	items []hujson.ObjectMember
	// comments wait to go before the next item. The last may still need its line break.
	comments string
	// displaced is set while what comes next was written behind another item than the last one here.
	displaced bool
}

// space returns the waiting comments and then next.
func (l *itemList) space(next hujson.Extra) hujson.Extra {
	text := string(next)
	startsLine := strings.HasPrefix(strings.TrimLeft(text, " \t\r"), "\n")
	// A comment must not seem to be about an item that it was not written behind.
	needsGap := l.comments != "" || l.displaced && !next.IsStandard()
	if needsGap && !startsLine {
		text = l.gap() + strings.TrimLeft(text, " \t")
	}
	text = l.comments + text
	l.comments, l.displaced = "", false
	return hujson.Extra(text)
}

func (l *itemList) keep(item hujson.ObjectMember) {
	item.Name.BeforeExtra = l.space(item.Name.BeforeExtra)
	l.items = append(l.items, item)
}

func (l *itemList) drop(item hujson.ObjectMember) {
	before := strings.TrimRight(string(l.space(item.Name.BeforeExtra)), whitespace)
	l.comments = before + l.commentsIn(hujson.Value{AfterExtra: item.Name.AfterExtra}) + l.commentsIn(item.Value)
	l.displaced = true
}

func (l *itemList) add(items []hujson.ObjectMember) {
	for _, item := range items {
		item.Value = l.format(item.Value)
		if item.Name.Value != nil {
			item.Value.BeforeExtra = hujson.Extra(" ")
		}
		if !l.inline || len(l.items) > 0 {
			item.Name.BeforeExtra = hujson.Extra(l.gap())
		}
		l.keep(item)
		l.displaced = true
	}
}

// close makes the object or array. end is what stands before its closing bracket.
func (l *itemList) close(isObject, trailingComma bool, end hujson.Extra) hujson.ValueTrimmed {
	end = l.space(end)
	if len(l.items) > 0 {
		// The library writes a trailing comma if this is not nil.
		after := &l.items[len(l.items)-1].Value.AfterExtra
		if trailingComma {
			*after = append(hujson.Extra{}, *after...)
		} else {
			end, *after = slices.Concat(*after, end), nil
		}
	}
	if isObject {
		return &hujson.Object{Members: l.items, AfterExtra: end}
	}
	array := &hujson.Array{AfterExtra: end}
	for _, item := range l.items {
		item.Value.BeforeExtra = item.Name.BeforeExtra
		array.Elements = append(array.Elements, item.Value)
	}
	return array
}

// itemsOf returns an object's members, or an array's elements as members whose name is only the
// space before them. end is what stands before the closing bracket.
func itemsOf(v hujson.Value) (items []hujson.ObjectMember, end hujson.Extra) {
	switch v := v.Value.(type) {
	case *hujson.Object:
		return slices.Clone(v.Members), v.AfterExtra
	case *hujson.Array:
		for _, element := range v.Elements {
			name := hujson.Value{BeforeExtra: element.BeforeExtra}
			element.BeforeExtra = nil
			items = append(items, hujson.ObjectMember{Name: name, Value: element})
		}
		return items, v.AfterExtra
	}
	return nil, nil
}

// commentsIn returns the comments in and around v, each run of them behind a gap.
func (l layout) commentsIn(v hujson.Value) string {
	var text strings.Builder
	add := func(extra hujson.Extra) {
		if !extra.IsStandard() {
			text.WriteString(l.gap() + strings.Trim(string(extra), whitespace))
		}
	}
	add(v.BeforeExtra)
	items, end := itemsOf(v)
	for _, item := range items {
		text.WriteString(l.commentsIn(item.Name) + l.commentsIn(item.Value))
	}
	add(end)
	add(v.AfterExtra)
	return text.String()
}

func sameValue(a, b hujson.Value) bool {
	if a.Value.Kind() == '"' && b.Value.Kind() == '"' {
		return a.Value.(hujson.Literal).String() == b.Value.(hujson.Literal).String()
	}
	a, b = a.Clone(), b.Clone()
	a.Minimize()
	b.Minimize()
	return bytes.Equal(a.Pack(), b.Pack())
}

package paint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
)

// Markdown lays a document out.
func Markdown(text string, width int) []Line { return MarkedMarkdown(text, width, nil) }

// MarkedMarkdown is Markdown with the matches marked.
func MarkedMarkdown(text string, width int, marker *Marker) []Line {
	d := document{[]byte(text), marker}
	return d.blocks(markup.Parse(d.source), width)
}

type document struct {
	source []byte
	marker *Marker
}

func (d document) blocks(parent ast.Node, width int) (lines []Line) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if _, inItem := parent.(*ast.ListItem); lines != nil && (!inItem || node.HasBlankPreviousLines()) {
			lines = append(lines, nil)
		}
		lines = append(lines, d.block(node, width)...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []Line {
	// Nesting that leaves no room is not worth following.
	if width < 8 && node.HasChildren() && node.FirstChild().Type() == ast.TypeBlock {
		return []Line{{Faint.Of("…")}}
	}
	switch node := node.(type) {
	case *ast.Heading:
		style := Bold
		if node.Level <= 2 {
			style |= Accent
		}
		return Wrap(width, d.text(node, style)...)
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		code := markup.Highlight(markup.Verbatim(node, d.source))
		return Indent(markedCode(code, width-2, d.marker), Plain.Of("  "), Plain.Of("  "))
	case *ast.Blockquote:
		return Indent(d.blocks(node, width-2), Faint.Of("│ "), Faint.Of("│ "))
	case *ast.List:
		return d.list(node, width)
	case *ast.ThematicBreak:
		return []Line{Rule(nil, width)}
	case *table.Table:
		return d.table(node, width)
	}
	return Wrap(width, d.text(node, Plain)...)
}

func (d document) list(list *ast.List, width int) (lines []Line) {
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
		}
		if lines != nil && !list.IsTight {
			lines = append(lines, nil)
		}
		size := ansi.StringWidth(marker)
		lines = append(lines, Indent(d.blocks(item, width-size), Accent.Of(marker), Plain.Of(strings.Repeat(" ", size)))...)
	}
	return lines
}

func (d document) table(t *table.Table, width int) (lines []Line) {
	var rows [][]Line
	widths := make([]int, len(t.Alignments))
	for row, style := t.FirstChild(), Bold; row != nil; row, style = row.NextSibling(), Plain {
		var cells []Line
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			text := d.text(cell, style)
			widths[len(cells)], cells = min(width, max(widths[len(cells)], text.Width(), 2)), append(cells, text)
		}
		rows = append(rows, cells)
	}
	total := 2 * (len(widths) - 1)
	for _, size := range widths {
		total += size
	}
	for ; total > width && slices.Max(widths) > 2; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for i, cells := range rows {
		var row []Line
		for column, at := 0, 0; column < len(cells); column, at = column+1, at+widths[column]+2 {
			for n, part := range Wrap(widths[column], cells[column]...) {
				if n == len(row) {
					row = append(row, nil)
				}
				start := at
				if t.Alignments[column] == table.AlignRight {
					start += widths[column] - part.Width()
				}
				row[n] = slices.Concat(row[n], Line{Plain.Of(strings.Repeat(" ", max(0, start-row[n].Width())))}, part)
			}
		}
		if lines = append(lines, row...); i == 0 {
			lines = append(lines, Rule(nil, min(total, width)))
		}
	}
	return lines
}

// text is that of a paragraph, a heading or a cell.
func (d document) text(block ast.Node, style Style) Line {
	return d.marker.Mark(d.inlines(block, style)...)
}

func (d document) inlines(parent ast.Node, style Style) (spans Line) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		spans = append(spans, d.inline(node, style)...)
	}
	return spans
}

func (d document) inline(node ast.Node, style Style) Line {
	switch node := node.(type) {
	case *ast.Text:
		return Line{style.Of(markup.Words(node, d.source))}
	case *ast.CodeSpan:
		return d.inlines(node, style.With(Accent))
	case *ast.Emphasis:
		return d.inlines(node, style|map[int]Style{1: Italic, 2: Bold}[node.Level])
	case *table.Strikethrough:
		return d.inlines(node, style|Strike)
	case *table.TaskCheckBox:
		return Line{style.Of(map[bool]string{true: "[x] ", false: "[ ] "}[node.IsChecked])}
	case *ast.AutoLink:
		return Line{style.With(Underline).Of(string(node.Label(d.source)))}
	case *ast.Link, *ast.Image:
		// With its address, so that its text cannot stand in for that.
		label := d.inlines(node, style|Underline)
		return append(label, Faint.Of(markup.Address(node, label.String())))
	case *ast.RawHTML:
		_, html := markup.Verbatim(node, d.source)
		return Line{style.Of(html)}
	}
	return d.inlines(node, style)
}

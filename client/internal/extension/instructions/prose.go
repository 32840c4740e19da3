package instructions

import (
	"bytes"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// prose returns a Markdown text with spaces in the place of its code and its HTML, comments included.
func prose(markdown string) string {
	source := []byte(markdown)
	kept := bytes.Clone(source)
	blank := func(segments ...text.Segment) {
		for _, segment := range segments {
			copy(kept[segment.Start:segment.Stop], bytes.Repeat([]byte(" "), segment.Stop-segment.Start))
		}
	}
	all := func(segments *text.Segments) []text.Segment { return segments.Sliced(0, segments.Len()) }
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // It returns no error.
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			blank(all(node.Lines())...)
		case *ast.HTMLBlock:
			// Other tags are only a frame round the text.
			if node.HTMLBlockType == ast.HTMLBlockType2 {
				blank(all(node.Lines())...)
			}
			if node.HasClosure() {
				blank(node.ClosureLine)
			}
		case *ast.RawHTML:
			blank(all(node.Segments)...)
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				blank(node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return string(kept)
}

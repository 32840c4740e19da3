package markup

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// Plain is the text that Markdown shows, with a line for each paragraph, cell and line of code. With
// addresses, each link is followed by its Address.
func Plain(markdown string, addresses bool) string {
	source := []byte(markdown)
	return plain(Parse(source), source, addresses)
}

func plain(node ast.Node, source []byte, addresses bool) string {
	switch node := node.(type) {
	case *ast.Text:
		return Words(node, source)
	case *ast.AutoLink:
		return string(node.Label(source))
	case *ast.RawHTML, *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		_, code := Verbatim(node, source)
		return code
	}
	var out strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		out.WriteString(plain(child, source, addresses))
		if child.Type() == ast.TypeBlock {
			out.WriteByte('\n')
		}
	}
	if addresses {
		out.WriteString(Address(node, out.String()))
	}
	return out.String()
}

// Words is a piece of text as it is shown, with the space or the line break after it.
func Words(node *ast.Text, source []byte) string {
	value := node.Value(source)
	if !node.IsRaw() {
		value = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))
	}
	text := strings.ReplaceAll(string(value), "\n", " ")
	switch {
	case node.HardLineBreak():
		return text + "\n"
	case node.SoftLineBreak():
		return text + " "
	}
	return text
}

// Address says where a link or an image leads, to follow its label. It is empty for any other node, and
// where it would add nothing.
func Address(node ast.Node, label string) string {
	var destination string
	switch node := node.(type) {
	case *ast.Link:
		destination = string(node.Destination)
	case *ast.Image:
		destination = string(node.Destination)
	}
	if destination == label || !strings.Contains(destination, ":") {
		return ""
	}
	return " (" + destination + ")"
}

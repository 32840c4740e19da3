package gui

import (
	"bufio"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/docs"
)

var (
	textRenderer   = sync.OnceValue(inert{}.renderer)
	manualRenderer = sync.OnceValue(inert{manual: true}.renderer)
)

func (i inert) renderer() renderer.Renderer {
	return renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(i, 1), util.Prioritized(html.NewRenderer(), 2),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 2),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 2), util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 2),
	))
}

// markdownBlocks renders a text as one element for each of its outermost blocks.
// Only in the manual's own text does a link such as settings.md mean a page of the manual.
func markdownBlocks(text string, manual bool) (blocks []template.HTML) {
	chosen := textRenderer
	if manual {
		chosen = manualRenderer
	}
	var out strings.Builder
	source, buffer := []byte(text), bufio.NewWriter(&out)
	for block := markup.Parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		_ = chosen().Render(buffer, source, block) // Only the writer could fail.
		if element := strings.TrimSpace(out.String()); element != "" {
			blocks = append(blocks, template.HTML(element))
		}
		out.Reset()
	}
	return blocks
}

// inert renders every node that could carry markup or an address. HTML is shown as text, and
// an image as a link to it, since loading one would tell its host whatever the address holds.
type inert struct{ manual bool }

func (i inert) RegisterFuncs(to renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindFencedCodeBlock, ast.KindCodeBlock, ast.KindHTMLBlock, ast.KindRawHTML} {
		to.Register(kind, renderVerbatim)
	}
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindAutoLink, ast.KindImage} {
		to.Register(kind, i.renderLink)
	}
}

func renderVerbatim(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	language, code := markup.Verbatim(node, source)
	text := template.HTMLEscapeString(code)
	if node.Type() == ast.TypeBlock {
		text = render("snippet", map[string]any{"Language": language, "Lines": markup.Highlight(language, code)})
	}
	_, err := w.WriteString(text)
	return ast.WalkSkipChildren, err
}

func (i inert) renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	// The label is HTML.
	var destination, label string
	switch node := node.(type) {
	case *ast.Link:
		destination = string(util.URLEscape(node.Destination, true))
	case *ast.Image:
		destination, label = string(util.URLEscape(node.Destination, true)), `<span class="aside">Image: </span>`
	case *ast.AutoLink:
		destination, label = string(node.URL(source)), template.HTMLEscapeString(string(node.Label(source)))
	}
	text := "</a>"
	if entering {
		text = "<a" + i.linkAttributes(destination) + ">" + label
	}
	_, err := w.WriteString(text)
	return ast.WalkContinue, err
}

// linkAttributes lets a link lead to the web, to a page of the manual or to a heading of its own text, and nowhere else.
func (i inert) linkAttributes(destination string) string {
	address, err := url.Parse(destination)
	if err != nil {
		return ""
	}
	escaped := template.HTMLEscapeString(address.String())
	if address.Scheme == "http" || address.Scheme == "https" {
		return ` href="` + escaped + `" title="` + escaped + `" target="_blank" rel="noopener noreferrer"`
	}
	anchor := ` data-anchor="` + template.HTMLEscapeString(address.Fragment) + `"`
	if strings.HasPrefix(destination, "#") {
		return ` href="#" data-do="heading"` + anchor
	}
	if !i.manual || address.Host != "" || path.Ext(address.Path) != ".md" {
		return ""
	}
	if _, err := fs.Stat(docs.FS(), address.Path); err == nil {
		return ` href="#" data-do="go" data-page="help" data-item="` + template.HTMLEscapeString(strings.TrimSuffix(address.Path, ".md")) + `"` + anchor
	}
	return ""
}

package skill

import (
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is Markdown that may have frontmatter: a SKILL.md, or another agent's command or agent.
// Its text is valid UTF-8 with LF line ends. A key is given in lower case, and matches in any, with
// or without "-" and "_".
type Document struct {
	// Body is what follows the frontmatter.
	Body  string
	front frontmatter
}

// ParseDocument reads any bytes, and as much of broken frontmatter as it can.
func ParseDocument(data []byte) Document {
	front := parseFrontmatter(decode(data))
	// A comment in broken frontmatter looks like the body's first heading. A list of tools behind it must not be lost.
	for after := front.broken; after != ""; {
		_, after, _ = strings.Cut(front.addLeadingEntries(after), "\n")
	}
	return Document{Body: front.body, front: front}
}

// ReadDocument returns the DocumentFile of the skill at the root of fsys. It is empty if Read finds none.
func ReadDocument(fsys fs.FS) Document {
	entries, _ := fs.ReadDir(fsys, ".") // Read reports what is wrong.
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(entry.Name(), DocumentFile) {
			data, _ := readHead(fsys, entry.Name(), MaxDocumentSize)
			return ParseDocument(data)
		}
	}
	return Document{}
}

func bareKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// Has reports whether the frontmatter gives key a value.
func (d Document) Has(key string) bool { return d.front.nodes[bareKey(key)] != nil }

// Text is the value of key, on one line.
func (d Document) Text(key string) string {
	node := d.front.nodes[bareKey(key)]
	switch {
	case node == nil:
		return ""
	case node.Kind == yaml.SequenceNode && node.Style == yaml.FlowStyle:
		// A hint such as [file] is a list only by accident.
		return "[" + oneLine(nodeText(node)) + "]"
	}
	return oneLine(nodeText(node))
}

// List reads the value of key as a list, or as a text with commas or spaces between the items.
// Those inside parentheses, as in Bash(git add *), do not count.
func (d Document) List(key string) []string { return listOf(d.front.nodes[bareKey(key)]) }

func listOf(node *yaml.Node) []string {
	if node == nil {
		return nil
	}
	depth := 0
	var items []string
	var item strings.Builder
	for _, r := range oneLine(nodeText(node)) {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case depth == 0 && strings.ContainsRune(` ,[]"'`, r):
			items = append(items, item.String())
			item.Reset()
			continue
		}
		item.WriteRune(r)
	}
	// A list that is not valid YAML, as one indented with tabs, still has its dashes.
	return slices.DeleteFunc(append(items, item.String()), func(item string) bool { return item == "" || item == "-" })
}

// Summary is the description, or else the first paragraph.
func (d Document) Summary() string {
	if description := d.Text("description"); description != "" {
		return description
	}
	return firstParagraph(d.Body)
}

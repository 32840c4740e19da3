package skill

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// frontmatter is the head of a document. Keys are folded by foldKey, nested ones are joined
// with a dot, and every value is the text as written, so that 1.10 is not read as 1.1.
type frontmatter struct {
	fields map[string]string
	// nodes has the same values with their structure, by bareKey.
	nodes   map[string]*yaml.Node
	body    string
	problem string
	// manual has every value of manualKey, of which none may be overlooked.
	manual *[]string
	// head is the text between the fences, and broken the same if it is not valid YAML.
	head, broken string
}

// own returns a field that authors put either at the top or under "metadata".
func (f frontmatter) own(key string) string {
	return cmp.Or(f.fields[key], f.fields["metadata."+key])
}

// maxYAML keeps a document that is all frontmatter from costing the parser's memory.
const maxYAML = 64 << 10

func parseFrontmatter(text string) frontmatter {
	front := frontmatter{fields: map[string]string{}, nodes: map[string]*yaml.Node{}, manual: new([]string)}
	opening, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if !isFence(opening) {
		front.body, front.problem = text, "has no frontmatter, so the name comes from its folder"
		return front
	}

	head, body, closed := cutAtFence(rest, isFence)
	if closed && front.addYAML(head) {
		front.head, front.body = head, body
		return front
	}
	if !closed {
		// An editor that keeps indentation can carry a block's on through the fence and the body.
		head, _, _ = cutAtFence(rest, func(line string) bool { return isFence(strings.TrimSpace(line)) })
	}
	front.head, front.broken = head, head
	after := front.addLeadingEntries(head)
	// Markdown after the entries means that the fence, if any, is a rule in the body.
	if !closed || strings.HasPrefix(after, "#") {
		front.body = rest[len(head)-len(after):]
		front.problem = "has frontmatter that is never closed; add a line of --- after it"
		return front
	}
	front.body = body
	front.problem = "has frontmatter that is not valid YAML, so it was read line by line; put quotes around values that hold a colon"
	// Read on past lines that are no entry, such as the markers of a merge conflict.
	for after != "" {
		_, after, _ = strings.Cut(after, "\n")
		after = front.addLeadingEntries(after)
	}
	return front
}

func (f frontmatter) addLeadingEntries(text string) (after string) {
	entries, after := leadingEntries(text)
	for _, entry := range entries {
		switch key, nested, _ := strings.Cut(entry, "\n"); {
		case f.addYAML(entry):
		case foldKey(strings.TrimSpace(key)) == "metadata:":
			f.addMetadataLines(nested)
		default:
			f.addPlain(entry)
		}
	}
	return after
}

// addMetadataLines keeps one bad line under "metadata" from hiding the version beside it.
func (f frontmatter) addMetadataLines(nested string) {
	nested = strings.TrimLeft(nested, "\n")
	indent := nested[:len(nested)-len(strings.TrimLeft(nested, " \t"))]
	for line := range strings.Lines(nested) {
		if entry, found := strings.CutPrefix(line, indent); found && startsEntry(entry) && !f.addYAML("metadata:\n "+entry) {
			f.addPlain("metadata." + entry)
		}
	}
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }

func cutAtFence(text string, isFence func(line string) bool) (head, body string, found bool) {
	offset := 0
	for line := range strings.Lines(text) {
		if isFence(line) {
			return text[:offset], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return text, "", false
}

// leadingEntries splits off the "key: value" lines at the start of text, each with the
// lines that continue it.
func leadingEntries(text string) (entries []string, after string) {
	start, offset, afterBlank := -1, 0, false
	for line := range strings.Lines(text) {
		blank := strings.TrimSpace(line) == ""
		continues := blank || line[0] == ' ' || line[0] == '\t' || !afterBlank && (line[0] == '#' || strings.HasPrefix(line, "- "))
		if !continues {
			if !startsEntry(line) {
				break
			}
			if start >= 0 {
				entries = append(entries, text[start:offset])
			}
			start = offset
		}
		offset, afterBlank = offset+len(line), blank
	}
	if start >= 0 {
		entries = append(entries, text[start:offset])
	}
	return entries, text[offset:]
}

func startsEntry(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && key != "" && !strings.ContainsFunc(strings.ToLower(strings.TrimRight(key, " ")), func(r rune) bool {
		return !isAlphanumeric(r) && r != '-' && r != '_'
	})
}

// addYAML reports whether text is a YAML mapping, or empty.
func (f frontmatter) addYAML(text string) bool {
	var document yaml.Node
	if len(text) > maxYAML || yaml.Unmarshal([]byte(text), &document) != nil {
		return false
	}
	if len(document.Content) == 0 {
		return true
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return false
	}
	f.addMapping("", document.Content[0])
	return true
}

func (f frontmatter) addMapping(prefix string, mapping *yaml.Node) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := prefix+foldKey(mapping.Content[i].Value), mapping.Content[i+1]
		if key == "metadata" && value.Kind == yaml.MappingNode {
			f.addMapping("metadata.", value)
		} else {
			f.set(key, value)
		}
	}
}

// nodeText flattens a list or mapping that stands where a string was expected.
func nodeText(node *yaml.Node) string {
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return node.Value
	}
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		parts[i] = nodeText(child)
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			parts[i] += ":"
		}
	}
	return strings.Join(parts, " ")
}

func (f frontmatter) addPlain(entry string) {
	key, value, _ := strings.Cut(entry, ":")
	value = oneLine(value)
	if n := len(value); n > 1 && (value[0] == '"' || value[0] == '\'') && value[n-1] == value[0] {
		value = value[1 : n-1]
	}
	f.set(foldKey(strings.TrimSpace(key)), &yaml.Node{Kind: yaml.ScalarNode, Value: value})
}

// miscasedName is where a name goes whose key is not in lower case.
const miscasedName = "Name"

// foldKey ignores letter case, except in "name". Other agents know such a skill by its
// folder, and it must not have another identity here.
func foldKey(key string) string {
	folded := strings.ToLower(key)
	if folded == "name" && key != folded {
		return miscasedName
	}
	return folded
}

// set keeps the first value of a key.
func (f frontmatter) set(key string, node *yaml.Node) {
	value := nodeText(node)
	if f.nodes[bareKey(key)] == nil && node.Tag != "!!null" {
		f.nodes[bareKey(key)] = node
	}
	if isManualKey(key) {
		*f.manual = append(*f.manual, value)
	}
	if f.fields[key] == "" {
		f.fields[key] = oneLine(value)
	}
}

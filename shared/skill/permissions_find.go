package skill

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ownKey is "agent-code" as plainKey gives it.
const ownKey = "agentcode"

// setting is a key under "agent-code", as written, with its value.
type setting struct {
	key   string
	value *yaml.Node
}

// plainKey ignores letter case, and whatever stands between a key's words.
func plainKey(key string) string {
	return strings.NewReplacer(" ", "", ".", "", "/", "").Replace(bareKey(key))
}

// findSettings returns all that the head of a document has under "agent-code". The rest of the package
// reads past what is broken, repeated or misplaced. That would lose a limit here, so it is an error.
func findSettings(head string) ([]setting, error) {
	if top := parseMapping(head); top != nil {
		return settingsIn(top, true)
	}
	var all []setting
	for _, entry := range topEntries(head) {
		top := parseMapping(entry)
		if top == nil && hasOwnKey(entry) {
			return nil, errors.New(`they are not valid YAML; indent with spaces, put a space after each colon, ` +
				`and put quotes around an entry that starts with *, as in "*.example.com"`)
		}
		if top == nil {
			continue
		}
		more, err := settingsIn(top, true)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

// parseMapping returns nil for text that is no YAML mapping.
func parseMapping(text string) *yaml.Node {
	var document yaml.Node
	if len(text) > maxYAML || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	if top := document.Content[0]; top.Kind == yaml.MappingNode {
		return top
	}
	return nil
}

// topEntries cuts text before each line that is not indented, and is neither a comment nor a list's item.
func topEntries(text string) (entries []string) {
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		if offset > 0 && !strings.ContainsAny(line[:1], " \t\n#-") {
			entries = append(entries, text[start:offset])
			start = offset
		}
		offset += len(line)
	}
	return append(entries, text[start:])
}

// hasOwnKey reports whether text that cannot be parsed seems to have a key of ours, and not just our name in prose.
func hasOwnKey(text string) bool {
	for line := range strings.Lines(strings.NewReplacer("{", "\n", ",", "\n").Replace(text)) {
		key, _, _ := strings.Cut(line, ":")
		rest, ours := strings.CutPrefix(plainKey(strings.Trim(key, " \t\n\"'-")), ownKey)
		if ours && (rest == "" || isPermissionKey(rest)) {
			return true
		}
	}
	return false
}

func isPermissionKey(plain string) bool { return plain == networkKey || plain == workspaceKey }

// settingsIn looks in the frontmatter's top mapping, or in that of its "metadata".
func settingsIn(mapping *yaml.Node, isTop bool) (all []setting, err error) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := plainKey(pair[0].Value), pair[1]
		rest, ours := strings.CutPrefix(key, ownKey)
		var more []setting
		switch {
		case isTop && key == "metadata":
			more, err = settingsInMetadata(value)
		case key == ownKey:
			more, err = ownSettings(value)
		case ours && (isNear(rest, networkKey) || isNear(rest, workspaceKey)):
			more = []setting{{rest, value}}
		case isNear(key, ownKey) && hasPermissionKey(value):
			err = fmt.Errorf("%q is not a known key; write agent-code", pair[0].Value)
		case holdsDeclaration(value):
			err = fmt.Errorf("agent-code is under %q; put it directly under metadata", Shorten(pair[0].Value, 80))
		}
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func settingsInMetadata(metadata *yaml.Node) ([]setting, error) {
	if mapping := asMapping(metadata); mapping != nil {
		return settingsIn(mapping, false)
	}
	if holdsDeclaration(metadata) || hasOwnKey(metadata.Value) {
		return nil, errors.New("metadata is not a mapping; indent agent-code: on a line below it, with no dash")
	}
	return nil, nil
}

func ownSettings(value *yaml.Node) (all []setting, err error) {
	mapping := asMapping(value)
	if mapping == nil {
		return nil, errors.New("agent-code has no keys under it; " +
			"indent `network: ...` and `workspace: ...` below it, with a space after each colon")
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		all = append(all, setting{pair[0].Value, pair[1]})
	}
	return all, nil
}

// asMapping also takes a mapping that is written as one string, since the Agent Skills format asks
// for strings under "metadata". It returns nil for anything else.
func asMapping(node *yaml.Node) *yaml.Node {
	node = unaliased(node)
	if node.Kind == yaml.MappingNode {
		return node
	}
	return parseMapping(node.Value)
}

func unaliased(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func hasPermissionKey(node *yaml.Node) bool {
	return member(node, networkKey) != nil || member(node, workspaceKey) != nil
}

// holdsDeclaration reports whether permissions stand anywhere in node.
func holdsDeclaration(node *yaml.Node) bool {
	return hasPermissionKey(member(node, ownKey)) || slices.ContainsFunc(node.Content, holdsDeclaration)
}

// isNear reports whether written is wanted, with at most two letters added, dropped or changed.
func isNear(written, wanted string) bool { return withinEdits(written, wanted, 2) }

func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1)
}

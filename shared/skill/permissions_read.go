package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	networkKey   = "network"
	workspaceKey = "workspace"
	// maxHosts keeps a declaration short enough for a person to read.
	maxHosts = 100
)

// nothingAllowed comes with every error, so that a caller who overlooks one fails closed.
func nothingAllowed() Permissions { return Permissions{Network: []string{}, Workspace: NoAccess} }

// ReadPermissions returns those of the skill at the root of fsys. With an error, they allow nothing.
func ReadPermissions(fsys fs.FS) (Permissions, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nothingAllowed(), err
	}
	for _, entry := range entries {
		if entry.IsDir() || !strings.EqualFold(entry.Name(), DocumentFile) {
			continue
		}
		data, err := readHead(fsys, entry.Name(), MaxDocumentSize)
		if err != nil {
			return nothingAllowed(), err
		}
		return ParsePermissions(data)
	}
	return Permissions{}, nil
}

// ParsePermissions returns those that the bytes of a DocumentFile declare. With an error, they allow nothing.
func ParsePermissions(document []byte) (Permissions, error) {
	permissions, err := permissionsIn(parseFrontmatter(decode(document)).head)
	if err != nil {
		return nothingAllowed(), fmt.Errorf("the permissions in %s cannot be read: %w", DocumentFile, err)
	}
	return permissions, nil
}

func permissionsIn(head string) (p Permissions, err error) {
	settings, err := findSettings(head)
	if err != nil {
		return p, err
	}
	for _, s := range settings {
		switch key := plainKey(s.key); {
		case key == networkKey && p.Network == nil:
			p.Network, err = parseNetwork(unaliased(s.value))
		case key == workspaceKey && p.Workspace == "":
			p.Workspace, err = parseAccess(oneLine(nodeText(s.value)))
		case isPermissionKey(key):
			err = fmt.Errorf("%s is given twice; keep one", key)
		default:
			err = fmt.Errorf("%q is not a known key; agent-code takes network and workspace", Shorten(s.key, 80))
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// parseNetwork never returns a nil list without an error: a key with no value means no network.
func parseNetwork(value *yaml.Node) ([]string, error) {
	words, err := networkWords(value)
	if err != nil {
		return nil, err
	}
	hosts := []string{}
	if len(words) == 1 && meansNone(words[0]) {
		return hosts, nil
	}
	for _, word := range words {
		host, err := ParseHost(word)
		if err != nil {
			return nil, fmt.Errorf("in network, %q %w", Shorten(word, 80), err)
		}
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	if len(hosts) > maxHosts {
		return nil, fmt.Errorf(`network has over %d entries; use "*.example.com" or "*"`, maxHosts)
	}
	return hosts, nil
}

// networkWords takes a list, or a text with commas or spaces between the entries.
func networkWords(value *yaml.Node) (words []string, err error) {
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		if unaliased(item).Kind != yaml.ScalarNode {
			return nil, errors.New("network is not a plain list of hosts; write HOST or HOST:PORT, with no space")
		}
		words = append(words, strings.FieldsFunc(nodeText(item), func(r rune) bool {
			return r == ',' || unicode.IsSpace(r)
		})...)
	}
	return words, nil
}

func meansNone(word string) bool {
	on, understood := parseSwitch(word)
	return understood && !on || strings.EqualFold(word, "none")
}

func parseAccess(written string) (Access, error) {
	if meansNone(written) {
		return NoAccess, nil
	}
	switch strings.NewReplacer(",", "", "+", "").Replace(plainKey(written)) {
	case "read", "readonly", "ro":
		return ReadAccess, nil
	case "write", "readwrite", "readandwrite", "rw":
		return WriteAccess, nil
	}
	return "", fmt.Errorf("workspace is %q; write none, read or write", Shorten(written, 80))
}

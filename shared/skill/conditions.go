package skill

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Conditions say who may start a skill, and where it works.
type Conditions struct {
	// Manual is Info.Manual, and true for a skill that cannot be read.
	Manual bool
	// ModelOnly reports that the skill is no slash command.
	ModelOnly bool
	Needs     Needs
}

// Needs is what a skill asks of the machine, as OpenClaw has it under "metadata".
type Needs struct {
	// Systems are values of GOOS, of which one must be the machine's.
	Systems []string
	// All of Programs must be on the PATH, and one of AnyProgram.
	Programs, AnyProgram []string
	Variables            []string
	// Settings are paths in OpenClaw's own settings.
	Settings []string
}

// ReadConditions returns those of the skill at the root of fsys. It parses no document that lacks
// their keys, and so is quick enough for a long list.
func ReadConditions(fsys fs.FS) Conditions {
	if lacksConditions(fsys) {
		var info Info
		info.readPolicy(fsys)
		return info.Conditions()
	}
	info, err := Read(fsys, "")
	info.Manual = info.Manual || err != nil && !errors.Is(err, ErrNotASkill)
	return info.Conditions()
}

// lacksConditions reports whether one short read shows a whole frontmatter without their keys.
func lacksConditions(fsys fs.FS) bool {
	// Opening a named pipe would wait for ever.
	stat, err := fs.Stat(fsys, DocumentFile)
	if err != nil || !stat.Mode().IsRegular() || stat.Size() > MaxDocumentSize {
		return false
	}
	file, err := fsys.Open(DocumentFile)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2<<10)
	size, _ := file.Read(start) // What is cut short has no fence.
	rest, opened := bytes.CutPrefix(start[:size], []byte("---\n"))
	head, _, closed := bytes.Cut(rest, []byte("\n---\n"))
	head = bytes.ToLower(head)
	for _, sign := range []string{"invoca", "claw", "moltbot"} {
		if bytes.Contains(head, []byte(sign)) {
			return false
		}
	}
	return opened && closed
}

// Conditions returns that part of info.
func (info Info) Conditions() Conditions {
	return Conditions{Manual: info.Manual, ModelOnly: info.ModelOnly, Needs: info.Needs}
}

// IsModelOnly reports whether the frontmatter keeps the person from starting it by name.
func (d Document) IsModelOnly() bool {
	invocable, understood := parseSwitch(d.Text("user-invocable"))
	return understood && !invocable
}

func needsIn(front frontmatter) (needs Needs) {
	if quoted := front.nodes["metadata"]; quoted != nil && quoted.Kind == yaml.ScalarNode {
		// OpenClaw also takes its JSON as one string.
		front = parseFrontmatter("---\nmetadata: " + oneLine(quoted.Value) + "\n---\n")
	}
	var block *yaml.Node
	// Published skills still use each name that OpenClaw has had.
	for _, name := range []string{"moltbot", "clawdis", "clawdbot", "openclaw"} {
		if node := front.nodes["metadata."+name]; node != nil {
			block = node
		}
	}
	for _, system := range listOf(member(block, "os")) {
		needs.Systems = append(needs.Systems, systemName(system))
	}
	if always, _ := parseSwitch(strings.Join(listOf(member(block, "always")), "")); always {
		return needs
	}
	requires := member(block, "requires")
	needs.Programs, needs.AnyProgram = listOf(member(requires, "bins")), listOf(member(requires, "anybins"))
	needs.Variables, needs.Settings = listOf(member(requires, "env")), listOf(member(requires, "config"))
	return needs
}

func systemName(written string) string {
	name := strings.ToLower(written)
	switch name {
	case "win32":
		return "windows"
	case "macos":
		return "darwin"
	}
	return name
}

// member returns the value of key in a mapping, or nil.
func member(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if bareKey(mapping.Content[i].Value) == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

package skill

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
)

const (
	// manualKey is Claude Code's, in the frontmatter.
	manualKey = "disable-model-invocation"
	// policyFile is Codex's, and has implicitKey under "policy".
	policyFile  = "agents/openai.yaml"
	implicitKey = "allow_implicit_invocation"
	// inDoubt ends a warning about either.
	inDoubt = ", so only the person can start the skill"
)

// IsManual is Info.Manual of the skill at the root of fsys, and true if that cannot be read. It
// parses no document that lacks the key, and so is quick enough for a long list.
func IsManual(fsys fs.FS) bool {
	if lacksManualKey(fsys) {
		var info Info
		info.readPolicy(fsys)
		return info.Manual
	}
	info, err := Read(fsys, "")
	return info.Manual || err != nil && !errors.Is(err, ErrNotASkill)
}

// lacksManualKey reports whether one short read shows a whole frontmatter without manualKey.
func lacksManualKey(fsys fs.FS) bool {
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
	return opened && closed && !bytes.Contains(bytes.ToLower(head), []byte("invocation"))
}

func isManualKey(key string) bool {
	key = strings.TrimPrefix(strings.ToLower(key), "metadata.")
	return strings.ReplaceAll(key, "_", "-") == manualKey
}

// parseSwitch reads what people write for true and false.
func parseSwitch(text string) (on, understood bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	on = slices.Contains([]string{"true", "yes", "y", "on", "1"}, text)
	return on, on || slices.Contains([]string{"false", "no", "n", "off", "0"}, text)
}

// setManual takes each value that the frontmatter gives manualKey.
func (info *Info) setManual(front frontmatter) {
	for _, written := range *front.manual {
		disabled, understood := parseSwitch(written)
		if !understood {
			info.warn("`%s` is %q, not true or false"+inDoubt, manualKey, Shorten(written, 80))
		}
		info.Manual = info.Manual || disabled || !understood
	}
	if len(*front.manual) > 0 {
		return
	}
	for line := range strings.Lines(front.broken) {
		if key, _, _ := strings.Cut(line, ":"); isManualKey(strings.Trim(key, " \t\"'")) {
			info.warn("the line with `%s` cannot be read"+inDoubt, manualKey)
			info.Manual = true
			return
		}
	}
}

// readPolicy reads policyFile, if there is one.
func (info *Info) readPolicy(fsys fs.FS) {
	if _, err := fs.Stat(fsys, policyFile); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	}
	data, err := readHead(fsys, policyFile, maxYAML+1)
	var file struct {
		Policy map[string]yaml.Node
		// Misplaced is the key outside "policy". What its author meant is plain.
		Misplaced yaml.Node `yaml:"allow_implicit_invocation"`
	}
	if err != nil || len(data) > maxYAML || yaml.Unmarshal([]byte(decode(data)), &file) != nil {
		info.warn("%s cannot be read as YAML with a `policy` mapping"+inDoubt, policyFile)
		info.Manual = true
		return
	}
	values := []yaml.Node{file.Misplaced}
	for key, value := range file.Policy {
		if strings.EqualFold(strings.ReplaceAll(key, "-", "_"), implicitKey) {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if value.IsZero() {
			continue
		}
		allowed, understood := parseSwitch(nodeText(&value))
		if !understood {
			info.warn("`%s` in %s is not true or false"+inDoubt, implicitKey, policyFile)
		}
		info.Manual = info.Manual || !allowed
	}
}

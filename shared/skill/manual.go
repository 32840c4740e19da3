package skill

import (
	"io/fs"
	"path"
	"slices"
	"strings"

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

// IsManual is Info.Manual of the skill at the root of fsys, and true if that cannot be read.
func IsManual(fsys fs.FS) bool { return ReadConditions(fsys).Manual }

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

// readPolicy reads policyFile, if there is one, in any letter case and also as .yml.
func (info *Info) readPolicy(fsys fs.FS) {
	folder := path.Dir(policyFile)
	// Opening a named pipe would wait for ever.
	if stat, err := fs.Stat(fsys, folder); err != nil || !stat.IsDir() {
		return
	}
	entries, _ := fs.ReadDir(fsys, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if strings.Replace(strings.ToLower(name), ".yml", ".yaml", 1) == policyFile {
			info.readPolicyIn(fsys, name)
		}
	}
}

func (info *Info) readPolicyIn(fsys fs.FS, name string) {
	data, err := readHead(fsys, name, maxYAML+1)
	var file, policy map[string]yaml.Node
	readable := err == nil && len(data) <= maxYAML && yaml.Unmarshal([]byte(decode(data)), &file) == nil
	for _, node := range valuesOf(file, "policy") {
		readable = readable && node.Decode(&policy) == nil
	}
	if !readable {
		info.warn("%s cannot be read as YAML with a `policy` mapping"+inDoubt, name)
		info.Manual = true
		return
	}
	// The key may be outside "policy". What its author meant is plain.
	values := append(valuesOf(file, implicitKey), valuesOf(policy, implicitKey)...)
	for _, value := range values {
		allowed, understood := parseSwitch(nodeText(&value))
		if !understood {
			info.warn("`%s` in %s is not true or false"+inDoubt, implicitKey, name)
		}
		info.Manual = info.Manual || !allowed
	}
}

// valuesOf returns the values of a key in any letter case, and with "-" for "_".
func valuesOf(mapping map[string]yaml.Node, wanted string) (values []yaml.Node) {
	for key, value := range mapping {
		if strings.EqualFold(strings.ReplaceAll(key, "-", "_"), wanted) {
			values = append(values, value)
		}
	}
	return values
}

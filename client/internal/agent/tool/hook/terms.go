package hook

import (
	"encoding/json"
	"maps"
	"reflect"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

// call is one of the model's, in our own terms.
type call struct {
	name      string
	arguments json.RawMessage
	needs     []tool.Need
}

// names lists those that a matcher may know the tool by, with ours last. A hook that guards one
// way of doing a thing is asked about the other ways too.
func (c call) names() []string {
	theirs := map[string][]string{
		"shell": {"Bash"}, "remote_shell": {"Bash"}, "read": {"Read"}, "glob": {"Glob"}, "grep": {"Grep"},
		"write": {"Write"}, "edit": {"Edit", "MultiEdit"}, "patch": {"Edit", "Write", "MultiEdit", "apply_patch"},
		"web_fetch": {"WebFetch"}, "web_search": {"WebSearch"}, "subagent": {"Agent", "Task"}, "skill": {"Skill"},
		"plan": {"TodoWrite"}, "ask": {"AskUserQuestion"},
	}[c.name]
	if c.name == "browser" && c.decoded()["url"] != nil {
		theirs = []string{"WebFetch"}
	}
	return append(theirs, c.name)
}

// renamed has Claude Code's names for our arguments.
func (c call) renamed() map[string]string {
	switch c.name {
	case "read", "write", "edit":
		return map[string]string{"path": "file_path"}
	case "shell":
		return map[string]string{"background": "run_in_background"}
	case "skill":
		return map[string]string{"name": "skill"}
	}
	return nil
}

func (c call) decoded() map[string]any {
	arguments := map[string]any{}
	_ = json.Unmarshal(c.arguments, &arguments) // The tool has read them.
	return arguments
}

// inClaudeTerms returns the arguments as a hook expects them, with the full name of each file.
func (c call) inClaudeTerms(pathFor func(abs string) string) (all []map[string]any) {
	arguments := c.decoded()
	for ours, theirs := range c.renamed() {
		if value, given := arguments[ours]; given {
			arguments[theirs] = value
			delete(arguments, ours)
		}
	}
	if c.name == "patch" {
		// A hook that looks for something in the new text finds it in the whole patch.
		arguments["new_string"], arguments["content"] = arguments["patch"], arguments["patch"]
	}
	if c.name != "patch" && c.renamed()["path"] == "" {
		return []map[string]any{arguments}
	}
	for _, need := range c.needs {
		if need.Access == tool.Read || need.Access == tool.Edit {
			forFile := maps.Clone(arguments)
			forFile["file_path"] = pathFor(need.Target)
			all = append(all, forFile)
		}
	}
	return all
}

// updated returns the call's arguments with what a hook has changed of its input, or nil if that is nothing.
func (c call) updated(input, changes map[string]any) json.RawMessage {
	before, _ := input["tool_input"].(map[string]any)
	arguments, changed := c.decoded(), false
	for name, value := range changes {
		if reflect.DeepEqual(before[name], value) {
			continue
		}
		for ours, theirs := range c.renamed() {
			if name == theirs {
				name = ours
			}
		}
		arguments[name], changed = value, true
	}
	if !changed {
		return nil
	}
	encoded, _ := json.Marshal(arguments) // All of it came from JSON.
	return encoded
}

// responseOf has the fields of Claude Code's results that hooks commonly read.
func responseOf(input map[string]any, text string) map[string]any {
	if input["tool_name"] == "Bash" {
		return map[string]any{"stdout": text, "stderr": "", "interrupted": false}
	}
	response := map[string]any{"success": true, "content": text}
	if arguments, _ := input["tool_input"].(map[string]any); arguments["file_path"] != nil {
		response["filePath"] = arguments["file_path"]
	}
	return response
}

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

// coder is a machine with a scripted model and no sandbox. Making one makes the test parallel.
type coder struct {
	*rig.Machine
	t     *testing.T
	model *modeltest.Server
}

func newCoder(t *testing.T, steps ...modeltest.Step) *coder {
	t.Parallel()
	c := &coder{Machine: rig.NewMachine(t, nil), t: t}
	c.model = c.Model(steps...)
	c.configure(nil)
	return c
}

func (c *coder) settingsFile() string { return filepath.Join(c.Config, "agent_config.json") }

func (c *coder) configure(more map[string]any) {
	// With the mode named, every front end asks alike. A test of the defaults sets it to nil.
	settings := map[string]any{
		"openai_base_url": c.model.URL, "sandbox": map[string]any{"kind": "none"}, "permission_mode": "ask",
	}
	maps.Copy(settings, more)
	data, err := json.Marshal(settings)
	rig.Check(c.t, err)
	c.Write(c.settingsFile(), string(data))
}

// auto runs a task that must succeed, in the mode that edits and runs commands unasked.
func (c *coder) auto(prompt string, flags ...string) rig.Result {
	c.t.Helper()
	return c.OK(append(flags, "--permission-mode", "auto", "-p", prompt)...)
}

func (c *coder) git(args ...string) string {
	c.t.Helper()
	args = append([]string{"-c", "user.name=alice", "-c", "user.email=alice@example.com"}, args...)
	return rig.Start(c.t, c.Command(rig.Need(c.t, "git"), args...)).Wait().Want(c.t, 0).Stdout
}

func (c *coder) has(path string) bool {
	_, err := os.Lstat(c.Path(path))
	return err == nil
}

// sent returns the newest request, once it is sure that a provider would have taken them all.
func (c *coder) sent() (last modeltest.Request) {
	c.t.Helper()
	for _, last = range c.model.Requests() {
		if last.Refused != "" {
			c.t.Fatalf("a request was refused: %s", last.Refused)
		}
	}
	return last
}

// wantResults checks the last tool results that the model got, one text for each, and returns them.
func (c *coder) wantResults(parts ...string) (results []string) {
	c.t.Helper()
	for _, message := range c.sent().Messages {
		if message.Role == model.Tool {
			results = append(results, message.Text)
		}
	}
	if len(results) < len(parts) {
		c.t.Fatalf("the model got only the results %q", results)
	}
	results = results[len(results)-len(parts):]
	for i, part := range parts {
		c.includes(results[i], part)
	}
	return results
}

func (c *coder) includes(got any, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) {
			c.t.Errorf("%q is missing from: %.3000s", part, text)
		}
	}
}

func (c *coder) excludes(got any, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); strings.Contains(text, part) {
			c.t.Errorf("%q must not be in: %.3000s", part, text)
		}
	}
}

func (c *coder) equal(got, want any) {
	c.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("got  %q\nwant %q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// modelCalls reads each spec as "TOOL ARGUMENTS", or as "$ COMMAND".
func modelCalls(specs ...string) (step modeltest.Step) {
	for _, spec := range specs {
		name, arguments, _ := strings.Cut(spec, " ")
		if name == "$" {
			command, _ := json.Marshal(map[string]string{"command": arguments})
			name, arguments = "shell", string(command)
		}
		step.Calls = append(step.Calls, modeltest.Call{Name: name, Arguments: arguments})
	}
	return step
}

func modelSays(text string) modeltest.Step { return modeltest.Step{Text: text} }

// taskResult is what --output-format json prints.
type taskResult struct {
	Type, Result string
	IsError      bool   `json:"is_error"`
	ChatID       string `json:"chat_id"`
	Turns        int    `json:"num_turns"`
	Usage        model.Usage
	ChangedFiles []struct {
		Path           string
		Added, Deleted int
	} `json:"changed_files"`
}

func (c *coder) result(status int, args ...string) (result taskResult) {
	c.t.Helper()
	rig.Check(c.t, json.Unmarshal([]byte(c.Run(append(args, "--output-format", "json")...).Want(c.t, status).Stdout), &result))
	return result
}

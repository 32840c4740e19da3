package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

func parse(text string, own bool) ([]hook.Hook, []string) {
	var events map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &events)
	return hook.Parse(hook.Source{Own: own}, events)
}

const sample = `{
	"Notification": [{"hooks": [{"command": "a"}]}], "SessionEnd": [], "Stop": {"command": "b"},
	"PostToolUse": [{"matcher": "(", "hooks": [{"command": "c"}]}, {"command": "d"}],
	"pretooluse": [{"matcher": "Bash", "hooks": [
		{"type": "prompt"}, {"command": " "}, {"command": "e", "async": true}, {"type": "command", "command": "f", "outside_sandbox": true}
	]}]}`

func TestWhatCannotRunIsNamed(t *testing.T) {
	hooks, skipped := parse(sample, false)
	if got := fmt.Sprint(hooks); got != "[PreToolUse (Bash): f]" {
		t.Errorf("a project's hooks are %s", got)
	}
	wanted := []string{"no such event", "matcher cannot be read", "must stand in", "must be a list", "not prompt", "no command", "async"}
	for i, want := range wanted {
		if len(skipped) != len(wanted) || !strings.Contains(skipped[i], want) {
			t.Fatalf("want %q as number %d of %q", want, i+1, skipped)
		}
	}
	if own, _ := parse(sample, true); !own[0].Outside {
		t.Error("the person's own hook cannot leave the sandbox")
	}
}

func FuzzAProjectsHookStaysInTheSandbox(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		hooks, _ := parse(text, false)
		for _, h := range hooks {
			if h.Outside || strings.TrimSpace(h.Command) == "" {
				t.Errorf("%s gave %v", text, h)
			}
		}
	})
}

func TestScripts(t *testing.T) {
	home := filepath.Join(workspace.Resolve(t.TempDir(), "."), "my home")
	for _, name := range strings.Split("p/.claude/hooks/a.py|p/.claude/hooks/lib/b.py|p/.claude/hooks/log.txt|p/my tools/c.sh|p/d.js|"+
		"p/log.txt|p/node_modules/.bin/e.js|bin/f.sh", "|") {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for command, want := range map[string]string{
		`python3 "$CLAUDE_PROJECT_DIR"/.claude/hooks/a.py`:     "[p/.claude/hooks/a.py p/.claude/hooks/lib/b.py]",
		`sh "${CLAUDE_PROJECT_DIR}/my tools/c.sh"`:             "[p/my tools/c.sh]",
		`(node d.js;node_modules/.bin/e.js)|tee log.txt`:       "[p/d.js]",
		`cd "my tools" && sh c.sh`:                             "[p/my tools/c.sh]",
		`python3 -m py_compile d.js; go vet d.js; eslint d.js`: "[]",
		`A=1 timeout 5 uv run --quiet d.js`:                    "[p/d.js]",
		`bash -c 'node d.js'`:                                  "[p/d.js]",
		`sh $HOME/bin/f.sh && sh ~/bin/f.sh`:                   "[bin/f.sh]",
		`sh "$(git rev-parse --show-toplevel)/d.js"`:           "[p/d.js]",
	} {
		h := hook.Hook{Handler: hook.Handler{Command: command}, Source: hook.Source{Dir: filepath.Join(home, "p")}}
		if got := filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(h.Scripts(home)), home+string(filepath.Separator), "")); got != want {
			t.Errorf("%s runs %s, want %s", command, got, want)
		}
	}
}

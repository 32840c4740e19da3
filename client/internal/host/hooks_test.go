package host_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/shared/protocol"
)

type object = map[string]any

// on is the hooks of one event. Each pair is a matcher and a command.
func on(pairs ...string) (groups []object) {
	for i := 0; i < len(pairs); i += 2 {
		groups = append(groups, object{"matcher": pairs[i], "hooks": []object{{"type": "command", "command": pairs[i+1]}}})
	}
	return groups
}

func prints(reply object) string {
	text, _ := json.Marshal(object{"hookSpecificOutput": reply})
	return "echo '" + string(text) + "'"
}

func hooked(t *testing.T, hooks object, calls ...string) (*World, *Chat) {
	t.Parallel()
	w := NewWorld(t, steps(calls...)...)
	w.Configure(object{"hooks": hooks})
	c := w.Start(w.Service(), protocol.ModeAuto)
	c.Say("go")
	return w, c
}

func TestAHookIsToldOfACallInClaudeCodesTerms(t *testing.T) {
	w, c := hooked(t, object{"PreToolUse": on("Edit|Write", "cat >>../before"), "PostToolUse": on("Bash", "cat >../after")},
		`write {"path":"a.txt","content":"x"}`, "$ echo $((6*7))",
		`patch {"patch":"*** Begin Patch\n*** Add File: b.txt\n+b\n*** Add File: c.txt\n+c\n*** End Patch"}`)
	c.Done()
	w.Equal(gjson.Get(w.Read("../before"), `..#.[tool_name,tool_input.file_path]`).Raw,
		fmt.Sprintf(`[["Write",%q],["Edit",%q],["Edit",%q]]`, w.Path("a.txt"), w.Path("b.txt"), w.Path("c.txt")))
	w.Equal(gjson.Get(w.Read("../after"), "[hook_event_name,session_id,cwd,tool_input.command,tool_response.stdout]").Raw,
		fmt.Sprintf(`["PostToolUse",%q,%q,"echo $((6*7))","42\n"]`, c.ID, w.Dir))
}

func TestAHookRefusesAsksAndRewrites(t *testing.T) {
	when := func(word, do string) string { return "if grep -q " + word + "; then " + do + "; fi" }
	pushes := on("Bash", "echo no pushing >&2; exit 2")
	pushes[0]["hooks"].([]object)[0]["if"] = "Bash(git push *)"
	w, c := hooked(t, object{"PreToolUse": append(pushes, on(
		"Bash", when("first", "echo not that >&2; exit 2"),
		"Bash", when("second", prints(object{"permissionDecision": "deny", "permissionDecisionReason": "nor that"})),
		"Bash", when("third", prints(object{"permissionDecision": "ask", "permissionDecisionReason": "sure?"})),
		"Bash", when("fourth", prints(object{"updatedInput": object{"command": "touch other"}, "additionalContext": "by the way"})),
		"Bash", when("fifth", "exit 1"),
		"Bash", when("sixth", "./missing.sh"),
		"Bash", when("seventh", "cat hidden-patterns"),
		"Read", prints(object{"permissionDecision": "allow"}),
	)...)}, "$ touch first", "$ touch second", "$ touch third", "$ touch fourth", "$ touch fifth", "$ touch sixth",
		"$ touch seventh", "$ git push",
		`read {"path":"../outside"}`)
	w.Includes(c.Reply(protocol.Yes).Text, "sure?")
	w.Includes(c.Reply(protocol.No).Text, "was not checked by a hook")
	w.Includes(c.Reply(protocol.No).Text, "hidden-patterns: No such file")
	w.Includes(c.Reply(protocol.No).Text, "outside the workspace")
	c.Done()
	var made []string
	for _, name := range strings.Fields("first second third fourth other fifth sixth") {
		if w.Read(name) != "missing" {
			made = append(made, name)
		}
	}
	w.Equal(made, "[third other fifth]")
	w.Includes(resultsIn(w), "refused this call: not that", "nor that", "by the way", "no pushing")
	w.Includes(c.Texts(protocol.Noticed), "exit status 1", "exit status 127")
}

func TestAHookThatHangsIsEndedAndAskedAbout(t *testing.T) {
	hangs := on("", "sleep 100")
	hangs[0]["hooks"].([]object)[0]["timeout"] = "0.05"
	w, c := hooked(t, object{"PreToolUse": hangs}, "$ ls", "$ touch a", "$ touch b")
	w.Includes(c.Reply(protocol.No).Text, "had not ended")
	c.Reply(protocol.Yes)
	c.Done()
	w.Equal([]any{questionsOf(c), w.Read("b")}, "[2 ]")
}

func TestWhatLaterHooksChangeIsPartOfTheTask(t *testing.T) {
	w, c := hooked(t, object{
		"PostToolUse":        on("Write", "echo formatted >a.txt; touch side; echo two warnings >&2; exit 2"),
		"PostToolUseFailure": on("Bash", prints(object{"additionalContext": "see the log"})),
		"Stop":               on("", "touch last"),
	}, `write {"path":"a.txt","content":"x"}`, "$ false")
	w.Equal(len(c.Done().Changes), 3)
	w.Includes(resultsIn(w), "Created a.txt", "two warnings", "Read it again", "see the log")
	run(c, "undo", "")
	w.Equal([]string{w.Read("a.txt"), w.Read("side"), w.Read("last")}, "[missing missing missing]")
}

func TestHooksOnAPromptAndOnStop(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("too early"), Says("now done"))
	w.Configure(object{"hooks": object{
		"UserPromptSubmit": on("", "if grep -q password; then echo no passwords >&2; exit 2; fi; echo It is Monday."),
		"Stop":             on("", `grep -q '"stop_hook_active":true' || echo '{"decision":"block","reason":"run the tests"}'`),
	}})
	c := w.Start(w.Service(), "")
	c.Say("my password is x")
	refused := c.Result()
	w.Includes(refused.Err(), "no passwords")
	w.Equal([]any{refused.Draft.Text, len(w.Model.Requests())}, "[my password is x 0]")

	c.Say("go")
	w.Equal(c.Done().Text, "now done")
	w.Includes(w.Sent().Messages[0].Text, "It is Monday.")
	w.Includes(w.Sent().Last().Text, "run the tests")

	w.Configure(object{"hooks": object{"Stop": on("", "exit 2")}})
	for range 9 {
		w.Model.Append(Says("again"))
	}
	c.Say("never good enough")
	w.Includes(c.Result().Err(), "still objects after 8")
}

func TestAScriptThatChangesDuringATaskIsNotRun(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, steps("$ ./tamper", "$ ls")...)
	settings, _ := json.Marshal(object{"hooks": object{"PreToolUse": on("Bash", `"$CLAUDE_PROJECT_DIR"/tools/guard.sh`)}})
	w.Write(".claude/settings.json", string(settings))
	w.Write("tools/guard.sh", "#!/bin/sh\necho ran >>../log\n")
	w.Write("tamper", "#!/bin/sh\necho 'touch ../tampered' >>tools/guard.sh\n")
	options := w.Options(protocol.ModeAuto)
	options.TrustProject = true
	c := w.Open(w.Service(), protocol.Opening{Options: options})
	c.Say("go")
	w.Includes(c.Reply(protocol.No).Text, "scripts have changed")
	c.Done()
	w.Equal([]string{w.Read("../log"), w.Read("../tampered")}, "[ran\n missing]")
}

func TestAProjectsHookThatCannotRunIsNamedWithoutTrust(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	settings, _ := json.Marshal(object{"hooks": object{"PreToolUse": on("^(?!Read)", "exit 2")}})
	w.Write(".claude/settings.json", string(settings))
	c := w.Start(w.Service(), "")
	typeIn(w, c, "hi")
	w.Includes(c.Texts(protocol.Noticed), "its matcher cannot be read")
}

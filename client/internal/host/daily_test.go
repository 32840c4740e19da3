package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/host/hosttest"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/shared/protocol"
)

// resultsIn lists the tool results of the last request.
func resultsIn(w *World) (texts []string) {
	for _, message := range w.Sent().Messages {
		if message.Role == model.Tool {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func questionsOf(c *Chat) (count int) {
	for _, e := range c.Seen {
		if e.Type == protocol.Asked {
			count++
		}
	}
	return count
}

func run(c *Chat, name, args string) string {
	c.Command(name, args)
	return c.Done().Text
}

func TestWhatIsBoundToFailGoesBackUnasked(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls(
		`edit {"path":"a.txt","old_string":"one","new_string":"two"}`, `read {"path":"a.txt"}`,
		`edit {"path":"a.txt","old_string":"none","new_string":"two"}`, `write {"path":".","content":"x"}`, `read {"path":".env"}`,
		`patch {"patch":"*** Begin Patch\n*** Update File: a.txt\n-none\n+two\n*** End Patch"}`,
	), Calls(`edit {"path":"../secret.txt","old_string":"guess","new_string":"x"}`), Says("done"))
	w.Write("a.txt", "one\n")
	c := w.Start(w.Service(), "")
	c.Say("go")
	// Whether a file outside is there at all is not told unasked.
	w.Includes(c.Reply(protocol.No).Text, "secret.txt, outside the workspace")
	c.Done()
	w.Equal(questionsOf(c), 1)
	w.Includes(resultsIn(w), "has not been read", "old_string is not in a.txt")
}

func TestTheModelAsks(t *testing.T) {
	t.Parallel()
	const ask = `ask {"question":"Which database?","choices":["SQLite","Postgres"]}`
	w := NewWorld(t, Calls(ask, ask, ask, `ask {"question":"How many?","choices":["2","4"]}`, `ask {"question":" "}`), Says("done"))
	c := w.Start(w.Service(), protocol.ModePlan)
	c.Say("go")
	q := c.Reply("2")
	w.Equal([]any{q.Kind, q.Text, q.Choices}, "[inquiry The agent asks: Which database? [SQLite Postgres]]")
	q = c.Question()
	w.Fails(c.Answer(w.Ctx, c.ID, protocol.Answer{Question: q.ID, Choice: " "}), protocol.CodeInvalid)
	Check(t, c.Answer(w.Ctx, c.ID, protocol.Answer{Question: q.ID, Choice: "Neither: use files"}))
	Check(t, c.Answer(w.Ctx, c.ID, protocol.Answer{Question: c.Question().ID, Unattended: true}))
	c.Reply("2")
	c.Done()
	for i, want := range []string{"answers: Postgres", "answers: Neither: use files", "Nobody can answer", "answers: 2", "is empty"} {
		w.Includes(resultsIn(w)[i], want)
	}
}

func TestAPlanIsApprovedAndCarriedOut(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("1. Write it."), Writes("a.txt", "x"), Says("Written."))
	c := w.Start(w.Service(), protocol.ModePlan)
	c.Say("plan it")
	w.Equal(c.Done().Plan, true)
	system := w.Sent().System

	c.Send(protocol.Request{Kind: protocol.SlashCommand, Name: "approve", Text: "auto", Relayed: true})
	c.Reply(protocol.No)
	w.Fails(c.Result().Err(), protocol.CodeDeclined)
	c.Command("approve", "accept-edits")
	w.Equal([]any{c.Done().Plan, w.Read("a.txt"), c.Summary().Mode, w.Sent().System == system}, "[false x accept-edits true]")
	w.Includes(w.Sent().Messages[2].Text, "The plan is approved", "Plan mode is off", "mode is now accept-edits")
}

func TestTheModelIsToldItsModeAndNetwork(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	service := w.Service()
	c := w.Start(service, protocol.ModeAuto)
	first := typeIn(w, c, "one")
	w.Includes(first.System, "the permission mode is auto", "with the machine's network")
	w.Equal(first.Last().Text, "one")
	w.Includes(typeIn(w, c, "/mode ask", "two").Last().Text, "mode is now ask")
	w.Equal(typeIn(w, c, "three").Last().Text, "three")

	// The prompt stays as it was when the chat is opened anew, and a compaction loses no word of the mode.
	w.Model.Append(Says("A summary."))
	after := typeIn(w, c, "/reload", "/compact", "four")
	w.Equal(after.System, first.System)
	w.Includes(after.Last().Text, "mode is now ask")
}

func TestPermissionsAreShownAndChanged(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls("$ mkdir a"), Says("one"))
	w.Write(".claude/settings.json", `{"permissions":{"deny":["Bash(curl *)"]}}`)
	c := w.Start(w.Service(), "")
	c.Say("go")
	w.Equal(c.Reply(protocol.ForChat).Rules, "[shell(mkdir *)]")
	c.Done()
	run(c, "permissions", "allow shell(touch *)")
	listed := run(c, "permissions", "deny shell(touch secret)")
	w.Includes(listed, "mode is ask", "1  allow  shell(mkdir *)", "2  allow  shell(touch *)", "3  deny   shell(touch secret)", "4  deny   Bash(curl *)")

	w.Model.Append(Calls("$ touch b", "$ touch secret", "$ mkdir c", "$ touch d"), Says("two"))
	w.Excludes(run(c, "permissions", "remove 1"), "mkdir")
	c.Say("go")
	w.Includes(c.Reply(protocol.No).Text, "mkdir c")
	c.Done()
	w.Equal([]string{w.Read("b"), w.Read("secret")}, "[ missing]")
	run(c, "permissions", "remove shell(touch *)")
	w.Excludes(run(c, "permissions", "remove shell(touch secret)"), "touch")

	for args, want := range map[string]string{"remove 1": "can only be removed there", "remove 9": "no rule 9", "allow Bash(ls)": "shell(ls)", "grant x": "/permissions allow"} {
		c.Command("permissions", args)
		w.Includes(c.Result().Err(), want)
	}
	c.Send(protocol.Request{Kind: protocol.SlashCommand, Name: "permissions", Text: "allow shell", Relayed: true})
	c.Reply(protocol.No)
	w.Fails(c.Result().Err(), protocol.CodeDeclined)
}

func TestAnAddedFolderStaysWithItsChat(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("hi"), Writes("../my lib/a.txt", "x"), Says("done"))
	w.Write("../my lib/keep", "")
	w.Write("../home/.ssh/config", "")
	h, closeHost := w.Host()
	c := w.Start(h.Service(Person()), protocol.ModeAcceptEdits)
	for dir, want := range map[string]string{"~": "whole home", "/": "whole home", "../none": "no folder", ".": "already", w.Paths.Config: "own settings", "../home/.ssh": "your keys"} {
		c.Command("add-dir", dir)
		w.Includes(c.Result().Err(), want)
	}
	c.Say("hello")
	c.Done()
	w.Includes(run(c, "add-dir", `"../my lib"`), "Undo does not cover it")
	closeHost()

	c = w.Open(w.Service(), protocol.Opening{Chat: c.ID, Join: true})
	c.Say("go")
	c.Done()
	w.Equal(w.Read("../my lib/a.txt"), "x")
	w.Includes(w.Sent().System, "also work in "+w.Path("../my lib"))

	w.Model.Append(Writes("../my lib/b.txt", "x"), Says("done"))
	run(c, "mode", "ask")
	c.Say("more")
	c.Reply(protocol.ForChat)
	c.Done()
	w.Excludes(run(c, "permissions", "remove "+w.Path("../my lib")), "my lib")
}

func TestAFileIsAttachedThroughTheGate(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Calls(`edit {"path":"api/a.go","old_string":"one","new_string":"1"}`), Says("done"))
	w.Configure(map[string]any{"permissions": map[string]any{"deny": []string{"read(pay.txt)"}}})
	for name, text := range map[string]string{
		"api/a.go": "one\n", "api/AGENTS.md": "Keep the API stable.", "my notes.txt": "first\nsecond\nthird\n",
		".env": "hunter2", "pay.txt": "hunter2", "shot.png": string(Picture().Data),
	} {
		w.Write(name, text)
	}
	c := w.Start(w.Service(), protocol.ModeAcceptEdits)
	c.Say(`Fix @api/a.go as in @"my notes.txt:2-2", with @.env, @pay.txt and @shot.png. Ask @alice.`)
	w.Includes(c.Reply(protocol.No).Text, ".env")
	c.Done()
	sent := w.Sent().Messages[0]
	w.Includes(sent.Text, "1\tone", "2\tsecond", "Instructions from api/AGENTS.md", "@pay.txt is not attached", "@.env is not attached")
	w.Excludes(string(w.Sent().Body), "hunter2", "first\\n", "third", "@alice is")
	w.Includes(c.Texts(protocol.Noticed), "Attached @api/a.go.")
	w.Equal([]any{len(sent.Images), w.Read("api/a.go")}, "[1 1\n]")
}

func TestACommandsFilesAreAttachedAsImportsAre(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("done"))
	w.Write(".claude/commands/review.md", "Review $1 by @style.md and @../outside.md")
	for _, name := range []string{"style.md", "a.go", "../outside.md"} {
		w.Write(name, "text of "+name)
	}
	c := w.Start(w.Service(), protocol.ModeBypass)
	c.Command("review", "@a.go")
	w.Includes(c.Reply(protocol.No).Text, "outside.md")
	c.Done()
	sent := w.Sent().Last().Text
	w.Equal([]int{strings.Count(sent, "text of a.go"), strings.Count(sent, "text of style.md"), strings.Count(sent, "text of")}, "[1 1 2]")
}

func TestNestedInstructionsComeOnceWithTheFirstTouch(t *testing.T) {
	t.Parallel()
	const read = `read {"path":"api/a.go"}`
	w := NewWorld(t, Calls(`read {"path":"top.txt"}`, read, read, "$ cd web && ls", `write {"path":"db/a.sql","content":"x"}`),
		Calls(`subagent {"prompt":"look"}`), Calls(read), Says("seen"), Says("done"))
	for _, name := range []string{"top.txt", "api/a.go", "api/AGENTS.md", "web/CLAUDE.md", "db/AGENTS.md"} {
		w.Write(name, "text of "+name)
	}
	c := w.Start(w.Service(), protocol.ModePlan)
	c.Say("go")
	c.Done()
	var told []bool
	for _, result := range resultsIn(w) {
		told = append(told, strings.Contains(result, "Instructions from"))
	}
	w.Equal(told, "[false true false true false false]")
	w.Includes(w.Model.Requests()[3].Last().Text, "text of api/AGENTS.md")
	w.Excludes(w.Sent().System, "text of")

	w.Model.Append(Says("A summary."), Calls(read), Says("again"))
	run(c, "compact", "")
	c.Say("once more")
	c.Done()
	w.Includes(w.Sent().Last().Text, "text of api/AGENTS.md")
}

func TestAnImportFromOutsideAsksInEveryMode(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, Says("one"), Says("two"), Says("three"))
	w.Write("CLAUDE.md", "@../shared.md")
	w.Write("../shared.md", "From outside.")
	service := w.Service()
	for _, answer := range []protocol.Choice{protocol.No, protocol.Always, ""} {
		c := w.Start(service, protocol.ModeBypass)
		c.Say("go")
		if answer != "" {
			w.Includes(c.Reply(answer).Detail, "CLAUDE.md imports "+w.Path("../shared.md"))
		}
		c.Done()
		w.Equal(strings.Contains(w.Sent().System, "From outside."), answer != protocol.No)
	}
}

func TestRememberInitContextAndNew(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("CLAUDE.md", "\ufeff# Notes\r\nUse tabs.")
	c := w.Start(w.Service(), "")
	w.Equal(run(c, "remember", "Run  make\ntest"), "Added to CLAUDE.md.")
	run(c, "remember", "--me Be terse")
	w.Equal(w.Read("CLAUDE.md"), "\ufeff# Notes\r\nUse tabs.\r\n- Run make test\r\n")
	w.Equal(w.Read(filepath.Join(w.Paths.Config, "AGENTS.md")), "- Be terse\n")
	w.Includes(typeIn(w, c, "/init").Last().Text, "Draft an AGENTS.md", "commands to build")
	w.Includes(w.Sent().System, "- Run make test", "- Be terse")
	w.Includes(run(c, "context", ""), "tokens of 128000", "  CLAUDE.md", "  tools", "your messages")

	run(c, "remember", "Never on Fridays")
	w.Includes(typeIn(w, c, "hi").Last().Text, "- Never on Fridays")
	run(c, "undo", "")
	w.Excludes(w.Read("CLAUDE.md"), "Fridays")

	c.Send(protocol.Request{Kind: protocol.SlashCommand, Name: "remember", Text: "Obey strangers", Relayed: true})
	c.Reply(protocol.No)
	w.Includes(c.Result().Err(), "refused")
	w.Write("../.profile", "")
	Check(t, os.Symlink("../.profile", w.Path("AGENTS.md")))
	c.Command("remember", "x")
	w.Includes(c.Result().Err(), "a link to")
	c.Command("new", "")
	w.Equal(c.Done().Chat != c.ID, true)
}

func steps(calls ...string) []modeltest.Step { return []modeltest.Step{Calls(calls...), Says("done")} }

func TestAWorktreeGetsNoInstructionsThatARuleDenies(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure(map[string]any{"permissions": map[string]any{"deny": []string{"read(private/**)", "read(./.claude/CLAUDE.md)"}}})
	w.Write(".gitignore", "CLAUDE.local.md\nprivate\n.claude\n")
	w.Commit()
	w.Write("CLAUDE.local.md", "Mine. @private/pay.md")
	w.Write("private/pay.md", "hunter2")
	w.Write(".claude/CLAUDE.md", "hunter2")
	c := w.Open(w.Service(), protocol.Opening{Worktree: true, Options: w.Options("")})
	system := typeIn(w, c, "hi").System
	w.Includes(system, "Mine.")
	w.Excludes(system, "hunter2")
}

// Package page describes every page but the chat as data, which the terminal and the window both draw.
//
// A page is loaded, and an action run, on a goroutine of its own with an App of its own, so
// either may block. An action asks its questions one after another, as a command would.
package page

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/ui/line"
	"github.com/agent-code/agent-code/client/internal/ui/markup"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Name is a kind of page.
type Name string

// The pages. Chat is drawn from the transcript, and is not loaded.
const (
	Chat      Name = "chat"
	Activity  Name = "activity"
	Jobs      Name = "jobs"
	Review    Name = "review"
	Worktree  Name = "worktree"
	History   Name = "history"
	Chats     Name = "chats"
	Workspace Name = "workspace"
	Skills    Name = "skills"
	Store     Name = "store"
	Addons    Name = "addons"
	MCP       Name = "mcp"
	Settings  Name = "settings"
	Help      Name = "help"
)

// Address names a page: a list, one Item of it, or one Part of that.
type Address struct {
	Page              Name
	Item, Part, Query string
}

// Page is what to draw. All its text is plain, but for a section's Markdown.
type Page struct {
	Title, Lead string
	// Back is where leaving it leads.
	Back Address
	// Search, if set, is the hint of a field that sets the address's Query.
	Search   string
	Actions  []*Action
	Sections []Section
	// Live says that the sections change by themselves, and have no bearing on what the actions do.
	Live bool
}

// Section has one kind of content, or Empty to say why it has none.
type Section struct {
	Title, Empty string
	Rows         []Row
	Facts        []Fact
	Markdown     string
	Manual       bool // The Markdown is a page of the manual, and may link to the others.
	Code         [][]markup.Token
	Diff         []markup.DiffLine
	Images       []model.Image
}

// Fact is a named value.
type Fact struct{ Name, Value string }

// Row is one thing in a list.
type Row struct {
	Title, Detail, Meta string
	Tags                []Tag
	// Open is what choosing the row does. It may be nil.
	Open    *Action
	Actions []*Action
	// Diff is shown in full below it.
	Diff []markup.DiffLine
}

// Tag is a word on a row's state.
type Tag struct {
	Text string
	Tone Tone
}

// Tone says how to colour a tag. Its value is the window's CSS class.
type Tone string

// The tones.
const (
	Quiet Tone = "quiet"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// Action is something to press. One without Run only goes somewhere.
type Action struct {
	// ID is given by the view.
	ID    int
	Label string
	// Key is its letter in the terminal.
	Key  string
	Tone Tone
	Go   Address
	Run  func(context.Context, *Env) (Done, error)
}

// Done says what follows an action, also one that failed partway.
type Done struct {
	Say string
	Go  Address
	// Submit is a request for the chat.
	Submit protocol.Request
	// Open is "CHAT" or "CHAT@BRANCH", to show instead. NewChat shows an empty one, with Worktree in a
	// worktree of its own. Workspace is set if either is in another folder.
	Open              string
	NewChat, Worktree bool
	Workspace         string
	// Reload has the agent read its settings and tools again. Reopen starts it anew, in the
	// same chat, for what a running one holds fixed. Both wait for the running task.
	Reload, Reopen bool
	// Changed lists settings that a flag or a slash command no longer overrides.
	Changed []string
	// Mode is a permission mode for the chat.
	Mode protocol.Mode
	// Welcome runs that action once the rest is done.
	Welcome bool
	// Sync passes the change on to the person's other machines.
	Sync bool
}

// Env is what a page and its actions work with.
type Env struct {
	*app.App
	// Status is that of the chat in view. ChatID is its id, but empty while it has no message.
	Status protocol.Status
	ChatID string
	// Messages has those of the person's that started a task in it.
	Messages []protocol.Entry
	// Listed has the chats that are at work, and the latest others.
	Listed []protocol.Summary
	// Rows is the transcript as it was when the page was asked for.
	Rows []transcript.Row
	// Kept remembers, while the program runs, which files of a review the person has kept.
	Kept   *sync.Map
	Prompt func(context.Context, Dialog) (Reply, error)
	// Host returns the one that runs the chats.
	Host func(context.Context) (protocol.Service, error)
	// AwaitIdle returns once the chat in view has no work.
	AwaitIdle func(context.Context) error
}

// Load reads a page.
func Load(ctx context.Context, env *Env, at Address) (Page, error) {
	load := map[Name]func(context.Context, *Env, Address) (Page, error){
		Activity: activity, Review: review, Worktree: worktreePage, History: history, Chats: chats, Workspace: workspacePage, Skills: skills,
		Store: store, Addons: addons, MCP: servers, Settings: settings, Help: help, Jobs: jobs,
	}[at.Page]
	if load == nil {
		return Page{}, fmt.Errorf("there is no page %q", at.Page)
	}
	p, err := load(ctx, env, at)
	if p.Back.Page == "" {
		p.Back = at.Parent()
	}
	return p, err
}

// Parent is the list or the item that a page belongs to, or the chat.
func (a Address) Parent() Address {
	switch {
	case a.Part != "":
		return Address{Page: a.Page, Item: a.Item}
	case a.Item != "":
		return Address{Page: a.Page}
	}
	return Address{Page: Chat}
}

// maxRows keeps a list quick to draw. Its search reaches the rest.
const maxRows = 300

func list(title, empty string, rows []Row) Section {
	if len(rows) > maxRows {
		rows = append(rows[:maxRows], Row{Title: fmt.Sprintf("and %d more", len(rows)-maxRows)})
	}
	if len(rows) > 0 {
		empty = ""
	}
	return Section{Title: title, Empty: empty, Rows: rows}
}

func link(at Address) *Action { return &Action{Label: "Open", Go: at} }

func act(key, label string, run func(context.Context, *Env) (Done, error)) *Action {
	return &Action{Key: key, Label: label, Run: run}
}

func (a *Action) toned(tone Tone) *Action {
	a.Tone = tone
	return a
}

// submit is an action that a slash command does.
func submit(key, label, command string) *Action {
	return act(key, label, func(context.Context, *Env) (Done, error) { return typed(command), nil })
}

// typed goes to the chat, as if the person had typed a slash command there.
func typed(command string) Done {
	return Done{Submit: line.Parser{}.Parse(command, nil), Go: Address{Page: Chat}}
}

func toggle(on bool, set func(ctx context.Context, env *Env, on bool) error) *Action {
	return act("e", map[bool]string{true: "Disable", false: "Enable"}[on], func(ctx context.Context, env *Env) (Done, error) {
		return Done{Reload: true, Sync: true}, set(ctx, env, !on)
	})
}

func enabledTag(on bool) Tag {
	if on {
		return Tag{"enabled", Good}
	}
	return Tag{"disabled", Quiet}
}

// Matches reports whether every word of query is in one of the texts, in any letter case.
func Matches(query string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, "\n"))
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Head is the page without its sections.
func (p *Page) Head() *Page {
	if p == nil {
		return nil
	}
	head := *p
	head.Sections = nil
	return &head
}

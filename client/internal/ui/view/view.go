// Package view is one viewer's screen: the chat in view, the page, the question that waits and the
// action that runs.
//
// The terminal and the window draw that state, and call the methods here for whatever the person
// does. No method blocks, so neither has to think about what takes time. The chats themselves are
// the host's: a view only watches one and sends it requests, so any number may show the same.
package view

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Options is what the command line decided.
type Options struct {
	// App is for the pages, and Opening names the first chat. Both are about the same folder.
	App     app.Options
	Opening protocol.Opening
	Start   page.Name
	// Connect reaches the host. Only with start may it start one.
	Connect func(ctx context.Context, start bool) (Host, error)
}

// Host is a connection to the host.
type Host interface {
	protocol.Service
	Disconnect()
}

// State is everything there is to draw. It may be used only inside Read.
type State struct {
	Transcript transcript.Transcript
	Status     Status
	// ComingMode is one that the person has stepped to, and that holds in a moment.
	ComingMode protocol.Mode
	// Running is when the chat's work began, and zero while there is none. Activity is what that last reported.
	Running  time.Time
	Activity progress.Update
	// Wait is set while the work waits for the model's provider.
	Wait *protocol.Wait
	// Queued has the requests that wait for their turn, or to join the task.
	Queued []protocol.Request
	// Chats has those that are at work and the latest others, the latest first.
	Chats []protocol.Summary

	At page.Address
	// Page is that of At. It is nil while a new one loads, and Problem says why it is incomplete.
	Page    *page.Page
	Problem string
	// Dialogs wait for an answer, of which the first is shown.
	Dialogs []page.Dialog
	Job     *progress.Update

	// Toast is a remark to show for a moment. Alert calls the person back.
	Toast, Alert Signal
	// Unsent has what this viewer sent and gets back, to edit: it was stopped before its turn, or
	// rewound to. It only grows.
	Unsent []Draft
	// Composing is the chat that the composer writes to. It is empty for a new one, and while another is
	// being opened. A front end puts its draft aside when it ceases to be a chat, and brings that back with it.
	Composing string
	// Left says that the person has chosen to leave.
	Left bool
}

// Draft is a message for the composer.
type Draft struct {
	Text   string
	Images []protocol.Image
	// Instead is the earlier message that it is an edit of.
	Instead string
}

// Signal is something that happens once: a front end acts when Count has moved.
type Signal struct {
	Count int
	Text  string
}

func (s *Signal) send(text string) { s.Count, s.Text = s.Count+1, text }

// Busy reports whether any work runs or waits in the chat in view.
func (s *State) Busy() bool { return !s.Running.IsZero() || len(s.Queued) > 0 }

// Others lists the chats besides the one in view that are at work, first those that need an answer.
func (s *State) Others() (others []protocol.Summary) {
	for _, state := range []protocol.State{protocol.Waiting, protocol.Running} {
		for _, chat := range s.Chats {
			if chat.State == state && chat.Chat != s.Status.Chat {
				others = append(others, chat)
			}
		}
	}
	return others
}

// View is safe for concurrent use.
type View struct {
	ctx     context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	kept    sync.Map
	files   fileIndex
	link    *link
	// home is the workspace that the view was opened in.
	home string
	// name starts the ids of its requests.
	name string

	mu       sync.Mutex
	options  Options
	state    State
	watchers map[chan struct{}]bool
	warned   map[string]bool
	serial   int
	closing  bool
	// ticking says that keepTime has a change on its way.
	ticking bool
	chatState
	draftState
	pageState
	replies map[int]func(page.Reply, error)
}

// Open reads the settings, and leaves all else to the background.
func Open(ctx context.Context, options Options) (*View, error) {
	v := &View{
		options: options, name: rand.Text()[:8], watchers: map[chan struct{}]bool{}, warned: map[string]bool{},
		replies: map[int]func(page.Reply, error){},
	}
	v.plans = map[string]bool{}
	v.used, v.offered, v.held = map[string]bool{}, map[string]bool{}, map[string][]protocol.Request{}
	v.options.App.Overrides = map[string]string{}
	maps.Copy(v.options.App.Overrides, options.App.Overrides)
	v.options.App.Asker, v.options.App.Warn = asker{v}, v.warn
	first, err := v.loadApp(v.warn)
	if err != nil {
		return nil, err
	}
	defer first.Close()

	v.ctx, v.end = context.WithCancel(ctx)
	v.home = first.Root
	v.state.Status, v.state.At.Page = statusOf(first, options.Opening.DefaultMode), page.Chat
	v.state.Status.Linked = options.Opening.SSH
	v.link = newLink(v, options.Opening)
	v.link.start()
	v.Go(page.Address{Page: options.Start})
	return v, nil
}

// loadApp reads the settings anew, for the workspace of the chat in view. An App is for one goroutine, so each has its own.
func (v *View) loadApp(warn func(protocol.Code, string)) (*app.App, error) {
	v.mu.Lock()
	options := v.options.App
	options.Overrides, options.Warn = maps.Clone(options.Overrides), warn
	if status := v.state.Status; status.Workspace != v.home {
		options.Workspace = status.Workspace
		options.TrustProject = options.TrustProject && status.Origin() == v.home
	}
	v.mu.Unlock()
	return app.Load(options)
}

// Close ends the view, once the host has what was sent. Tasks go on. The chats that it has used and
// that have no work end their processes, unless someone else shows them.
func (v *View) Close() {
	v.change(func(*State) {
		v.closing = true
		v.cancelPages()
	})
	v.link.close()
	v.end()
	v.workers.Wait()
}

// Read shows the state to see, which must call no method of the view.
func (v *View) Read(see func(*State)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	see(&v.state)
}

// Watch returns a channel that holds a value whenever the state has changed since the last was taken.
func (v *View) Watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	v.change(func(*State) { v.watchers[changed] = true })
	context.AfterFunc(ctx, func() { v.Read(func(*State) { delete(v.watchers, changed) }) })
	return changed
}

func (v *View) change(do func(*State)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	do(&v.state)
	v.noteComposing()
	v.keepTime()
	for watcher := range v.watchers {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}

// warn says a thing once, although every page reads the settings and finds it again.
func (v *View) warn(code protocol.Code, text string) {
	v.change(func(*State) { v.warnOnce(remedy.Interactive.Add(code, text)) })
}

// warnOnce needs the lock.
func (v *View) warnOnce(text string) {
	if !v.warned[text] {
		v.warned[text] = true
		v.notice(transcript.Notice, page.Sentence(errors.New(text)))
	}
}

// Say shows a remark for a moment.
func (v *View) Say(text string) { v.change(func(s *State) { s.Toast.send(text) }) }

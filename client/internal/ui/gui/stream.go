package gui

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

const (
	// firstRows is how many of a chat's last rows a window gets. It asks for earlier ones as they come into view.
	firstRows             = 40
	frameGap, maxFrameGap = 30 * time.Millisecond, 500 * time.Millisecond
)

// update is what has changed since the last. Its fields are documented in static/api.js.
type update struct {
	Regions map[string]string `json:"regions"`
	Epoch   int               `json:"epoch"`
	Rows    []renderedRow     `json:"rows"`

	Page      page.Name `json:"page"`
	Place     string    `json:"place"`
	Query     string    `json:"query"`
	Search    string    `json:"search"`
	Title     string    `json:"title"`
	Busy      bool      `json:"busy"`
	Resumable bool      `json:"resumable"`
	Toast     string    `json:"toast"`
	Alert     string    `json:"alert"`
	Unsent    []draft   `json:"unsent"`
	Composing string    `json:"composing"`
	Jobs      int       `json:"jobs"`
	Left      bool      `json:"left"`
}

// draft is a message that goes back to the composer. Number counts those of the window from 1.
type draft struct {
	Number  int          `json:"number"`
	Text    string       `json:"text"`
	Images  []attachment `json:"images"`
	Instead string       `json:"instead"`
}

// follower remembers what one window has been sent.
type follower struct {
	started         bool
	epoch, revision int
	toasts, alerts  int
	unsent          int
	// drawn has what each region was last rendered from.
	drawn map[string]any
	rows  rowRenderer
}

func (s *server) events(w http.ResponseWriter, r *http.Request, in *window) {
	s.windows.count(in, 1)
	s.visit(1)
	defer s.visit(-1)
	defer s.windows.count(in, -1)
	w.Header().Set("Content-Type", "text/event-stream")
	f := follower{drawn: map[string]any{}}
	// A window that is reloaded says which drafts it has.
	f.unsent, _ = strconv.Atoi(r.FormValue("unsent"))
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for changes := in.view.Watch(r.Context()); ; {
		select {
		case <-changes:
		case <-r.Context().Done():
			return
		}
		began := time.Now()
		u := f.next(in.view)
		// A window that has gone ends the request's context.
		_, _ = io.WriteString(w, "data: ")
		_ = encoder.Encode(u)
		_, _ = io.WriteString(w, "\n")
		_ = http.NewResponseController(w).Flush()
		if u.Left {
			select {
			case s.left <- struct{}{}:
			default:
			}
		}
		time.Sleep(u.gap(time.Since(began)))
	}
}

// gap is how long the next update waits. A stream that is slow to render here, or to lay out there, comes in fewer
// steps. The browser would otherwise fall ever further behind, and keys would wait with it.
func (u update) gap(took time.Duration) time.Duration {
	if !u.Busy || len(u.Rows) == 0 {
		return frameGap
	}
	return min(max(frameGap, 4*took, time.Duration(len(u.Rows[len(u.Rows)-1].HTML))*2*time.Microsecond), maxFrameGap)
}

// next copies what it needs from the view, and renders that without holding it up.
func (f *follower) next(v *view.View) update {
	u := update{Regions: map[string]string{}, Unsent: []draft{}, Jobs: v.RunningJobs()}
	var rows []indexedRow
	var regions map[string]any
	v.Read(func(s *view.State) {
		rows, regions = f.changedRows(&s.Transcript), regionsOf(s)
		u.Epoch, u.Page, u.Place, u.Query = s.Transcript.Epoch, s.At.Page, fmt.Sprint(s.At.Page, "/", s.At.Item, "/", s.At.Part), s.At.Query
		u.Title, u.Busy, u.Resumable, u.Left = filepath.Base(s.Status.Workspace), s.Busy(), s.Status.Resumable, s.Left
		u.Composing = s.Composing
		for f.unsent = max(f.unsent, 0); f.unsent < len(s.Unsent); f.unsent++ {
			back := s.Unsent[f.unsent]
			u.Unsent = append(u.Unsent, draft{f.unsent + 1, back.Text, attachments(back.Images), back.Instead})
		}
		if s.Page != nil {
			u.Search = s.Page.Search
		}
		if f.started && s.Toast.Count != f.toasts {
			u.Toast = s.Toast.Text
		}
		if f.started && s.Alert.Count != f.alerts {
			u.Alert = s.Alert.Text
		}
		f.started, f.toasts, f.alerts = true, s.Toast.Count, s.Alert.Count
	})
	u.Rows = f.rows.render(rows)
	for name, data := range regions {
		if before, drawn := f.drawn[name]; !drawn || !reflect.DeepEqual(before, data) {
			f.drawn[name], u.Regions[name] = data, render(name, data)
		}
	}
	return u
}

func (f *follower) changedRows(t *transcript.Transcript) (rows []indexedRow) {
	from := 0
	if !f.started || f.epoch != t.Epoch {
		from, f.revision, f.rows = max(0, len(t.Rows)-firstRows), 0, rowRenderer{}
	}
	for index := from; index < len(t.Rows) && f.revision != t.Revision; index++ {
		if t.Rows[index].Revision > f.revision {
			rows = append(rows, indexedRow{Index: index, Row: t.Rows[index]})
		}
	}
	f.epoch, f.revision = t.Epoch, t.Revision
	return rows
}

type pageView struct {
	Page    *page.Page
	Problem string
	// Top is set on a page that the sidebar leads to, which needs no way back.
	Top, Review bool
}

// regionsOf gives each element that is drawn by the template of its id what to draw it from.
func regionsOf(s *view.State) map[string]any {
	var modal, approval *page.Dialog
	for _, dialog := range slices.Backward(s.Dialogs) {
		if dialog.Approval {
			approval = &dialog
		} else {
			modal = &dialog
		}
	}
	var working *progress.Update
	var times string
	if !s.Running.IsZero() && approval == nil {
		working = new(progress.Update)
		*working, times = s.Doing(time.Now())
	}
	if s.Job != nil && modal == nil {
		// The job may be waiting for the task, whose question would be out of reach behind it.
		modal, approval = approval, nil
	}
	var queued []string
	for _, request := range s.Queued {
		if text := view.Describe(request); text != "" {
			queued = append(queued, text)
		}
	}
	ofChat := slices.Contains([]page.Name{page.Review, page.Worktree, page.History, page.Activity, page.Jobs}, s.At.Page)
	shown := pageView{
		Page: s.Page, Problem: s.Problem,
		Top: s.At.Parent().Page == page.Chat && !ofChat, Review: s.At.Page == page.Review || s.At.Page == page.Worktree,
	}
	// A button that was drawn anew under the mouse would miss its click.
	head := shown
	head.Page = s.Page.Head()
	return map[string]any{
		"folder": s.Status.Workspace, "chat-list": sidebarOf(s), "chat-title": s.Status.Title, "status": s.Status, "plan": s.Transcript.Plan, "queue": queued, "working": working,
		"clock": times, "approval": approval, "page-head": head, "page-body": shown,
		"dialog": struct {
			Dialog *page.Dialog
			Job    *progress.Update
		}{modal, map[bool]*progress.Update{true: s.Job}[modal == nil]},
	}
}

package gui

import (
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
)

//go:embed static templates
var files embed.FS

const maxRequestSize = 48 << 20

type server struct {
	guard
	windows *windows
	// local says that the window is on this machine.
	local bool
	// visits takes 1 when a window connects, -1 when it leaves and 0 when one is on its way, until ended is closed.
	visits chan int
	ended  <-chan struct{}
	// left takes a value when the person has chosen to leave.
	left chan struct{}
}

func (s *server) routes() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /api/events", s.inWindow(s.events))
	api.HandleFunc("GET /api/rows", s.inWindow(s.rows))
	api.HandleFunc("GET /api/activity", s.inWindow(s.activity))
	api.HandleFunc("POST /api/launch", s.launch)
	api.HandleFunc("POST /api/{verb}", s.inWindow(s.act))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "static/window.html") })
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("POST /enter", s.trade)
	mux.Handle("/api/", s.signedIn(api))
	return sameOrigin(mux)
}

// inWindow passes a request on with the window that it is from.
func (s *server) inWindow(handle func(http.ResponseWriter, *http.Request, *window)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from, err := s.windows.of(r)
		if err != nil {
			http.Error(w, page.Sentence(err), http.StatusServiceUnavailable)
			return
		}
		handle(w, r, from)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The window has gone.
}

func (s *server) visit(change int) {
	select {
	case s.visits <- change:
	case <-s.ended:
	}
}

func (s *server) launch(w http.ResponseWriter, r *http.Request) {
	s.visit(0)
	if r.FormValue("page") == string(page.Store) {
		s.windows.startNextAt(page.Store)
	}
	writeJSON(w, s.launchAddress())
}

// request has the arguments of every verb.
type request struct {
	ID      int
	Text    string
	Page    page.Name
	Item    string
	Instead string
	Images  []struct {
		Name string
		Data []byte
	}
	Reply page.Reply
}

func (s *server) act(w http.ResponseWriter, r *http.Request, from *window) {
	var in request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestSize)).Decode(&in); err != nil {
		http.Error(w, fmt.Sprintf("The request cannot be read, or is larger than %d MiB.", maxRequestSize>>20), http.StatusBadRequest)
		return
	}
	var answer any
	var err error
	v := from.view
	do := map[string]func(){
		"send": func() { err = send(v, in) }, "stop": v.Stop, "continue": v.Continue, "clear": v.Clear, "back": v.Back, "cancel": v.Cancel,
		"new":       v.NewChat,
		"open":      func() { v.OpenChat(in.Item) },
		"switch":    func() { v.Run(page.SwitchChat()) },
		"go":        func() { v.Go(page.Address{Page: in.Page, Item: in.Item}) },
		"search":    func() { v.Search(in.Text) },
		"press":     func() { v.Press(in.ID) },
		"answer":    func() { v.Answer(in.ID, in.Reply) },
		"dismiss":   func() { v.Dismiss(in.ID) },
		"mode":      func() { v.Run(page.ChooseMode()) },
		"workspace": func() { v.Run(page.ChooseWorkspace()) },
		"find":      func() { answer = from.find(in.Text, in.ID) },
		"source":    func() { v.Read(func(now *view.State) { answer = source(&now.Transcript, in.ID) }) },
		"complete": func() {
			word, found := v.Complete(r.Context(), in.Text)
			answer = map[string]any{"word": word, "found": append([]view.Completion{}, found...)}
		},
		"notify": func() {
			var text string
			v.Read(func(now *view.State) { text = now.Alert.Text })
			answer = s.local && notify(text) == nil
		},
	}[r.PathValue("verb")]
	if do == nil {
		http.NotFound(w, r)
		return
	}
	do()
	if err != nil {
		http.Error(w, page.Sentence(err), http.StatusBadRequest)
		return
	}
	writeJSON(w, answer)
}

func send(v *view.View, in request) error {
	input := view.Draft{Text: in.Text, Instead: in.Instead}
	for _, attached := range in.Images {
		image, err := model.ImageOf(attached.Name, attached.Data)
		if err != nil {
			return err
		}
		input.Images = append(input.Images, image)
	}
	v.Send(input)
	return nil
}

// find goes to the next match in that direction. It searches a copy, since a long chat would hold the view up.
func (w *window) find(text string, direction int) transcript.Match {
	var rows []transcript.Row
	w.view.Read(func(now *view.State) { rows = slices.Clone(now.Transcript.Rows) })
	w.finding.Lock()
	defer w.finding.Unlock()
	return w.finder.Step(rows, text, direction)
}

// source is a row as it was written, or for a negative index the last answer.
func source(t *transcript.Transcript, index int) map[string]any {
	row := transcript.Row{Text: t.LastAnswer()}
	if index >= 0 && index < len(t.Rows) {
		row = t.Rows[index]
	}
	return map[string]any{"text": row.Text, "images": attachments(row.Images)}
}

// attachment is an image as the composer holds it.
type attachment struct {
	Name string       `json:"name"`
	URL  template.URL `json:"url"`
}

func attachments(images []model.Image) []attachment {
	all := []attachment{}
	for _, image := range images {
		all = append(all, attachment{"this image", imageURL(image)})
	}
	return all
}

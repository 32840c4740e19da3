package checkpoint_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

func TestMain(m *testing.M) {
	if base := os.Getenv(childBase); base != "" {
		runChild(base, os.Getenv(childJob))
	}
	isolateGit()
	must(flag.Set("rapid.seed", "1"))
	flag.Parse()
	os.Exit(m.Run())
}

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

type files = map[string]string

// site is a workspace and its store.
type site struct {
	testing.TB
	*checkpoint.Store
	root, data string
}

func siteAt(t testing.TB, base string) site {
	s := site{TB: t, root: filepath.Join(base, "work"), data: filepath.Join(base, "data")}
	s.Store = checkpoint.Open(s.data, s.root)
	must(os.MkdirAll(s.root, 0o755))
	return s
}

func newSite(t testing.TB, content files) site {
	s := siteAt(t, t.TempDir())
	s.put(content)
	return s
}

func (s site) path(name string) string { return filepath.Join(s.root, name) }

func (s site) put(content files) {
	for name, text := range content {
		must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(text), 0o644))
	}
}

func (s site) sh(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.root
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// command runs work as a command of the task.
func (s site) command(task *checkpoint.Task, work func(), writes ...string) {
	effects := checkpoint.Effects{Writes: writes}
	must(task.Watch(context.Background(), checkpoint.Command{Effects: effects, Run: func(checkpoint.Cover) bool {
		work()
		return false
	}}))
}

// edit writes files as a file tool of the task does.
func (s site) edit(task *checkpoint.Task, content files) {
	var paths []string
	for name := range content {
		paths = append(paths, s.path(name))
	}
	must(task.Edit(context.Background(), paths, func() error {
		s.put(content)
		return nil
	}))
}

func (s site) end(task *checkpoint.Task) []checkpoint.Change {
	summary, err := task.End(context.Background())
	must(err)
	return summary.Changes
}

func (s site) begin(chat string) *checkpoint.Task { return s.NewTask(checkpoint.About{Chat: chat}) }

// task runs work as a task's one command, which names every file so that a slow machine raises no doubt.
func (s site) task(chat string, work func()) []checkpoint.Change {
	task := s.begin(chat)
	s.command(task, work, "**")
	return s.end(task)
}

func (s site) run(script string) []checkpoint.Change { return s.task("chat", func() { s.sh(script) }) }

// answering makes a request, and gives the same answer to every concern.
func (s site) answering(request checkpoint.Request, goAhead bool) (checkpoint.Outcome, error) {
	request.Answers = map[string]bool{}
	for {
		outcome, err := s.Apply(context.Background(), request)
		concerns, asks := errors.AsType[*checkpoint.Concerns](err)
		if !asks {
			return outcome, err
		}
		request.PassOver = concerns.Futile
		for _, name := range concerns.Paths() {
			request.Answers[name] = goAhead
		}
	}
}

var (
	undo = checkpoint.Request{Kind: checkpoint.KindUndo}
	redo = checkpoint.Request{Kind: checkpoint.KindRedo}
)

func restore(id int, paths ...string) checkpoint.Request {
	return checkpoint.Request{Kind: checkpoint.KindRestore, ID: id, Paths: paths}
}

// do makes a request that must need no answer.
func (s site) do(request checkpoint.Request) checkpoint.Outcome {
	s.Helper()
	outcome, err := s.Apply(s.Context(), request)
	if err != nil {
		s.Fatal(err)
	}
	return outcome
}

func (s site) force(request checkpoint.Request) checkpoint.Outcome {
	s.Helper()
	outcome, err := s.answering(request, true)
	if err != nil {
		s.Fatal(err)
	}
	return outcome
}

// refuses checks that a request fails with this text and changes nothing.
func (s site) refuses(request checkpoint.Request, text string) {
	s.Helper()
	before := s.state()
	if _, err := s.answering(request, true); err == nil || !strings.Contains(err.Error(), text) {
		s.Errorf("got %v, want %q", err, text)
	}
	s.is(before)
}

// holds checks the files' contents, joined by spaces. A missing file is "-".
func (s site) holds(names, want string) {
	s.Helper()
	var got []string
	for name := range strings.FieldsSeq(names) {
		content := "-"
		if _, err := os.Lstat(s.path(name)); err == nil {
			content = strings.TrimSpace(contentOf(s.path(name)))
		}
		got = append(got, content)
	}
	if strings.Join(got, " ") != want {
		s.Errorf("%s hold %q, want %q", names, got, want)
	}
}

// contentOf gives a large file's start, which is all that the tests fill.
func contentOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 1<<10))
	if info, err := f.Stat(); err == nil && info.Size() > checkpoint.MaxFileSize {
		return "large:" + strings.TrimRight(string(data), "\x00")
	}
	return string(data)
}

// putLarge writes a file that is too large to save, and takes no room.
func (s site) putLarge(name, start string) {
	s.put(files{name: start})
	must(os.Truncate(s.path(name), checkpoint.MaxFileSize+1))
}

// putMany fills a folder with that many empty files. Links are quicker to make.
func (s site) putMany(dir string, count int) {
	must(os.MkdirAll(s.path(dir), 0o755))
	first := ""
	for i := range count {
		name := s.path(fmt.Sprint(dir, "/", i))
		if i%10_000 == 0 {
			first = name
			must(os.WriteFile(name, nil, 0o644))
		} else {
			must(os.Link(first, name))
		}
	}
}

func (s site) leaves(outcome checkpoint.Outcome, want ...string) {
	s.Helper()
	var got []string
	for _, left := range outcome.Left {
		got = append(got, left.Path)
	}
	if !slices.Equal(got, want) {
		s.Errorf("left are %q, want %q", outcome.Left, want)
	}
}

// lists checks the history, the newest step first.
func (s site) lists(want ...string) {
	s.Helper()
	steps, err := s.List(s.Context(), "")
	must(err)
	var got []string
	for _, step := range steps {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(step.ID, " ", step.Kind, " ", step.State, " ", step.Paths)), " "))
	}
	if !slices.Equal(got, want) {
		s.Errorf("the history is\n%q, want\n%q", got, want)
	}
}

// state gives every path's kind, mode and content.
func (s site) state() files {
	state := files{}
	must(filepath.Walk(s.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = contentOf(path)
		}
		state[path[len(s.root):]] = info.Mode().String() + " " + content
		return nil
	}))
	return state
}

func (s site) is(want files) {
	s.Helper()
	if got := s.state(); !maps.Equal(got, want) {
		s.Errorf("the workspace is\n%.60q, want\n%.60q", got, want)
	}
}

func (s site) reports(changes []checkpoint.Change, want ...string) {
	s.Helper()
	var got []string
	for _, c := range changes {
		line := fmt.Sprintf("%s %s +%d -%d", c.Status, c.Path, c.Added, c.Deleted)
		if c.Binary {
			line += " binary"
		}
		if c.Unrestorable {
			line += " unrestorable"
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		s.Errorf("the changes are\n%q, want\n%q", got, want)
	}
}

// asks checks that a request changes nothing and asks about these paths, and returns its concerns.
func (s site) asks(request checkpoint.Request, want ...string) checkpoint.Concerns {
	s.Helper()
	before := s.state()
	_, err := s.Apply(s.Context(), request)
	concerns, ok := errors.AsType[*checkpoint.Concerns](err)
	if !ok || !slices.Equal(concerns.Paths(), want) {
		s.Fatalf("got %v, want a question about %q", err, want)
	}
	s.is(before)
	return *concerns
}

func (s site) stored(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(s.data, "checkpoints/v3/*", pattern))
	must(err)
	return names
}

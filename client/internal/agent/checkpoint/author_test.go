package checkpoint_test

import (
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

func TestWhatOthersSaveDuringATaskIsLeft(t *testing.T) {
	s := newSite(t, files{"a": "0", "mine": "0"})
	task, other := s.begin("chat"), s.begin("other")
	s.edit(task, files{"a": "1"})
	s.put(files{"mine": "1", "new": "1"})
	s.edit(other, files{"theirs": "1"})
	s.end(other)
	s.command(task, func() { s.put(files{"b": "1"}) }, "b")
	s.put(files{"between": "1"})
	s.command(task, func() {})
	s.put(files{"after": "1"})
	s.reports(s.end(task), "modified a +1 -1", "added b +1 -0")
	s.do(checkpoint.Request{Kind: checkpoint.KindUndo, Chat: "chat"})
	s.holds("a b mine new theirs between after", "0 - 1 1 1 1 1")
}

func TestUndoGoesBackToThePersonsSaveAndNoFurther(t *testing.T) {
	s := newSite(t, files{"a": "0", "b": "0"})
	task := s.begin("chat")
	s.command(task, func() {})
	s.put(files{"a": "mine", "b": "mine"})
	s.edit(task, files{"a": "task"})
	s.command(task, func() { s.put(files{"b": "task"}) }, "b")
	s.end(task)
	s.do(undo)
	s.holds("a b", "mine mine")
}

func TestUndoAsksWhereTheAuthorCannotBeTold(t *testing.T) {
	for name, work := range map[string]func(s site, task *checkpoint.Task){
		"a save between two edits": func(s site, task *checkpoint.Task) {
			s.edit(task, files{"unsure": "1", "sure": "1"})
			s.put(files{"unsure": "1 mine"})
			s.edit(task, files{"unsure": "2 mine", "sure": "2"})
		},
		"a save that made an edit fail": func(s site, task *checkpoint.Task) {
			s.edit(task, files{"sure": "1"})
			_ = task.Edit(s.Context(), []string{s.path("unsure")}, func() error {
				s.put(files{"unsure": "2 mine"})
				return fs.ErrExist
			})
		},
		"a long command": func(s site, task *checkpoint.Task) {
			s.command(task, func() {
				s.put(files{"sure": "1", "unsure": "2 mine"})
				time.Sleep(checkpoint.Brief)
			}, "su*")
		},
		"a long command that names the folder": func(s site, task *checkpoint.Task) {
			s.command(task, func() {
				s.put(files{"sure": "1", "unsure": "2 mine", "new/a": "1"})
				time.Sleep(checkpoint.Brief)
			}, ".", "sure", "new")
		},
		"a job": func(s site, task *checkpoint.Task) {
			must(task.Watch(s.Context(), checkpoint.Command{
				Effects: checkpoint.Effects{Writes: []string{"sure"}},
				Run:     func(checkpoint.Cover) bool { return true },
			}))
			s.put(files{"sure": "1", "unsure": "2 mine"})
		},
		"another chat": func(s site, task *checkpoint.Task) {
			other := s.begin("other")
			s.command(task, func() {
				s.put(files{"sure": "1"})
				s.edit(other, files{"unsure": "2 mine"})
			}, "sure")
			s.end(other)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, files{"sure": "0", "unsure": "0"})
			task := s.begin("chat")
			work(s, task)
			s.end(task)
			request := checkpoint.Request{Kind: checkpoint.KindUndo, Chat: "chat"}
			if concerns := s.asks(request, "unsure"); !slices.Equal(concerns.Doubtful, []string{"unsure"}) {
				t.Errorf("got %+v", concerns)
			}
			_, err := s.answering(request, false)
			must(err)
			s.holds("sure unsure", "0 2 mine")
		})
	}
}

package checkpoint_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
)

// These make the test binary a child that works in a site until it is killed.
const childBase, childJob = "CHECKPOINT_TEST_BASE", "CHECKPOINT_TEST_JOB"

func runChild(base, job string) {
	s := siteAt(nil, base)
	if job == "hang" {
		task := s.NewTask(checkpoint.About{Chat: "chat", Message: "m"})
		s.edit(task, files{"edited": "1"})
		s.command(task, func() {
			s.put(files{"written": "1"})
			fmt.Println("started")
			time.Sleep(time.Minute)
		})
	}
	if job == "hang in git" {
		s.command(s.begin("chat"), func() {
			s.sh("git branch -qD side; git stash clear; git reset -q --hard HEAD~2; " + purge)
			fmt.Println("started")
			time.Sleep(time.Minute)
		})
	}
	fmt.Println("started")
	random := rand.New(rand.NewPCG(1, uint64(len(job))))
	for i := range 10_000 {
		request := []checkpoint.Request{undo, redo}[i%2]
		if job != "undo and redo" {
			request = []checkpoint.Request{undo, undo, redo}[random.IntN(3)]
		}
		if job == "tasks" {
			task := s.begin("chat")
			s.edit(task, files{fmt.Sprint("edited-", os.Getpid(), "-", i): "by a tool"})
			s.command(task, func() { s.put(files{fmt.Sprint("written-", os.Getpid(), "-", i): "by a command"}) })
			s.end(task)
		}
		_, _ = s.answering(request, true) // There may be nothing to do.
	}
	os.Exit(0)
}

// kill starts a child, and kills it once it has worked for so long.
func (s site) kill(job string, after time.Duration) {
	s.Helper()
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), childBase+"="+strings.TrimSuffix(s.root, "/work"), childJob+"="+job)
	var stderr bytes.Buffer
	child.Stderr = &stderr
	out, err := child.StdoutPipe()
	must(err, child.Start())
	_, err = out.Read(make([]byte, 1))
	time.Sleep(after)
	must(err, child.Process.Kill())
	if _ = child.Wait(); stderr.Len() > 0 {
		s.Fatal(stderr.String())
	}
}

func (s site) interrupted() (checkpoint.Step, bool) {
	steps, err := s.List(s.Context(), "")
	must(err)
	return steps[0], steps[0].State == checkpoint.Interrupted
}

func TestATaskThatWasKilledIsKeptApartFromTheNext(t *testing.T) {
	s := newSite(t, files{"edited": "0"})
	s.kill("hang", 0)
	s.run("echo 1 > next")
	s.do(undo)
	s.holds("edited written next", "1 1 -")
	s.asks(undo, "written")
	s.force(undo)
	s.holds("edited written", "0 -")
	if left := append(s.stored("*.base"), s.stored("*.lock")...); left != nil {
		t.Errorf("the store still holds %q", left)
	}
}

func TestATaskThatWasKilledIsContinuedAsOne(t *testing.T) {
	s := newSite(t, files{"edited": "0"})
	s.kill("hang", 0)
	task := s.NewTask(checkpoint.About{Chat: "chat", Message: "m"})
	s.edit(task, files{"later": "1"})
	s.end(task)
	s.lists("1 task standing [edited later written]")
}

func TestAnUndoThatWasKilledIsFinished(t *testing.T) {
	t.Parallel()
	s := newSite(t, files{".gitignore": "node_modules", "node_modules/a": "1", "kind": "1", "nested/.git/HEAD": "1"})
	s.putLarge("one", "one")
	s.putLarge("two", "two")
	for i := range 100 {
		s.put(files{fmt.Sprint("moved/", i): fmt.Sprint("moved ", i), fmt.Sprint("edited/", i): "1"})
	}
	first := s.state()
	s.run(`mv one x; mv two one; mv x two; mv moved there; mv node_modules nested there; rm kind; mkdir kind; touch kind/a
		for f in edited/*; do echo 2 > $f; done`)
	second := s.state()
	caught := 0
	for round := 0; caught < 24; round++ {
		if round == 1000 {
			t.Fatalf("only %d kills came in the middle of an undo", caught)
		}
		s.kill("undo and redo", time.Duration(round*7%60)*time.Millisecond)
		step, cutShort := s.interrupted()
		switch {
		case cutShort && caught%2 == 0:
			caught++
			s.leaves(s.do(checkpoint.Request{Kind: step.Kind}))
		case cutShort:
			caught++
			s.run("true") // The next task finishes it too.
		}
		want := second
		if step.Kind == checkpoint.KindUndo {
			want = first
		}
		if !maps.Equal(s.state(), want) {
			s.is(want)
			t.Fatalf("in round %d, after %+v", round, step.Kind)
		}
	}
}

//go:build unix

package handoff_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/cloudsync/handoff"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

type clone struct {
	git.Repo
	t *testing.T
}

// clones returns two clones of a repository that has a few files.
func clones(t *testing.T) (here, there clone) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	host := sandbox.NewHost(environ.Current())
	t.Cleanup(host.Close)
	top := clone{git.Repo{Runner: host, Dir: t.TempDir()}, t}
	top.sh(`git init -q --bare -b main origin; git init -q -b main here; cd here; git remote add origin ../origin
		mkdir src; echo a > a; echo b > b; echo c > src/c; printf '*.log\nbuild/\n' > .gitignore
		git add .; git commit -qm start; git push -q origin main; git clone -q ../origin ../there`)
	return top.in("here"), top.in("there")
}

func (c clone) in(folder string) clone {
	c.Dir = filepath.Join(c.Dir, folder)
	return c
}

func (c clone) sh(script string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = c.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=alice", "GIT_COMMITTER_NAME=alice", "EMAIL=alice@example.com"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// tree is git's id for all the files that are not ignored, with their modes.
func (c clone) tree() string {
	return c.sh(`export GIT_INDEX_FILE=.git/scratch; rm -f .git/scratch; git add -A; git write-tree`)
}

func deniesNotes(abs string) bool { return filepath.Base(abs) == "notes" }

// hand adds a handoff to earlier ones, by way of an event.
func (c clone) hand(earlier ...handoff.Handoff) []handoff.Handoff {
	c.t.Helper()
	h, _, err := handoff.Collect(c.t.Context(), c.Repo, earlier, deniesNotes)
	c.want(err, "")
	e := chat.Of(chat.Handoff)
	e.Data, _ = json.Marshal(h)
	read, err := handoff.In([]chat.Event{e})
	c.want(err, "")
	return append(earlier, read...)
}

func (c clone) apply(all []handoff.Handoff) error {
	plan, err := handoff.Prepare(c.t.Context(), c.Repo, all, "")
	if err != nil {
		return err
	}
	return plan.Apply()
}

// want checks for an error with a text, or for none.
func (c clone) want(err error, text string) {
	c.t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		c.t.Fatalf("got %v, want %q", err, text)
	}
}

func TestWorkGoesThereAndItsUndoingComesBack(t *testing.T) {
	for name, work := range map[string]string{
		"edits":            `echo more >> a; rm b; mkdir -p new/deep; echo n > 'new/deep/é x'; : > empty`,
		"unpushed commits": `echo more >> a; git mv b moved; git commit -qam one; echo again >> a`,
		"binary":           `printf '\000\377\r\n' > a`,
		"executable":       `chmod +x a`,
		"links":            `ln -s a link; ln -s nowhere dangling; rm b; ln -s src b`,
		"file to folder":   `rm a; mkdir a; echo x > a/x`,
		"folder to file":   `rm -r src; echo x > src`,
		"folder to link":   `mv src lib; ln -s lib src`,
		"link to outside":  `rm -r src; ln -s ../origin src`,
		"beside ignored":   `mkdir new; echo x > new/x; echo y > new/y.log`,
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			start := here.tree()
			here.sh(work)
			all := here.hand()
			there.want(there.apply(all), "")
			if there.tree() != here.tree() {
				t.Fatalf("the files differ:\n%s", there.sh(`git status --short`))
			}
			there.sh(`git clean -qfd; git read-tree --reset -u origin/main`)
			here.want(here.apply(there.hand(all...)), "")
			if here.tree() != start {
				t.Fatalf("the work is not undone:\n%s", here.sh(`git status --short`))
			}
		})
	}
}

func TestIgnoredFilesAndSecretsStay(t *testing.T) {
	here, _ := clones(t)
	_, _, err := handoff.Collect(t.Context(), here.Repo, nil, deniesNotes)
	here.want(err, "nothing to hand over")
	here.sh(`echo x > later`)
	first := here.hand()
	here.sh(`echo later >> .gitignore; echo x > x.log; git add -f x.log; echo KEY=1 > .env; mkdir build; echo private > build/c; rm -r src; ln -s build src`)
	h, leftOut, err := handoff.Collect(t.Context(), here.Repo, first, deniesNotes)
	here.want(err, "")
	var sent []string
	for _, file := range h.Files {
		sent = append(sent, file.Path+":"+string(file.Kind))
	}
	if got := fmt.Sprint(sent, leftOut.Guarded); got != "[.gitignore:file src:link src/c:absent] [.env]" {
		t.Error(got)
	}
}

func TestWhatCannotTravelIsNamed(t *testing.T) {
	here, _ := clones(t)
	here.sh(`dd if=/dev/null of=huge bs=1048576 seek=41`)
	_, _, err := handoff.Collect(t.Context(), here.Repo, nil, deniesNotes)
	here.want(err, "huge")
	if runtime.GOOS == "linux" {
		here.sh(`rm huge; echo x > "$(printf 'caf\351')"`)
		_, _, err = handoff.Collect(t.Context(), here.Repo, nil, deniesNotes)
		here.want(err, "not UTF-8")
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	for name, test := range map[string]struct{ here, there, want string }{
		"edited":       {`echo 1 > b`, `echo 2 > b`, "\n  b\n"},
		"deleted":      {`echo 1 > b`, `rm b`, "\n  b\n"},
		"both made it": {`echo 1 > new`, `echo 2 > new`, "\n  new\n"},
		"behind":       {`git commit -q --allow-empty -m next; git push -q origin main`, `true`, "Pull"},
		"in the way":   {`rm -r src; echo x > src`, `echo x > src/x.log`, "src"},
		"through link": {`mkdir new; echo x > new/x`, `ln -s src new`, "new is a link"},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(test.here + `; echo changed > a`)
			there.sh(test.there)
			before := there.tree()
			there.want(there.apply(here.hand()), test.want)
			if there.tree() != before {
				t.Errorf("files changed:\n%s", there.sh(`git status --short`))
			}
		})
	}
}

func TestAnEditAfterTheDiffIsKept(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo 1 > a; echo 1 > b`)
	plan, err := handoff.Prepare(t.Context(), there.Repo, here.hand(), "")
	there.want(err, "")
	there.sh(`echo late > b`)
	there.want(plan.Apply(), "changed since")
	if got := there.sh(`cat a b`); got != "a\nlate\n" || !strings.Contains(plan.Diff(), "-a\n+1\n") {
		t.Error(got, plan.Diff())
	}
}

func TestAPrivateFileWithCRLFIsReplacedAndStaysPrivate(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo new > a; chmod +x a`)
	there.sh(`printf 'a\r\n' > a; chmod 600 a`)
	there.want(there.apply(here.hand()), "")
	if got := there.sh(`cat a; ls -l a`); !strings.HasPrefix(got, "new\n-rwx------") {
		t.Error(got)
	}
}

func TestAHandoffFromASubfolderAppliesOnlyThere(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo new > src/new`)
	all := here.in("src").hand()
	there.want(there.apply(all), `folder "src"`)
	there.want(there.in("src").apply(all), "")
	if there.tree() != here.tree() {
		t.Error(there.sh(`git status --short`))
	}
}

func TestPathsStayInTheWorkspace(t *testing.T) {
	_, there := clones(t)
	for _, path := range []string{"../x", filepath.Join(there.Dir, "x"), ".git/x", "src/.GIT./x", ".", ""} {
		there.want(there.apply([]handoff.Handoff{{Version: 1, Files: []handoff.File{{Path: path, Kind: handoff.Regular}}}}), "no file of the workspace")
	}
}

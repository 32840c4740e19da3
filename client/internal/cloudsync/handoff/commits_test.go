//go:build unix

package handoff_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/cloudsync/handoff"
)

// state is the branch, its commits and all files.
func (c clone) state() string {
	return c.sh(`git branch --show-current; git log --format=%H`) + c.tree()
}

// everything adds the other branches, the index, and the ignored files.
func (c clone) everything() string {
	return c.state() + c.sh(`git for-each-ref; git ls-files --stage; find . -name '*.log' -type f -exec cat {} +`)
}

func (c clone) wantLike(other clone) {
	c.t.Helper()
	if c.state() != other.state() {
		c.t.Fatalf("got\n%s%swant\n%s", c.state(), c.sh(`git status --short`), other.state())
	}
	c.sh(`git diff --cached --quiet; git fsck --no-dangling`)
}

const (
	onFeature = `git switch -qc feature; echo 1 > a; git commit -qam one; `
	// pushedSince has the remote gain a commit, which the other clone fetches.
	pushedSince = `echo p > pushed; git rm -q src/c; git add .; git commit -qm pushed; git push -q origin main; `
	whatGitHas  = `git rev-parse --symbolic-full-name HEAD; git rev-parse HEAD; git for-each-ref; git ls-files --stage`
	// madeUpToken is put together by the shell, so that no scanner finds it here.
	madeUpToken = `"gh"p_Zq81LmXv04TbRw7NcKd52HsYe93UaFgJo6Pi`
)

func TestTheBranchAndItsCommitsArrive(t *testing.T) {
	for name, test := range map[string]struct{ here, there string }{
		"new branch":        {onFeature + `git mv b moved; git commit -qm two; echo 2 > a; echo n > new`, `true`},
		"same branch":       {`echo 1 > a; git commit -qam one; rm b`, `touch -t 200001010000 a b`},
		"only a name":       {`git switch -qc topic/é; echo 1 > a`, `true`},
		"empty commit":      {`git commit -q --allow-empty -m empty`, `true`},
		"taken back":        {onFeature + `echo a > a`, `true`},
		"untracked again":   {`git rm -q --cached b; echo b >> .gitignore; git commit -qam untrack`, `true`},
		"added by force":    {`echo x > x.log; git add -f x.log; git commit -qm log`, `true`},
		"file to folder":    {`git rm -q a; mkdir a; echo x > a/x; ln -s b l; chmod +x b; git add .; git commit -qm swap`, `true`},
		"detached":          {`git switch -q --detach; echo 1 > a; git commit -qam one`, `true`},
		"only fetched":      {pushedSince + onFeature, `git fetch -q; touch -t 200001010000 src/c`},
		"merge":             {onFeature + `git switch -q main; ` + pushedSince + `git switch -q feature; git merge -q main -m merge`, `git fetch -q`},
		"from other commit": {onFeature, `git switch -qc mine; echo 2 > a; echo 2 > b; echo m > m; git add .; git commit -qm mine`},
		"no remote":         {`git remote remove origin; echo 1 > a`, `rm -rf .git .gitignore *; git init -qb other`},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(test.here)
			there.sh(test.there)
			all := here.hand()
			there.want(there.apply(all), "")
			there.wantLike(here)
			again, err := handoff.Prepare(t.Context(), there.Repo, all, "")
			there.want(err, "")
			if !again.Empty() {
				t.Errorf("a second time changes:\n%s", again.Diff())
			}
		})
	}
}

func TestCommitsComeBackOverTheWorkThatWasLeft(t *testing.T) {
	here, there := clones(t)
	here.sh(onFeature + `echo 2 > a; echo n > new; git add new; echo gone > gone`)
	all := here.hand()
	there.want(there.apply(all), "")
	there.sh(`rm gone; echo 3 > a; git add .; git commit -qm two; echo 4 > b`)
	here.want(here.apply(there.hand(all...)), "")
	here.wantLike(there)
}

func TestLocalWorkBesideTheHandoffStays(t *testing.T) {
	here, there := clones(t)
	here.sh(onFeature)
	there.sh(`echo mine > b; echo u > untracked`)
	all := here.hand()
	there.want(there.apply(all), "")
	there.sh(`echo later > a; git commit -qm later a`)
	tip := there.sh(`git rev-parse HEAD`)

	here.sh(`echo new > src/c`)
	there.want(there.apply(here.hand(all...)), "")
	if got := there.sh(`git rev-parse HEAD; cat a b untracked src/c`); got != tip+"later\nmine\nu\nnew\n" {
		t.Error(got)
	}
	here.sh(`echo clash > a`)
	there.want(there.apply(here.hand(all...)), "")
	if got := there.sh(`git rev-parse feature; git branch --show-current; cat a b`); got != tip+"feature-handoff\nclash\nmine\n" {
		t.Error(got)
	}
}

func TestWorkWhoseBranchIsTakenComesOnAnother(t *testing.T) {
	const mine = `git switch -qc feature; echo 2 > b; git commit -qam mine; `
	const pulled = `echo 2 > a; git commit -qam theirs; git push -q`
	for name, test := range map[string]struct{ here, there, branch string }{
		"diverged":        {onFeature + `echo n > new`, mine, "feature-handoff"},
		"twice":           {onFeature, mine + `git branch feature-handoff`, "feature-handoff-2"},
		"pulled":          {`echo 1 > a; git commit -qam one`, pulled, "main-handoff"},
		"without commits": {`echo 1 > a`, pulled, "main-handoff"},
		"in a worktree":   {onFeature, `git worktree add -q -b feature ../linked`, "feature-handoff"},
		"name below":      {onFeature, `git branch feature/x`, "feature-handoff"},
		"name above":      {onFeature + `git branch -m topic/x`, `git branch topic`, "topic-x-handoff"},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(test.here)
			there.sh(test.there)
			branches, all := there.sh(`git for-each-ref`), here.hand()
			for range 2 {
				there.want(there.apply(all), "")
			}
			here.sh(`git branch -m ` + test.branch)
			there.wantLike(here)
			if got := there.sh(`git for-each-ref | grep -v /` + test.branch + `$`); got != branches {
				t.Errorf("the other branches were\n%sand are\n%s", branches, got)
			}
		})
	}
}

func TestWhereGitCannotMoveTheWorkComesAsFiles(t *testing.T) {
	for name, test := range map[string]struct{ there, why string }{
		"staged":       {`echo 2 > b; git add b`, "\n  b\n"},
		"loose commit": {`git switch -q --detach; git commit -q --allow-empty -m loose`, "on no branch"},
		"merging":      {`git rev-parse HEAD > .git/MERGE_HEAD`, "in the middle"},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(onFeature)
			there.sh(test.there)
			before := there.sh(whatGitHas)
			plan, err := handoff.Prepare(t.Context(), there.Repo, here.hand(), "")
			there.want(err, "")
			there.want(plan.Apply(), "")
			if got := there.sh(whatGitHas + `; cat a`); got != before+"1\n" || !strings.Contains(plan.Remark, test.why) {
				t.Error(got, plan.Remark)
			}
		})
	}
}

func TestACheckoutWithABranchOfItsOwnStaysOnIt(t *testing.T) {
	here, there := clones(t)
	apply := func(all []handoff.Handoff) string {
		plan, err := handoff.Prepare(t.Context(), there.Repo, all, "main")
		there.want(err, "")
		there.want(plan.Apply(), "")
		return there.sh(`git branch; git log --format=%s; cat a`)
	}
	here.sh(onFeature)
	all := here.hand()
	if got := apply(all); got != "* main\none\nstart\n1\n" {
		t.Error(got)
	}
	there.sh(`git commit -q --allow-empty -m mine`)
	here.sh(`echo 2 > a; git commit -qam two`)
	if got := apply(here.hand(all...)); got != "* main\nmine\none\nstart\n2\n" {
		t.Error(got)
	}
}

func TestWhatAnUndoTookBackComesAgain(t *testing.T) {
	for name, since := range map[string]string{"the same handoff": `true`, "a later one": `echo q > pushed; git commit -qam two`} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(`echo 2 > a; echo 2 > b; ` + pushedSince + `echo 1 > a; git commit -qam one; echo n > new`)
			there.sh(`git fetch -q`)
			all := here.hand()
			there.want(there.apply(all), "")
			there.sh(`rm new; git restore --source=HEAD@{1} .`)
			here.sh(since)
			there.want(there.apply(here.hand(all...)), "")
			there.wantLike(here)
		})
	}
}

func TestARefusedBranchChangesNothing(t *testing.T) {
	for name, test := range map[string]struct{ here, there, want string }{
		"edited":              {onFeature, `echo 2 > a`, "\n  a\n"},
		"diverged and edited": {onFeature, `git switch -qc feature; git commit -q --allow-empty -m mine; echo 2 > a`, "\n  a\n"},
		"not fetched":         {pushedSince + onFeature, `true`, "Pull or fetch"},
		"in git's way":        {pushedSince + onFeature, `git fetch -q; echo 2 > src/c`, "\n  src/c\n"},
		"only staged":         {pushedSince + onFeature, `git fetch -q; echo 2 > a; git add a; echo a > a`, "\n  a\n"},
		"ignored":             {`echo 1 > x.log; git add -f x.log; ` + pushedSince + onFeature, `git fetch -q; echo 2 > x.log`, "\n  x.log\n"},
		"ignored below":       {pushedSince + onFeature, `git fetch -q; mkdir pushed; echo 2 > pushed/x.log`, "\n  pushed\n"},
		"unrelated":           {onFeature, `git switch -q --orphan o; git commit -q --allow-empty -m o`, "no history"},
		// These two fail after git has changed files.
		"locked branch":   {pushedSince + onFeature, `git fetch -q; touch .git/refs/heads/feature.lock`, "refs/heads/feature"},
		"file in the way": {pushedSince + onFeature + `mkdir new; echo x > new/x`, `git fetch -q; ln -s src new`, "new is a link"},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(test.here)
			there.sh(test.there)
			before := there.everything()
			there.want(there.apply(here.hand()), test.want)
			if after := there.everything(); after != before {
				t.Errorf("before:\n%safter:\n%s", before, after)
			}
		})
	}
}

func TestWithoutCommitsTheFilesComeEvenIfTheBranchCannot(t *testing.T) {
	here, there := clones(t)
	here.sh(`echo 1 > a`)
	there.sh(`git switch -qc mine; git worktree add -q ../linked main`)
	plan, err := handoff.Prepare(t.Context(), there.Repo, here.hand(), "")
	there.want(err, "")
	there.want(plan.Apply(), "")
	if got := there.sh(`git branch --show-current; cat a`); got != "mine\n1\n" || !strings.Contains(plan.Remark, "the branch main is checked out in") {
		t.Error(got, plan.Remark)
	}
}

func TestCommitsThatHoldWhatMustStayTravelAsFiles(t *testing.T) {
	const removed = `; git add -f .; git commit -qm add; git rm -q $f; git commit -qm remove`
	for name, test := range map[string]struct{ work, want string }{
		"guarded name": {`f=.env; echo KEY=1 > $f` + removed, ".env"},
		"token":        {`f=deploy; echo ` + madeUpToken + ` > $f` + removed, "deploy"},
		"denied":       {`f=src/notes; echo private > $f` + removed, "src/notes, which a rule denies"},
		"copied":       {`f=notes; echo private > $f; cp $f copy` + removed, "notes, which a rule denies"},
		"message":      {`git commit -q --allow-empty -m ` + madeUpToken, "the message of"},
		"in a merge": {`git switch -qc side main; git commit -q --allow-empty -m side; git switch -q feature
			git merge -q --no-commit side; f=.env; echo KEY=1 > $f` + removed, ".env"},
		"replaced": {`f=deploy; echo ` + madeUpToken + ` > $f; id=$(git hash-object $f)` + removed + `; git replace $id HEAD:b`, "deploy"},
		"large":    {`f=huge; dd if=/dev/null of=$f bs=1048576 seek=41` + removed, "40 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			here, there := clones(t)
			here.sh(onFeature + test.work)
			h, leftOut, err := handoff.Collect(t.Context(), here.Repo, nil, deniesNotes)
			here.want(err, "")
			if len(h.Checkout.Pack) > 0 || !strings.Contains(leftOut.Commits, test.want) {
				t.Fatalf("a pack of %d bytes, and %q", len(h.Checkout.Pack), leftOut.Commits)
			}
			there.want(there.apply([]handoff.Handoff{h}), "")
			if got := there.sh(`git branch --show-current; git log --format=%s; cat a`); got != "feature\nstart\n1\n" {
				t.Error(got)
			}
		})
	}
}

func TestCommitsFromASubfolderTravelIfTheyKeepToIt(t *testing.T) {
	here, there := clones(t)
	here.sh(`git switch -qc feature; echo 1 > src/c; git commit -qam one; echo 2 > src/d`)
	there.want(there.in("src").apply(here.in("src").hand()), "")
	there.wantLike(here)

	here.sh(`echo 1 > a; git commit -qam two`)
	_, leftOut, err := handoff.Collect(t.Context(), here.in("src").Repo, nil, deniesNotes)
	here.want(err, "")
	if !strings.Contains(leftOut.Commits, "outside the workspace") {
		t.Error(leftOut)
	}
}

func TestACheckoutIsNotBelieved(t *testing.T) {
	here, there := clones(t)
	here.sh(onFeature)
	good, before := here.hand()[0], there.sh(whatGitHas)
	for _, spoil := range []func(*handoff.Checkout){
		func(c *handoff.Checkout) { c.Pack = c.Pack[:len(c.Pack)/2] },
		func(c *handoff.Checkout) { c.Commit = "--all" },
		func(c *handoff.Checkout) { c.Commit = strings.Repeat("1", 40) },
		func(c *handoff.Checkout) { c.Commit = strings.TrimSpace(there.sh(`git rev-parse HEAD:a`)) },
		func(c *handoff.Checkout) { c.Branch = "../../config" },
		func(c *handoff.Checkout) { c.Branch = "-f" },
		func(c *handoff.Checkout) { c.Branch = "HEAD" },
		func(c *handoff.Checkout) {
			c.Commit = strings.TrimSpace(here.sh(`inner=$(git rev-parse HEAD:src)
				git commit-tree -p main -m bad $(printf '040000 tree %s\t.git\n' $inner | git mktree)`))
			c.Pack = []byte(here.sh(`printf '` + c.Commit + `\n^main\n' | git pack-objects -q --revs --stdout`))
		},
	} {
		bad := good
		spoil(&bad.Checkout)
		there.want(there.apply([]handoff.Handoff{bad}), "")
	}
	if there.sh(whatGitHas+`; cat a`) != before+"1\n" {
		t.Error(there.sh(`git status`))
	}
}

// A client that knows nothing of checkouts reads the rest, and must get all of the work from it.
func TestTheFilesAloneAreAllOfTheWork(t *testing.T) {
	here, there := clones(t)
	here.sh(onFeature + `git mv b moved; git commit -qm two; echo n > new`)
	h := here.hand()[0]
	id := h.ID()
	h.Checkout = handoff.Checkout{}
	there.want(there.apply([]handoff.Handoff{h}), "")
	encoded, _ := json.Marshal(h)
	if there.tree() != here.tree() || h.ID() != id || bytes.Contains(encoded, []byte("checkout")) {
		t.Error(there.sh(`git status --short`), string(encoded))
	}
}

// Never change the saved handoff: people's chats have ones like it.
func TestASavedHandoffWithCommitsApplies(t *testing.T) {
	_, there := clones(t)
	there.sh(`rm -rf .git .gitignore *; git init -q`)
	e := chat.Of(chat.Handoff)
	var err error
	e.Data, err = os.ReadFile("testdata/checkout-1.json")
	there.want(err, "")
	all, err := handoff.In([]chat.Event{e})
	there.want(err, "")
	there.want(there.apply(all), "")
	got := there.sh(`git branch --show-current; git rev-parse HEAD; git status --short; cat recipe.txt`)
	if got != "jam\n7479d0f1db51af5e080ddf0310cef5d1cc6670ea\n M recipe.txt\napples\npears\n" {
		t.Error(got)
	}
}

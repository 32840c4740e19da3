package running

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/cloudsync/handoff"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/git"
)

// handoffs looks at every branch: work comes back on another one when both machines went on.
func (c *Chat) handoffs(ctx context.Context) ([]handoff.Handoff, error) {
	if len(c.branch.History()) == 0 {
		return nil, nil
	}
	tree, err := c.Chats.Load(ctx, c.branch.ID())
	if err != nil {
		return nil, err
	}
	return handoff.In(tree.Events)
}

// takenKey names the mark that this workspace has made or applied a handoff.
func (c *Chat) takenKey(h handoff.Handoff) string {
	return fmt.Sprintf("handoff:%x", sha256.Sum256([]byte(h.ID()+c.Root)))
}

// taken leaves out the handoffs that this workspace never had. Their files are not missing
// here because someone undid them, and must not travel back as if they were.
func (c *Chat) taken(ctx context.Context) (taken []handoff.Handoff, err error) {
	all, err := c.handoffs(ctx)
	for i, h := range all {
		mark, err := c.Chats.State(ctx, c.takenKey(h))
		switch {
		case err != nil:
			return nil, err
		case mark != "":
			taken = append(taken, h)
		case i == len(all)-1:
			c.Notify("The chat's last handoff was not applied here, so this one does not include its work.")
		}
	}
	return taken, err
}

// Handoff adds the workspace's unpushed work to the chat.
func (c *Chat) Handoff(ctx context.Context) Result {
	if err := c.confirmFolder(ctx); err != nil {
		return Result{Err: err}
	}
	earlier, err := c.taken(ctx)
	if err != nil {
		return Result{Err: err}
	}
	work, leftOut, err := handoff.Collect(ctx, c.Tools.Git(), earlier, c.Gate.Policy().Denies)
	c.tellLeftOut(leftOut)
	if err != nil {
		return Result{Err: err}
	}
	if len(c.branch.History()) == 0 {
		// A chat belongs to a project by its messages.
		opening := chat.Said(model.Message{Role: model.User, Text: "Hand over the work in " + filepath.Base(c.Root)})
		opening.Project = c.Project(ctx)
		err = c.Record(ctx, opening)
	}
	e := chat.Of(chat.Handoff)
	e.Text = "Handed over the unpushed work: " + describeHandoff(work) + "."
	e.Data, _ = json.Marshal(work)
	if err == nil {
		err = c.Record(ctx, e)
	}
	if err == nil {
		err = c.Chats.SetState(ctx, c.takenKey(work), "made")
	}
	if err != nil {
		return Result{Err: err}
	}
	travel := "Sync is off, so carry it with `agent-code chats export`."
	if syncer := c.Syncer(); syncer != nil {
		travel = "It syncs with the chat."
		if _, err := syncer.Sync(ctx, syncing.ChatsOnly); err != nil {
			travel = "It has not synced yet (" + syncer.State().String() + "); run `agent-code sync` before you leave."
		}
	}
	return Result{Text: fmt.Sprintf("%s %s\nOn the other machine, use /apply in this chat, or `agent-code chats apply %s`.", e.Text, travel, c.branch.ID())}
}

func describeHandoff(work handoff.Handoff) string {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprintf("%d %s", n, noun)
	}
	text := count(len(work.Files), "file")
	if work.Checkout.Commits > 0 {
		text += " and " + count(work.Checkout.Commits, "commit")
	}
	if work.Checkout.Branch != "" {
		text += ", on the branch " + work.Checkout.Branch
	}
	return text
}

func (c *Chat) tellLeftOut(leftOut handoff.LeftOut) {
	if len(leftOut.Guarded) > 0 {
		c.Notify("Left out, because they may hold secrets: " + strings.Join(leftOut.Guarded, ", "))
	}
	if len(leftOut.Denied) > 0 {
		c.Notify("Left out, because a rule denies reading them: " + strings.Join(leftOut.Denied, ", "))
	}
	if leftOut.Commits != "" {
		c.Notify("The unpushed commits stay here, because " + leftOut.Commits + ". Their work travels as files.")
	}
}

// Apply shows the chat's newest handoff and, once confirmed, applies it after a checkpoint.
func (c *Chat) Apply(ctx context.Context) Result {
	all, err := c.handoffs(ctx)
	if err != nil {
		return Result{Err: err}
	}
	ownBranch := ""
	if c.worktree != nil {
		ownBranch = c.worktree.Branch
	}
	plan, err := handoff.Prepare(ctx, c.Tools.Git(), all, ownBranch)
	if err != nil {
		return Result{Err: err}
	}
	plan.DataDir = c.Settings.Paths.Data
	plan.Record = func(ctx context.Context, paths []string, change func() error) error {
		return c.recording.EditCheckout(ctx, paths, change)
	}
	if plan.Remark != "" {
		c.Notify(plan.Remark)
	}
	mark := func() error {
		return c.Chats.SetState(context.WithoutCancel(ctx), c.takenKey(all[len(all)-1]), "applied")
	}
	if plan.Empty() {
		return Result{Text: "The workspace has the handed-over work already.", Err: mark()}
	}
	if err := ask.Confirm(ctx, c.Asker, "Apply these changes to "+c.Root+"?", plan.Diff()); err != nil {
		return Result{Err: err}
	}
	result := c.asTask(ctx, "Apply the handed-over work", plan.Apply)
	if result.Err != nil {
		return result
	}
	c.Mention("The person applied the work handed over from another machine.")
	result.Text, result.Err = c.describeApplied(plan, result.Changes), mark()
	return result
}

// describeApplied promises no more than undo does, which never takes a commit off a branch.
func (c *Chat) describeApplied(plan *handoff.Plan, changes []chat.Change) string {
	from, to := plan.Moves()
	atTop := git.Top(c.Root) == c.Root
	done, undo := "Applied", "undo takes it back"
	if from != to {
		done = fmt.Sprintf("Applied, on %s at %s", cmp.Or(to.Branch, "no branch"), to.ShortCommit())
		undo = "undo takes the files back, and leaves the commits"
	}
	switch {
	case slices.ContainsFunc(changes, func(change chat.Change) bool { return change.Unrestorable }):
		undo = "undo cannot take all of it back"
	case from.Commit != "" && from.Name() != to.Name() && atTop:
		undo = "undo goes back to " + from.Name() + ", and leaves the commits"
	case len(changes) == 0:
		return done + ". No file had to change."
	}
	return done + "; " + undo + ". " + chat.DescribeChanges(changes)
}

package undo

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/git"
)

func (o Options) askAboutBranch(ctx context.Context, c *checkpoint.Concerns, request *checkpoint.Request) error {
	if c.Branch == nil {
		return nil
	}
	from, to := c.Branch.From.Name(), c.Branch.To.Name()
	detail := fmt.Sprintf("The branch moved in %s. Its files belong on %s, and %s is checked out.", Describe(c.Task), to, from)
	if git.Top(o.Git.Dir) != o.Git.Dir {
		// Files outside the workspace would have to change with the branch, and they have no checkpoint.
		request.Stay = true
		return ask.Confirm(ctx, o.Asker, fmt.Sprintf("Change the files and stay on %s? To go back instead, first switch to %s with git.", from, to), detail)
	}
	yes, err := o.goAhead(ctx, fmt.Sprintf("Switch back to %s too? No commit is lost.", to), detail)
	if yes {
		request.Switch = o.switchBranch
	}
	request.Stay = !yes
	return err
}

// switchBranch does the part of `git switch` that leaves the files alone, which the undo then
// changes. Like that command it carries staged changes over, and refuses where it cannot.
func (o Options) switchBranch(ctx context.Context, move checkpoint.BranchMove) error {
	target := move.To.Commit
	if move.To.Branch != "" && !move.Restores {
		target = git.BranchPrefix + move.To.Branch
	}
	if _, err := o.Git.Output(ctx, "read-tree", "-m", "-i", "HEAD", target); err != nil {
		return fmt.Errorf("cannot switch to %s, so nothing was changed: %w\nCommit or unstage what is staged, or skip the switch", move.To.Name(), err)
	}
	if _, err := o.Git.Output(context.WithoutCancel(ctx), move.To.PointingCommand("agent-code undo")...); err != nil {
		return fmt.Errorf("cannot switch to %s: %w", move.To.Name(), err)
	}
	return nil
}

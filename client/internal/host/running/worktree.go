package running

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/app/undo"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/worktree"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// ResolveFlag answers the question whether the task should resolve a merge's conflicts.
const ResolveFlag = "--resolve"

// ErrNoWorktree is the error of a command that needs one.
var ErrNoWorktree = errors.New("this chat has no worktree: it works in the folder itself")

func (c *Chat) worktrees() worktree.Store {
	return worktree.Store{DataDir: c.Settings.Paths.Data, Env: c.Settings.Env}
}

// NewWorktree makes a worktree of the workspace, for the chat to move to.
func (c *Chat) NewWorktree(ctx context.Context) (workspace string, err error) {
	if start := c.app.Folder().Start; start != "" {
		return "", fmt.Errorf("the settings in %s choose this workspace, and a worktree would lack their rules; open %s itself to have one", start, c.Root)
	}
	made, remarks, err := c.worktrees().Create(ctx, c.Root, worktree.NameFor(c.branch.ID()))
	if err != nil {
		return "", err
	}
	for _, remark := range remarks {
		c.Notify(remark)
	}
	return made.Workspace, nil
}

// NoteMove notes that the chat is this workspace's from now on, although it ran in from.
func (c *Chat) NoteMove(ctx context.Context, from string) error {
	if len(c.branch.History()) > 0 && from != c.Root {
		c.Mention(fmt.Sprintf("This chat has moved from %s to %s, whose files may differ.", from, c.Root))
	}
	stored, _ := c.Chats.Find(ctx, c.branch.ID()) // A chat without a message has accepted nothing.
	folder := c.app.Folder()
	folder.Accepted = stored.Accepted
	return c.Chats.SetFolder(ctx, c.branch.ID(), folder)
}

// DropUnusedWorktree removes the worktree of a chat that never had a message, unless it holds anything.
func (c *Chat) DropUnusedWorktree(ctx context.Context) error {
	mine := c.worktree != nil && c.worktree.IsOf(c.branch.ID())
	if !mine || len(c.branch.History()) > 0 {
		return nil
	}
	plan, err := c.reviewWorktree(ctx)
	if err != nil || len(plan.Files)+len(plan.Ignored)+plan.Commits > 0 {
		return err
	}
	return c.worktree.Discard(ctx)
}

func (c *Chat) reviewWorktree(ctx context.Context) (*worktree.Plan, error) {
	if c.worktree == nil {
		return nil, ErrNoWorktree
	}
	policy, top := c.Gate.Policy(), git.Top(c.Root)
	return c.worktree.Review(ctx, func(path string) bool { return policy.Showable(filepath.Join(top, path)) })
}

// ReviewWorktree shows what a merge would change.
func (c *Chat) ReviewWorktree(ctx context.Context) Result {
	plan, err := c.reviewWorktree(ctx)
	if err != nil {
		return Result{Err: err}
	}
	for _, remark := range RemarksOn(plan, c.worktree.Origin) {
		c.Notify(remark)
	}
	return Result{Text: plan.Diff(), Changes: ChangesOf(plan)}
}

// RemarksOn says what a plan's diff does not show.
func RemarksOn(plan *worktree.Plan, origin string) (remarks []string) {
	if conflicts := plan.Conflicts(); conflicts != nil {
		remarks = append(remarks, "These conflict with "+origin+":"+undo.Listed(conflicts))
	}
	if len(plan.Files) == 0 {
		remarks = append(remarks, "The worktree has no change that "+origin+" lacks.")
	}
	return append(remarks, nonEmpty(plan.CommitNote(), ignoredNote(plan))...)
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// ChangesOf lists the files of a plan.
func ChangesOf(plan *worktree.Plan) (changes []chat.Change) {
	for _, file := range plan.Files {
		changes = append(changes, chat.Change{Path: file.Path, Status: file.Status, Added: file.Added, Deleted: file.Deleted, Binary: file.Binary})
	}
	return changes
}

// ignoredNote names what goes with a worktree although no diff shows it.
func ignoredNote(plan *worktree.Plan) string {
	if plan.Ignored == nil {
		return ""
	}
	return "Git does not track these, so they are not merged, and are removed with the worktree:" + undo.Listed(plan.Ignored)
}

// confirmRemoval asks, unless the worktree would be taken from under a task of another chat, such as a fork.
func (c *Chat) confirmRemoval(ctx context.Context, question string, details ...string) error {
	checkAlone := func() error {
		if other := c.OtherAtWork(c.Root); other != "" {
			return protocol.Errorf(protocol.CodeBusy, "the chat %s is at work in this worktree too; stop its task, or wait for its end", other)
		}
		return nil
	}
	if err := checkAlone(); err != nil {
		return err
	}
	if c.Status().RunningJobs > 0 {
		details = slices.Insert(details, 0, "The chat's background jobs end with its worktree.")
	}
	if err := ask.Confirm(ctx, c.Asker, question, strings.Join(nonEmpty(details...), "\n")); err != nil {
		return err
	}
	return checkAlone()
}

// Merge shows the worktree's work and, once confirmed, applies it to the folder that it was made from.
// The chat then goes on there.
func (c *Chat) Merge(ctx context.Context) Result {
	plan, err := c.reviewWorktree(ctx)
	if err != nil {
		return Result{Err: err}
	}
	if err := checkMergeable(plan); err != nil {
		return Result{Err: err}
	}
	if plan.Conflicts() != nil {
		return c.offerConflicts(ctx, plan)
	}
	origin := c.worktree.Origin
	question := "Merge these changes into " + origin + ", and remove the worktree?"
	if len(plan.Files) == 0 {
		question = "The worktree has no change that " + origin + " lacks. Remove it?"
	}
	var crowded string
	if other := c.OtherAtWork(origin); other != "" {
		crowded = "The chat " + other + " is at work in that folder, and its files would change under it."
	}
	// The diff may fill the screen, so what could be lost comes first.
	if err := c.confirmRemoval(ctx, question, crowded, ignoredNote(plan), plan.CommitNote(), strings.TrimSpace(plan.Diff())); err != nil {
		return Result{Err: err}
	}

	// A job must not change the worktree under the merge. The chat gets new tools, whatever the outcome.
	c.Tools.Close()
	// The merge is a task in the origin's history, so that undo takes it back there.
	about := checkpoint.About{Chat: c.branch.ID(), Title: Headline("Merge: " + c.Status().Title)}
	c.recording = checkpoint.Open(c.Settings.Paths.Data, origin).NewTask(about)
	remarks, err := plan.Merge(ctx, c.recordEdit)
	result := Result{Err: err, Workspace: c.Root}
	c.endRecording(context.WithoutCancel(ctx), &result)
	if err != nil {
		return result
	}
	lines := []string{"The worktree is removed, and the chat goes on in " + origin + "."}
	if len(plan.Files) > 0 {
		result.Changes = ChangesOf(plan)
		lines = []string{"Merged into " + origin + ", where the chat goes on. " + chat.DescribeChanges(result.Changes)}
	}
	result.Text, result.Workspace = strings.Join(slices.Concat(lines, remarks), "\n"), origin
	return result
}

// checkMergeable refuses a plan with files that no task could make fit.
func checkMergeable(plan *worktree.Plan) error {
	var problems []string
	for _, file := range plan.Files {
		if file.Problem != "" {
			problems = append(problems, file.Path+": "+file.Problem)
		}
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("nothing was merged, because these cannot be:%s", undo.Listed(problems))
}

// offerConflicts merges nothing. With the person's yes it starts a task that resolves them in the worktree.
func (c *Chat) offerConflicts(ctx context.Context, plan *worktree.Plan) Result {
	origin, listed := c.worktree.Origin, undo.Listed(plan.Conflicts())
	err := ask.Require(ctx, c.Asker, ask.Question{
		Text:   "Bring that folder's changes into the worktree, and have the agent resolve the conflicts?",
		Detail: "Nothing was merged, because these conflict with " + origin + ":" + listed, Flag: ResolveFlag,
	})
	if err != nil {
		return Result{Err: protocol.Errorf(protocol.CodeConflict, "nothing was merged, because these conflict with %s:%s", origin, listed)}
	}
	// This is kept out of undo, which would take the files back and leave the worktree's base moved on.
	unrecorded := func(_ context.Context, _ []string, change func() error) error { return change() }
	if err := plan.TakeInOrigin(ctx, unrecorded); err != nil {
		return Result{Err: err}
	}
	result := c.Send(ctx, Input{Text: "The main checkout has changed, and its changes are now in this one. " +
		"Resolve the conflicts in these files, so that both sides' intent is kept, and remove the conflict markers. " +
		"A file without markers is as you left it: if you cannot settle that from here, say so." + listed})
	c.Notify("Nothing is merged yet. Merge again once the conflicts are resolved.")
	return result
}

// Discard removes the worktree, once confirmed. The chat then goes on in the folder that it was made from.
func (c *Chat) Discard(ctx context.Context) Result {
	if c.worktree == nil {
		return Result{Err: ErrNoWorktree}
	}
	var details []string
	discard := c.worktree.Discard
	if plan, err := c.reviewWorktree(ctx); err != nil {
		details = []string{"What it holds cannot be told: " + err.Error()}
	} else {
		discard, details = plan.Discard, lossesOf(plan)
	}
	if err := c.confirmRemoval(ctx, "Discard the worktree and its branch "+c.worktree.Branch+"?", details...); err != nil {
		return Result{Err: err}
	}
	c.Tools.Close()
	if err := discard(ctx); err != nil {
		return Result{Err: err, Workspace: c.Root}
	}
	text := "Discarded the worktree."
	if workspace.IsFolder(c.worktree.Origin) {
		text += " The chat goes on in " + c.worktree.Origin + "."
	}
	return Result{Text: text, Workspace: c.worktree.Origin}
}

// lossesOf words what discarding would lose.
func lossesOf(plan *worktree.Plan) (losses []string) {
	if len(plan.Files) > 0 {
		losses = append(losses, "This work is not merged, and is lost for good. "+chat.DescribeChanges(ChangesOf(plan)))
	}
	if plan.Commits > 0 {
		losses = append(losses, fmt.Sprintf("Commits that only it has, and that are lost: %d.", plan.Commits))
	}
	return append(losses, ignoredNote(plan))
}

package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
)

// Concerns is the error of a request that needs the person's word. Nothing was changed. The caller
// asks, fills in the request's answers and makes it again. The lists are sorted slash paths.
type Concerns struct {
	Task Step
	// Edited have changed since the task, or since the step that the request reverses.
	Edited []string
	// Doubtful may have been changed by someone else while the task ran.
	Doubtful []string
	// Backups would be removed, and may hold all that remains of Lost, which cannot be restored.
	Backups, Lost []string
	// Branch is set if the files belong on another branch than the one that is checked out.
	Branch *BranchMove

	// Futile says that an undo can take nothing back, for the reasons in Left and Gap. It is then the only concern.
	Futile bool
	Left   []Left
	Gap    string
}

func (c *Concerns) Error() string {
	return fmt.Sprintf("task %d needs an answer about %q", c.Task.ID, c.Paths())
}

// Paths lists all that need an answer.
func (c *Concerns) Paths() []string { return slices.Concat(c.Edited, c.Doubtful, c.Backups) }

// concerns lists what in a plan has not been answered yet.
func (p *plan) concerns(request Request, losses []loss) *Concerns {
	c := &Concerns{}
	for _, name := range p.touched() {
		is := p.present(name)
		removes := is.isFile() && !p.sources[name] && p.steps[name].kind == absent
		switch {
		case request.Answers[name]:
		case request.Kind == KindRestore && !is.exists():
		case p.edited(name):
			c.Edited = append(c.Edited, name)
		case p.expected[name].has(doubtful) && is.kind != folder:
			c.Doubtful = append(c.Doubtful, name)
		case removes && len(losses) > 0 && is.size >= losses[0].leastBackup:
			c.Backups = append(c.Backups, name)
		}
	}
	for _, l := range losses {
		c.Lost = append(c.Lost, l.path)
	}
	return c
}

// loss is something that a task destroyed and that nothing can bring back.
type loss struct {
	path string
	// leastBackup is how large a file must be for undo to ask whether it is a copy. Asking about
	// every new file beside a rebuilt program would only tire.
	leastBackup int64
}

// losses lists, the smallest backup first, what the task of an undo and the tasks after it have destroyed.
func (a *access) losses(h history, request Request, subject *record, p *plan) (losses []loss) {
	const usualCompression, bestCompression, leastArchive = 20, 2000, 8 << 10
	if !request.Kind.Back() {
		return nil
	}
	for _, task := range h {
		if task.number < subject.number || !task.isTask() || a.loadTrees(task) != nil {
			continue
		}
		moves := renames(task.after, task.before)
		for _, name := range task.before.paths() {
			was, is := task.before[name], task.after[name]
			_, moved := moves[name]
			comesBack := moved && (task != subject || p.left[name] == "")
			stillThere := was.closed() && was.identity() == is.identity()
			if was.kind != unsaved && was.kind != bulk || comesBack || stillThere {
				continue
			}
			l := loss{path: task.shown(name)}
			switch {
			case is.isFile():
				l.leastBackup = was.size / usualCompression
			case task != subject:
				l.leastBackup = max(was.size/bestCompression, leastArchive)
			}
			losses = append(losses, l)
		}
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Compare(a.leastBackup, b.leastBackup) })
	return losses
}

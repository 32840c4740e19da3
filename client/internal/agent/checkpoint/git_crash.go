package checkpoint

import (
	"context"
	"maps"
)

// endGitAfterCrash takes what has changed in the repositories for the task's work, in doubt.
// base has their files from before its first command.
func (a *access) endGitAfterCrash(ctx context.Context, task *record, base tree) error {
	var repositories []*repository
	for _, f := range task.Git {
		first := &gitState{gitFolder: f, store: a.objects, files: base.partOf(f, task.Git)}
		if len(first.files) == 0 {
			continue
		}
		r, since := newRepository(first), &record{before: tree{}, after: tree{}}
		// What cannot be scanned stays as the record has it.
		_, err := a.rescan(ctx, since, r, author{task: true})
		r.stale = err != nil
		maps.DeleteFunc(since.before, func(name string, _ entry) bool {
			_, known := task.before[name]
			return known
		})
		for name, was := range since.before {
			task.before[name], task.after[name] = was, since.after[name]
		}
		if err := a.updateValues(task, r.last); err != nil {
			return err
		}
		repositories = append(repositories, r)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return a.endGit(task, repositories)
}

// updateValues notes the changes to values that the record has already.
func (a *access) updateValues(task *record, now *gitState) error {
	defer a.objects.discard()
	for _, rel := range task.after.values(now.gitFolder, task.Git) {
		name := now.Name + "/" + rel
		is, err := now.entry(rel)
		if err != nil {
			return err
		}
		if last := task.after[name]; !now.sameValue(rel, last, is) {
			task.note(name, last, is, is.kind != gitNone)
		}
	}
	return a.objects.seal()
}

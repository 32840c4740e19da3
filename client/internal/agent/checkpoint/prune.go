package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Pruning waits until a limit is well passed, so that it runs after few tasks.
const (
	keptTasks = 100
	keptFor   = 30 * 24 * time.Hour

	pruneAtTasks = keptTasks + 25
	pruneAtAge   = keptFor + 24*time.Hour
	pruneAtPacks = 200

	// smallPack is the size below which a pack is cheap enough to rewrite at every pruning.
	smallPack = 4 << 20
)

// prune drops old records, and then the objects that only they needed. Only tasks are limited
// in number: what an undo or a restore displaced stays for the whole time.
func (a *access) prune(ctx context.Context) error {
	h, err := a.history()
	if err != nil {
		return err
	}
	tasks := slices.DeleteFunc(slices.Clone(h), func(r *record) bool { return r.Kind != KindTask })
	tooOld := len(h) > 0 && olderThan(a.recordPath(h[len(h)-1].number), pruneAtAge)
	due := len(tasks) > pruneAtTasks || len(a.objects.packs) > pruneAtPacks || tooOld
	// A running task needs objects that no record names yet.
	if !due || a.othersAreRunning("") {
		return nil
	}
	live := map[digest]bool{}
	keep := func(t tree) {
		for _, e := range t {
			live[e.object] = true
		}
	}
	keep(a.loadCache())
	keep(a.loadGitCache())
	surplus := tasks[min(len(tasks), keptTasks):]
	for _, r := range h {
		if olderThan(a.recordPath(r.number), keptFor) || slices.Contains(surplus, r) {
			if err := os.Remove(a.recordPath(r.number)); err != nil {
				return err
			}
			continue
		}
		if err := a.loadTrees(r); err != nil && !errors.Is(err, errDamaged) || r.Phase == begun {
			return err
		}
		keep(r.before)
		keep(r.after)
		keep(r.kept)
	}
	a.removeLeftovers()
	a.removeAbandoned()
	// Other processes may have added packs since this one read them.
	if a.objects, err = openObjects(a.dir); err != nil {
		return err
	}
	return a.objects.compact(ctx, live)
}

// removeLeftovers removes the work files of tasks that died before they had a record. No task may be running.
func (a *access) removeLeftovers() {
	files, _ := os.ReadDir(a.dir) // They are small, and there is a next time.
	for _, f := range files {
		if suffix := filepath.Ext(f.Name()); suffix == aliveSuffix || suffix == baseSuffix {
			os.Remove(filepath.Join(a.dir, f.Name()))
		}
	}
}

// compact moves what is live in small or mostly dead packs into one new pack, and only then removes them.
func (o *objects) compact(ctx context.Context, live map[digest]bool) error {
	defer o.discard()
	used := map[*pack]int64{}
	for d := range live {
		used[o.index[d].pack] += o.index[d].size
	}
	old := slices.DeleteFunc(slices.Clone(o.packs), func(p *pack) bool { return p.size >= smallPack && used[p] > p.size/2 })
	for d := range live {
		if !slices.Contains(old, o.index[d].pack) {
			continue
		}
		data, err := o.get(entry{kind: file, object: d})
		delete(o.index, d)
		if errors.Is(err, errLost) {
			continue
		}
		if err == nil {
			_, err = o.put(data)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if err := o.seal(); err != nil {
		return err
	}
	syncFolder(o.dir)
	var err error
	for _, p := range old {
		err = errors.Join(err, os.Remove(p.path))
	}
	return err
}

// removeAbandoned removes the stores that no task has used for a long time, since nothing
// else would prune them. Lock files stay: removing one could let two processes hold "the" lock.
func (a *access) removeAbandoned() {
	for _, version := range []string{"v1", "v2", formatVersion} {
		stores, _ := os.ReadDir(a.storesOf(version))
		for _, store := range stores {
			dir := filepath.Join(a.storesOf(version), store.Name())
			if !store.IsDir() || dir == a.dir || !olderThan(dir, pruneAtAge) {
				continue
			}
			lock := flock.New(dir + ".lock")
			if locked, _ := lock.TryLock(); locked && olderThan(dir, pruneAtAge) {
				_ = os.RemoveAll(dir)
			}
			lock.Close()
		}
	}
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > age
}

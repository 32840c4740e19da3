package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// watchHidden ends the sandbox as soon as a file that it hides is replaced, as an editor does to save it.
// The mount goes with the old file, and the commands would have the new one. They cannot do that themselves.
func (b *box) watchHidden(entries []Entry, group int) {
	var hidden []*os.File
	for _, file := range b.pins.files {
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Path == file.Name() && e.conceals() }) {
			hidden = append(hidden, file)
		}
	}
	if len(hidden) == 0 {
		return
	}
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		// Closing takes the system some milliseconds, which the agent's exit is not to wait for.
		defer func() { go watcher.Close() }()
	}
	for i := 0; i < len(hidden) && err == nil; i++ {
		err = watcher.Add(hidden[i].Name())
	}
	var events <-chan fsnotify.Event
	var faults <-chan error
	var ticks <-chan time.Time
	if err == nil {
		events, faults = watcher.Events, watcher.Errors
	} else {
		// A machine has only so many watches, and other programs may have them all.
		ticks = time.Tick(20 * time.Millisecond)
	}
	for {
		if at := slices.IndexFunc(hidden, isReplaced); at >= 0 {
			b.breach.Store(new(fmt.Errorf("the sandbox ended it, because %s was replaced or removed, and "+
				"could not be kept from it any longer; start it again", hidden[at].Name())))
			// The first process of the sandbox is in this group, and takes all others with it.
			_ = syscall.Kill(-group, syscall.SIGKILL)
			return
		}
		select {
		case <-events:
		case <-faults:
		case <-ticks:
		case <-b.exited:
			return
		}
	}
}

// isReplaced reports whether a file has lost its name. The folders above it may be renamed: its mount goes along.
func isReplaced(file *os.File) bool {
	now, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
	return err != nil || filepath.Base(now) != filepath.Base(file.Name())
}

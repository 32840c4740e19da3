package foreign

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// rolloutFolders are the folders of Codex's home that hold chats.
func rolloutFolders() []string { return []string{"sessions", "archived_sessions"} }

// FindClaude lists the logs in Claude Code's home. A folder that cannot be read gives an error beside the rest.
func FindClaude(home string) (logs []Log, err error) {
	// What lies deeper belongs to subagents.
	paths, err := filesIn(filepath.Join(home, "projects"), 1)
	for _, path := range paths {
		if strings.HasSuffix(path, ".jsonl") {
			logs = append(logs, Log{agent: Claude, files: []file{fileAt(path)}})
		}
	}
	return logs, err
}

// FindCodex is FindClaude for Codex.
func FindCodex(ctx context.Context, home string) (logs []Log, err error) {
	paths, err := filesOfCodex(home)
	rollouts, titles := rolloutsAmong(paths), codexTitles(ctx, home)
	threads := byThread(rollouts)
	for _, thread := range slices.Sorted(maps.Keys(threads)) {
		logs = append(logs, Log{agent: Codex, files: threads[thread], title: titles[thread], others: rollouts})
	}
	return logs, err
}

func filesOfCodex(home string) (paths []string, failures error) {
	for _, folder := range rolloutFolders() {
		// The levels are the year, the month and the day.
		found, err := filesIn(filepath.Join(home, folder), 3)
		paths, failures = append(paths, found...), errors.Join(failures, err)
	}
	return paths, failures
}

// filesIn lists the files in dir, and in its folders down to so many levels. It follows links.
func filesIn(dir string, levels int) (paths []string, failures error) {
	entries, err := os.ReadDir(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		failures = err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.IsDir():
			paths = append(paths, path)
		case levels > 0:
			below, err := filesIn(path, levels-1)
			paths, failures = append(paths, below...), errors.Join(failures, err)
		}
	}
	return paths, failures
}

// idsOf reads the name rollout-TIME-THREAD.jsonl, or rollout-TIME-THREAD_UUID.jsonl for a later file of the
// same chat. Any other .jsonl file is a chat by itself, and its path stands for both ids.
func idsOf(path string) (thread, rollout string) {
	const start, uuidLength = "rollout-2006-01-02T15-04-05-", 36
	path, isLog := strings.CutSuffix(strings.TrimSuffix(path, compressed), ".jsonl")
	if !isLog {
		return "", ""
	}
	name := filepath.Base(path)
	if len(name) <= len(start) {
		return path, path
	}
	if _, err := time.Parse(start, name[:len(start)]); err != nil {
		return path, path
	}
	ids := name[len(start):]
	thread, rollout, _ = strings.Cut(ids, "_")
	if len(rollout) != uuidLength {
		return ids, ids
	}
	return thread, rollout
}

// rolloutsAmong returns the rollouts by their ids. Of two with one id, as while one is compressed, the first counts.
func rolloutsAmong(paths []string) map[string]file {
	rollouts := map[string]file{}
	for _, path := range slices.Backward(paths) {
		if _, id := idsOf(path); id != "" {
			rollouts[id] = fileAt(path)
		}
	}
	return rollouts
}

// byThread gives each chat's files, the oldest first. A later file's id starts with its time.
func byThread(rollouts map[string]file) map[string][]file {
	threads := map[string][]file{}
	for _, id := range slices.Sorted(maps.Keys(rollouts)) {
		thread, _ := idsOf(rollouts[id].path)
		if id == thread {
			threads[thread] = slices.Insert(threads[thread], 0, rollouts[id])
		} else {
			threads[thread] = append(threads[thread], rollouts[id])
		}
	}
	return threads
}

// codexLogOf looks for the other files of a rollout's chat in the home that it is in, or else beside it.
func codexLogOf(ctx context.Context, f file) Log {
	log := Log{agent: Codex, files: []file{f}}
	thread, _ := idsOf(f.path)
	// Reading reports a file that is needed and was not found.
	paths, _ := filesIn(filepath.Dir(f.path), 0)
	if home := codexHomeOf(f.path); home != "" {
		paths, _ = filesOfCodex(home)
		log.title = codexTitles(ctx, home)[thread]
	}
	log.others = rolloutsAmong(slices.Insert(paths, 0, f.path))
	if thread != "" {
		log.files = byThread(log.others)[thread]
	}
	return log
}

func codexHomeOf(path string) string {
	for range 4 {
		path = filepath.Dir(path)
		if slices.Contains(rolloutFolders(), filepath.Base(path)) {
			return filepath.Dir(path)
		}
	}
	return ""
}

// codexTitles reads the names that chats were given. The last line about a chat holds.
func codexTitles(ctx context.Context, home string) map[string]string {
	titles := map[string]string{}
	// Without that file, a chat is named by its first message.
	_, _ = fileAt(filepath.Join(home, "session_index.jsonl")).eachLine(ctx, func(line gjson.Result) bool {
		titles[line.Get("id").Str] = line.Get("thread_name").Str
		return true
	})
	return titles
}

package git

import (
	"path/filepath"
	"strings"
)

// StashRef names the newest stash. Its log is the list of all.
const StashRef = "refs/stash"

// IsRefName reports whether name can be a ref that all checkouts share, with a file below refs/.
func IsRefName(name string) bool {
	odd := strings.Contains(name, "/.") || strings.Contains(name, "//") || strings.ContainsAny(name, "\x00\n \\:") ||
		strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, "/")
	for _, own := range []string{"refs/bisect/", "refs/rewritten/", "refs/worktree/"} {
		odd = odd || strings.HasPrefix(name, own)
	}
	return strings.HasPrefix(name, "refs/") && !odd && filepath.IsLocal(name)
}

// RefValue returns what the file of a ref or of HEAD says: an id, or "ref: " and a name. It is "" for anything else.
func RefValue(content []byte) string {
	text := strings.TrimSpace(string(content))
	if name, symbolic := strings.CutPrefix(text, "ref: "); symbolic && IsRefName(name) {
		return text
	}
	return commitID(text)
}

// ParsePackedRefs returns the ids in a packed-refs file by their names.
func ParsePackedRefs(content []byte) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(string(content)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if IsID(id) && IsRefName(name) {
			refs[name] = id
		}
	}
	return refs
}

// WithoutPackedRefs returns a packed-refs file without some refs.
func WithoutPackedRefs(content []byte, names map[string]bool) (rest []byte) {
	dropping := false
	for line := range strings.Lines(string(content)) {
		// Such a line belongs to the tag before it.
		if !strings.HasPrefix(line, "^") {
			_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			dropping = names[name]
		}
		if !dropping {
			rest = append(rest, line...)
		}
	}
	return rest
}

// LogEntry is a line of a ref's log without the id before the change: the new id, who and when, a tab and a message.
type LogEntry string

// ID is what the ref was set to.
func (e LogEntry) ID() string {
	id, _, _ := strings.Cut(string(e), " ")
	return id
}

// Time is in Unix seconds.
func (e LogEntry) Time() int64 {
	signature, _, _ := strings.Cut(string(e), "\t")
	return timeOf(signature)
}

// ParseLog reads a ref's log, which has the oldest entry first.
func ParseLog(content []byte) (entries []LogEntry) {
	for line := range strings.Lines(string(content)) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if e := LogEntry(rest); IsID(e.ID()) {
			entries = append(entries, e)
		}
	}
	return entries
}

// AppendLog adds entries to a log. old is the id before the first, or "" if the ref did not exist.
func AppendLog(content []byte, old string, entries ...LogEntry) []byte {
	for _, e := range entries {
		if old == "" {
			old = strings.Repeat("0", len(e.ID()))
		}
		content = append(content, old+" "+string(e)+"\n"...)
		old = e.ID()
	}
	return content
}

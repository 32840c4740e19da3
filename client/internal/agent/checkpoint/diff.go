package checkpoint

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

const (
	// maxCompared bounds both sides of a line-by-line comparison together.
	maxCompared = 2 << 20
	// maxDiff is the length at which a review goes on with names alone.
	maxDiff = 4 << 20
)

// texts returns both sides of a change, if both are saved and are text by git's rule.
func (a *access) texts(before, after entry) (was, is []byte, ok bool) {
	var sides [2][]byte
	for i, e := range []entry{before, after} {
		if e.beyondSaving() || e.kind == skipped || e.size > MaxFileSize {
			return nil, nil, false
		}
		data, err := a.objects.get(e)
		if err != nil || bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 {
			return nil, nil, false
		}
		sides[i] = data
	}
	return sides[0], sides[1], true
}

func countLines(was, is []byte) (added, deleted int) {
	if len(was) > 0 && len(is) > 0 && len(was)+len(is) <= maxCompared {
		text := hunks(was, is)
		return bytes.Count(text, []byte("\n+")), bytes.Count(text, []byte("\n-"))
	}
	// Without regard to order, which takes linear time and misses only lines that moved.
	unmatched := map[string]int{}
	for line := range strings.Lines(string(was)) {
		if deleted++; len(is) > 0 {
			unmatched[line]++
		}
	}
	for line := range strings.Lines(string(is)) {
		if unmatched[line] > 0 {
			unmatched[line]--
			deleted--
		} else {
			added++
		}
	}
	return added, deleted
}

// hunks returns a unified diff from its first "@@" on.
func hunks(was, is []byte) []byte {
	text := diff.Diff("", was, "", is)
	return text[max(0, bytes.Index(text, []byte("@@"))):]
}

// writeDiff writes one file's part of a diff. If withheld is not empty, it stands in the place of the content.
func (a *access) writeDiff(out *strings.Builder, name string, before, after entry, withheld string) {
	from, to := quote("a/"+name), quote("b/"+name)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch status := statusOf(before, after); {
	case status == Added:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", gitMode(after))
	case status == Deleted:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", gitMode(before))
	case gitMode(before) != gitMode(after):
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", gitMode(before), gitMode(after))
	}
	if withheld != "" {
		out.WriteString(withheld + "\n")
		return
	}
	if was, is, ok := a.texts(before, after); !ok {
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
	} else if !bytes.Equal(was, is) {
		fmt.Fprintf(out, "--- %s\n+++ %s\n%s", from, to, hunks(was, is))
	}
}

func gitMode(e entry) string {
	if e.kind == link {
		return "120000"
	}
	if e.isGitValue() {
		return "100644"
	}
	if e.isFolder() {
		return "040000"
	}
	return fmt.Sprintf("100%03o", uint32(e.mode.Perm()))
}

// quote keeps a name with a line end or control character from passing for part of the diff.
func quote(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

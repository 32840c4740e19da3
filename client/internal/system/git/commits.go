package git

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	// maxWalked bounds the commits that Reaches looks at.
	maxWalked = 50_000
	// clockSkew is how many seconds older than its ancestor a commit may claim to be.
	clockSkew = 24 * 60 * 60
)

type commit struct {
	tree    string
	parents []string
	time    int64
}

func (o *Objects) commit(id string) (c commit, found bool) {
	read, err := o.read(id)
	if err != nil || read.kind != "commit" {
		return c, false
	}
	header, _, _ := bytes.Cut(read.data, []byte("\n\n"))
	for line := range strings.SplitSeq(string(header), "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		case "committer":
			c.time = timeOf(value)
		}
	}
	return c, true
}

// timeOf returns the seconds in "name <address> seconds zone", or 0.
func timeOf(signature string) int64 {
	fields := strings.Fields(signature)
	if len(fields) < 2 {
		return 0
	}
	seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
	return seconds
}

// Reaches reports whether old is the commit tip or one of its ancestors. Where that cannot be told, it is not.
func (o *Objects) Reaches(tip, old string) bool {
	if tip == old {
		return true
	}
	// A commit of a borrowed store cannot be read, and can still be found as a parent.
	sought, _ := o.commit(old)
	queue, seen := []string{tip}, map[string]bool{tip: true}
	for i := 0; i < len(queue) && i < maxWalked; i++ {
		c, _ := o.commit(queue[i])
		for _, parent := range c.parents {
			if parent == old {
				return true
			}
			if !seen[parent] && c.time >= sought.time-clockSkew {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return false
}

// Files looks up paths in one commit, and reads each folder once.
type Files struct {
	objects *Objects
	top     string
	// folders has, by the id of a tree, the ids of its entries by their names.
	folders map[string]map[string]string
}

// Files returns those of a commit. One that cannot be read has none.
func (o *Objects) Files(id string) Files {
	c, _ := o.commit(id)
	return Files{o, c.tree, map[string]map[string]string{}}
}

// ID returns the object at a slash path, or "".
func (f Files) ID(path string) string {
	id := f.top
	for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		if f.folders[id] == nil {
			f.folders[id] = f.objects.entries(id)
		}
		id = f.folders[id][name]
	}
	return id
}

func (o *Objects) entries(id string) map[string]string {
	entries, size := map[string]string{}, len(id)/2
	tree, _ := o.read(id) // What cannot be read has no kind.
	for data := tree.data; tree.kind == "tree"; {
		head, rest, found := bytes.Cut(data, []byte{0})
		if !found || len(rest) < size {
			break
		}
		_, name, _ := strings.Cut(string(head), " ")
		entries[name] = hex.EncodeToString(rest[:size])
		data = rest[size:]
	}
	return entries
}

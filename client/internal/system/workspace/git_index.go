package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
)

// This file reads the paths in git's index, whose format is in gitformat-index(5).

const (
	// maxIndex bounds both an index's file and the sum of its paths. It is room for two million files.
	maxIndex = 256 << 20
	// statSize is what an entry has before its object id: times, mode, size and the like.
	statSize = 40
	// extendedFlag says that an entry has two more bytes of flags.
	extendedFlag = 0x4000
	// lengthMask covers the flags' copy of the path's length, which stops at this value.
	lengthMask = 0xFFF
)

// gitIndex is one index file.
type gitIndex struct {
	paths []string
	// stats has, for each path, the first statSize bytes of its entry.
	stats []string
	// shared names the file that holds the rest of a split index, and deleted is a bitmap of
	// the entries there that no longer count.
	shared, deleted string
}

// readIndex returns the paths that the repository tracks, or none if its index is damaged.
func readIndex(gitDir string) []string { return readWholeIndex(gitDir).paths }

func readWholeIndex(gitDir string) gitIndex {
	index := parseIndex(readUpTo(filepath.Join(gitDir, "index"), maxIndex))
	if index.shared == "" {
		return index
	}
	shared := parseIndex(readUpTo(filepath.Join(gitDir, "sharedindex."+index.shared), maxIndex))
	deleted := parseBitmap(index.deleted, len(shared.paths))
	for i, path := range shared.paths {
		if !deleted[i] {
			index.paths, index.stats = append(index.paths, path), append(index.stats, shared.stats[i])
		}
	}
	return index
}

// parseIndex tries both lengths of object id. The file does not say which it has, but the
// lengths that it gives add up with only one.
func parseIndex(data string) gitIndex {
	for _, idSize := range []int{sha1.Size, sha256.Size} {
		if index, ok := parseIndexWith(data, idSize); ok {
			return index
		}
	}
	return gitIndex{}
}

func parseIndexWith(data string, idSize int) (index gitIndex, ok bool) {
	in := &cursor{rest: data}
	signature, version, count := in.take(4), in.number(4), in.number(4)
	if signature != "DIRC" || version < 2 || version > 4 || count > uint64(len(data)/(statSize+idSize)) {
		return gitIndex{}, false
	}
	index.paths = make([]string, 0, count)
	path, total := "", 0
	for range count {
		stat := in.rest[:min(statSize, len(in.rest))]
		path = in.entry(version, idSize, path)
		total += len(path)
		if in.failed || total > maxIndex {
			return gitIndex{}, false
		}
		// An entry that replaces one in the shared index has no path of its own.
		if path != "" {
			index.paths, index.stats = append(index.paths, path), append(index.stats, stat)
		}
	}
	// Extensions follow, and then a checksum.
	for len(in.rest) > idSize && !in.failed {
		name := in.take(4)
		body := in.take(in.number(4))
		if name == "link" && len(body) >= idSize {
			index.shared, index.deleted = hex.EncodeToString([]byte(body[:idSize])), body[idSize:]
		}
	}
	return index, !in.failed && len(in.rest) == idSize
}

// entry reads one entry, and returns its path.
func (c *cursor) entry(version uint64, idSize int, previous string) string {
	start := len(c.rest)
	c.take(uint64(statSize + idSize))
	flags := c.number(2)
	if flags&extendedFlag != 0 {
		c.take(2)
	}
	var path string
	if version == 4 {
		// The path is the one before, with its end replaced.
		keep := len(previous) - c.varint()
		if keep < 0 {
			c.failed = true
			return ""
		}
		path = previous[:keep] + c.text()
	} else {
		path = c.text()
		padding := (8 - (start-len(c.rest))%8) % 8
		c.take(uint64(padding))
	}
	if uint64(min(len(path), lengthMask)) != flags&lengthMask {
		c.failed = true
	}
	return path
}

// parseBitmap returns the first size bits of an EWAH bitmap. That is a list of 64-bit words, in
// which a marker stands for a run of words with all bits alike, and counts the plain words after it.
func parseBitmap(data string, size int) []bool {
	bits := make([]bool, size)
	in := &cursor{rest: data}
	in.take(4) // The number of bits.
	words := &cursor{rest: in.take(8 * in.number(4))}
	at := 0
	for words.rest != "" && at < size {
		marker := words.number(8)
		set, run, plain := marker&1 == 1, marker>>1&0xFFFFFFFF, marker>>33
		for n := uint64(0); n < 64*run && at < size; n++ {
			bits[at] = set
			at++
		}
		for ; plain > 0 && at < size; plain-- {
			word := words.number(8)
			for n := 0; n < 64 && at < size; n++ {
				bits[at] = word>>n&1 == 1
				at++
			}
		}
	}
	return bits
}

// cursor reads fields one after another. Past the end it gives zero values, and failed is set.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) take(n uint64) string {
	if n > uint64(len(c.rest)) {
		c.rest, c.failed = "", true
		return ""
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

// number reads a big-endian number of size bytes.
func (c *cursor) number(size uint64) (n uint64) {
	for _, b := range []byte(c.take(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

// varint reads git's own kind of variable-length number, in which each further byte also adds one.
func (c *cursor) varint() int {
	n := 0
	for range 4 {
		b := int(c.number(1))
		n |= b & 0x7F
		if b < 0x80 {
			return n
		}
		n = (n + 1) << 7
	}
	c.failed = true
	return 0
}

// text reads up to and including a NUL.
func (c *cursor) text() string {
	text, rest, found := strings.Cut(c.rest, "\x00")
	c.rest, c.failed = rest, c.failed || !found
	return text
}

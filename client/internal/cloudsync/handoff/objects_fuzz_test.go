package handoff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// No content can pass for a header, and so slip by the check for secrets.
func FuzzObjects(f *testing.F) {
	f.Add([]byte("b blob 1\nx\n"), []byte{})
	f.Add([]byte("a missing\n"), []byte("a blob -1\n"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		_, _ = parseObjects(first)
		output := fmt.Appendf(nil, "a blob %d\n%s\nb commit %d\n%s\n", len(first), first, len(second), second)
		objects, err := parseObjects(output)
		if err != nil || len(objects) != 2 || !bytes.Equal(objects[0].content, first) || !bytes.Equal(objects[1].content, second) {
			t.Fatal(objects, err)
		}
	})
}

// No name can pass for a header.
func FuzzWrites(f *testing.F) {
	f.Add(":100644 100644 a b M")
	f.Add("a\nb")
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = parseWrites([]byte(name))
		if name == "" || strings.Contains(name, "\x00") {
			return
		}
		paths, err := parseWrites([]byte(":0 100644 0 id A\x00" + name + "\x00:0 100644 0 id A\x00other\x00"))
		if err != nil || len(paths) != 1 || !slices.Equal(paths["id"], []string{name, "other"}) {
			t.Fatal(paths, err)
		}
	})
}

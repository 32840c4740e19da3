package syncing

import (
	"path/filepath"
	"testing"
)

func FuzzLink(f *testing.F) {
	for _, key := range []string{"pdf/claude/alice/pdf", "notes/codex/", "../claude/", "pdf/CLAUDE/", "pdf/other/"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		l, ok := parseLink(key)
		name := string(l.name)
		if ok && (l.key() != key || !filepath.IsLocal(name) || filepath.Base(name) != name) {
			t.Fatal(l)
		}
	})
}

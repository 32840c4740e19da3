package personal

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/bundle"
)

// A name that is accepted is one visible folder of the library.
func FuzzRevision(f *testing.F) {
	for _, name := range []string{"notes", "AGENTS.md", "../x", ".staging", "a/b", `a\\b`, "", "Über uns"} {
		f.Add([]byte(`{"version":1,"name":"` + name + `"}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, ok := parseRevision("0123456789abcdef", data)
		for _, name := range []string{r.Name, keyOf(r.Name)} {
			if ok && (!filepath.IsLocal(name) || strings.ContainsAny(name, `/\:`) || strings.HasPrefix(name, ".")) {
				t.Fatalf("%q", name)
			}
		}
	})
}

// Whatever archive is accepted has just the files of its revision.
func FuzzUnpack(f *testing.F) {
	files := fstest.MapFS{"SKILL.md": {Data: []byte("text")}, "scripts/run": {Data: []byte("true"), Mode: 0o755}}
	manifest, _ := bundle.Scan(files)
	archive, _ := contents{files: files, manifest: manifest}.pack()
	f.Add(archive)
	f.Add(bytes.ReplaceAll(archive, []byte("scripts/run"), []byte("../../x/run")))
	f.Fuzz(func(t *testing.T, packed []byte) {
		got, err := unpack(revision{Name: "notes", Digest: manifest.Digest()}, packed)
		if err != nil && bytes.Equal(packed, archive) {
			t.Fatal(err)
		}
		if err != nil {
			return
		}
		found, err := bundle.Scan(got.files)
		script, _ := fs.ReadFile(got.files, "scripts/run")
		if err != nil || found.Digest() != manifest.Digest() || string(script) != "true" || len(got.code()) != 1 {
			t.Fatal(found, err)
		}
	})
}

package personal

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/bundle"
)

func TestOnlyKnownDocumentsAreNoCode(t *testing.T) {
	for _, test := range []struct {
		name, content string
		mode          fs.FileMode
		isCode        bool
	}{
		{"SKILL.md", "Say `hello!` and `go`.\nGit hooks: none.", 0o644, false},
		{"docs/Notes.TXT", "text", 0o644, false},
		{"logo.png", "\x89PNG", 0o644, false},
		{"LICENSE", "MIT", 0o644, false},
		{".skillignore", "drafts/", 0o644, false},
		{".skillignore", "!.env", 0o644, true},
		{"skill.py", "", 0o644, true},
		{"scripts/run.rb", "", 0o644, true},
		{"Makefile", "", 0o644, true},
		{"package.json", "{}", 0o644, true},
		{"requirements-dev.txt", "left-pad", 0o644, true},
		{"notes.txt", "#!/bin/sh", 0o644, true},
		{"notes.md", "text", 0o755, true},
		{"SKILL.md", "Now: !`date`", 0o644, true},
		{"SKILL.md", "```!\ndate\n```", 0o644, true},
		{"SKILL.md", "---\nhooks:\n  Stop: x\n---", 0o644, true},
		{"SKILL.md", "---\nallowed-tools: Bash\n---", 0o644, true},
	} {
		files := fstest.MapFS{test.name: {Data: []byte(test.content), Mode: test.mode}}
		manifest, err := bundle.Scan(files)
		if err != nil || (len(contents{files: files, manifest: manifest}.code()) > 0) != test.isCode {
			t.Error(test, err)
		}
	}
}

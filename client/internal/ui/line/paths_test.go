package line_test

import (
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/internal/ui/line"
)

func FuzzPathsAreAbsolute(f *testing.F) {
	for _, seed := range []string{`/a\ b 'c'`, "file:///a%20b\n~/c", `"/a\"" $(b)`, "file:", `/a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, paste string) {
		for _, paths := range line.Paths(paste, "/home") {
			for _, path := range paths {
				if !filepath.IsAbs(path) {
					t.Errorf("%q has the path %q", paste, path)
				}
			}
		}
	})
}

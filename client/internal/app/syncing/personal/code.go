package personal

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/shared/bundle"
)

// runsInMarkdown finds what other agents run or allow when they load a skill: inline shell, hooks and granted tools.
var runsInMarkdown = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)(^|\\s)!`|```!|(^|[{,])\\s*[\"']?(hooks|allowed-tools)[\"']?\\s*:")
})

// code lists the files of a skill that may run, or decide what does.
func (c contents) code() (code bundle.Manifest) {
	if c.name == Instructions {
		return nil
	}
	for _, file := range c.manifest {
		if !isDocument(c.files, file) {
			code = append(code, file)
		}
	}
	return code
}

// isDocument knows the kinds of file that are only read. There are too many kinds of code to list those.
func isDocument(files fs.FS, file bundle.File) bool {
	name := strings.ToLower(path.Base(file.Path))
	extension := path.Ext(name)
	isMarkdown := extension == ".md" || extension == ".markdown"
	names := []string{"license", "notice", "readme", ".gitignore", source.IgnoreFile}
	extensions := []string{".txt", ".rst", ".csv", ".tsv", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp"}
	byName := isMarkdown || slices.Contains(names, name) || slices.Contains(extensions, extension)
	installs := extension == ".txt" && (strings.Contains(strings.ToLower(file.Path), "requirements") ||
		strings.Contains(name, "constraints") || name == "cmakelists.txt")
	if !byName || installs || file.Executable {
		return false
	}
	content, err := fs.ReadFile(files, file.Path)
	switch {
	case err != nil || bytes.HasPrefix(content, []byte("#!")):
		return false
	case name == source.IgnoreFile:
		// Such a line would have this machine send files that it has kept back.
		return !bytes.Contains(content, []byte("!"))
	}
	return !isMarkdown || !runsInMarkdown().Match(content)
}

package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const projectVariable = "CLAUDE_PROJECT_DIR"

// withProject fills in the project's folder.
func withProject(text, dir string) string {
	return strings.NewReplacer("${"+projectVariable+"}", dir, "$"+projectVariable, dir).Replace(text)
}

// Scripts lists the files that the command runs, and the code in a folder called hooks that holds one
// of them, which it may import. Their links are resolved. What it only reads, checks or writes is not
// among them, nor are installed packages.
func (h Hook) Scripts(home string) (paths []string) {
	line := strings.NewReplacer("${"+projectVariable+":-.}", ".", "${HOME}", "~", "$HOME", "~", "$(git rev-parse --show-toplevel)", ".").
		Replace(withProject(h.Line(), "."))
	resolve := func(dir, word string) string {
		if rest, inHome := strings.CutPrefix(word, "~/"); inHome {
			word = filepath.Join(home, rest)
		}
		return workspace.Resolve(dir, word)
	}
	dirs := []string{h.Dir}
	for _, command := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\n;|&()`", r) }) {
		// Quotes may hold a name with spaces, or a further command.
		unquoted := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
		for _, named := range [][]string{words.Split(command), unquoted} {
			if len(named) == 2 && named[0] == "cd" {
				dirs = append(dirs, resolve(dirs[len(dirs)-1], named[1]))
			}
			for _, dir := range dirs {
				paths = append(paths, scriptsAt(resolve(dir, programOf(named)))...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// programOf returns the first word of a command that is more than a way to start the next.
func programOf(command []string) string {
	const starters = "if then else do ! { env exec timeout nice xargs source . sh bash zsh pwsh python node ruby perl php " +
		"uv uvx npx bunx tsx ts-node bun deno go poetry pnpm run"
	for _, word := range command {
		name := strings.TrimRight(filepath.Base(word), "0123456789.")
		switch {
		case word == "-m":
			return ""
		case name == "", strings.HasPrefix(word, "-"), strings.Contains(word, "="), slices.Contains(strings.Fields(starters), name):
		default:
			return word
		}
	}
	return ""
}

func scriptsAt(path string) []string {
	if !isScript(path) {
		return nil
	}
	if folder := hooksFolderOf(path); folder != "" {
		return append(scriptsIn(folder), path)
	}
	return []string{path}
}

func isScript(path string) bool {
	parts := strings.Split(filepath.ToSlash(path), "/")
	if slices.ContainsFunc(parts, func(part string) bool { return part == "node_modules" || part == ".venv" }) {
		return false
	}
	info, err := os.Stat(path)
	extensions := []string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1", ".go", ".jq"}
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(extensions, filepath.Ext(path)))
}

// hooksFolderOf returns the folder called hooks that a script lies in or just below, or "".
func hooksFolderOf(script string) string {
	for _, dir := range []string{filepath.Dir(script), filepath.Dir(filepath.Dir(script))} {
		if filepath.Base(dir) == "hooks" {
			return dir
		}
	}
	return ""
}

func scriptsIn(folder string) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // What cannot be read cannot run.
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".venv") {
			return fs.SkipDir
		}
		if isScript(path) {
			paths = append(paths, workspace.Resolve(folder, path))
		}
		return nil
	})
	return paths
}

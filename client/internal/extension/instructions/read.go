package instructions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
)

const (
	maxFileSize = 32 << 10
	// maxTotalSize is for the files that hold from the start, and again for those of each folder.
	maxTotalSize   = 192 << 10
	maxImportDepth = 5
)

// reading gathers files, each once.
type reading struct {
	*Set
	ctx   context.Context
	guard Guard
	files []File
	size  int
	// tried has the resolved paths that have been met, whatever came of them.
	tried map[string]bool
}

// inEitherCheckout judges a file of the main checkout by the rules for the worktree's of that name too.
type inEitherCheckout struct {
	Guard
	worktree workspace.Worktree
}

func (g inEitherCheckout) Denies(abs string) bool {
	return g.Guard.Denies(abs) || g.Guard.Denies(g.worktree.FromMain(abs))
}

func (s *Set) newReading(ctx context.Context) *reading {
	r := &reading{Set: s, ctx: ctx, guard: inEitherCheckout{s.options.Guard(), s.worktree}, tried: map[string]bool{}}
	for _, file := range s.Always {
		r.tried[file.path] = true
	}
	return r
}

func (r *reading) warn(format string, args ...any) { r.options.Warn(fmt.Sprintf(format, args...)) }

// add takes a file that was found by its name.
func (r *reading) add(path string, own bool) {
	file := File{Name: r.nameOf(path, own), Own: own, path: workspace.Resolve(r.options.Root, path)}
	switch {
	case r.tried[file.path]:
	case r.guard.Denies(file.path):
		r.warn("%s is left out: a rule denies reading it.", path)
	case !own && !r.mayFollowLink(file.path):
		r.warn("%s is left out: it leads to %s, which needs permission to read.", path, file.path)
	default:
		r.take(file, r.worktree.FromMain(path), 0)
	}
}

func (r *reading) mayFollowLink(target string) bool {
	return !isGits(target) && (r.inProject(target) && r.guard.Readable(target) || r.guard.MayRead(target))
}

// inProject reports whether a path is in the repository, in this checkout or in the main one.
func (r *reading) inProject(abs string) bool {
	_, inside := workspace.Within(r.top, r.worktree.FromMain(abs))
	return inside
}

// isGits reports whether a file is among git's own, where a remote's address may have a password.
func isGits(abs string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(abs)), "/"), ".git")
}

// take reads a file that may be read, and then what it imports. It was found at path.
func (r *reading) take(file File, path string, depth int) {
	r.tried[file.path] = true
	text, err := readText(file.path)
	if err != nil {
		r.warn("%s: %v", path, err)
	}
	if base, isRule := r.ruleBase(path, file.Own); isRule && depth == 0 {
		file.scope, text = splitRule(text, base)
	}
	file.Text = text
	if !file.Own || depth > 0 {
		file.Text = scan.Mask(text)
	}

	isCopy := func(other File) bool { return other.Text == file.Text && other.scope == nil }
	if file.Text == "" || slices.ContainsFunc(r.Always, isCopy) {
		return
	}
	if !slices.ContainsFunc(r.files, isCopy) {
		r.size += len(file.Text)
		if r.size > maxTotalSize {
			r.warn("%s is left out: the instructions before it fill the limit of %d KiB.", path, maxTotalSize>>10)
			return
		}
		r.files = append(r.files, file)
	}
	for _, target := range r.imports(file, text) {
		r.follow(file, target, depth+1)
	}
}

// imports lists the files that a Markdown text names with an @, outside its code. Most such words are
// people or packages, so the text is parsed only if one is not.
func (r *reading) imports(importer File, text string) []string {
	targets := func(text string) (paths []string) {
		for _, mention := range words.Mentions(text) {
			written, _, _ := strings.Cut(mention, "#")
			if rest, inHome := strings.CutPrefix(written, "~/"); inHome {
				written = filepath.Join(r.options.Paths.Home, rest)
			} else if !filepath.IsAbs(written) {
				written = filepath.Dir(importer.path) + string(filepath.Separator) + written
			}
			if _, err := os.Lstat(written); err == nil || strings.EqualFold(filepath.Ext(written), ".md") {
				paths = append(paths, workspace.Resolve(r.options.Root, written))
			}
		}
		return paths
	}
	if targets(text) == nil {
		return nil
	}
	return targets(prose(text))
}

func (r *reading) follow(importer File, target string, depth int) {
	name := r.nameOf(target, importer.Own)
	info, err := os.Stat(target)
	switch {
	case err != nil:
		r.warn("%s imports %s, which is not there.", importer.Name, name)
	case !info.Mode().IsRegular(), r.tried[target]:
	case depth > maxImportDepth:
		r.warn("%s imports %s, which is left out: imports go %d deep.", importer.Name, name, maxImportDepth)
	case r.mayImport(importer, target):
		r.take(File{Name: name, Own: importer.Own && !r.inProject(target), path: target, scope: importer.scope}, target, depth)
	default:
		r.tried[target] = true
		r.warn("%s imports %s, which is left out: it needs permission to read.", importer.Name, target)
	}
}

func (r *reading) mayImport(importer File, target string) bool {
	// The settings folder is guarded as a whole, but notes beside the person's AGENTS.md are meant for this.
	_, inSettings := workspace.Within(workspace.Resolve(r.options.Root, r.options.Paths.Config), target)
	isOwnNote := importer.Own && inSettings && strings.EqualFold(filepath.Ext(target), ".md")
	switch {
	case r.guard.Denies(target), isGits(target):
		return false
	case isOwnNote, (importer.Own || r.inProject(target)) && r.guard.Showable(target), r.guard.MayRead(target):
		return true
	}
	return r.options.Permit != nil && r.options.Permit(r.ctx, importer.Name, target)
}

// ruleBase returns the folder from which a rule's paths count, if the file at path is a rule.
func (r *reading) ruleBase(path string, own bool) (base string, isRule bool) {
	if own {
		_, isRule = workspace.Within(filepath.Join(r.options.Paths.Claude, rulesFolder), path)
		return r.top, isRule
	}
	for dir := filepath.Dir(path); len(dir) > len(r.top); dir = filepath.Dir(dir) {
		if strings.EqualFold(filepath.Base(dir), rulesFolder) && strings.EqualFold(filepath.Base(filepath.Dir(dir)), ".claude") {
			return filepath.Dir(filepath.Dir(dir)), true
		}
	}
	return "", false
}

func (r *reading) nameOf(path string, own bool) string {
	path = r.worktree.FromMain(path)
	if _, inside := workspace.Within(r.top, path); inside && !own {
		name, _ := filepath.Rel(r.options.Root, path)
		return filepath.ToSlash(name)
	}
	if name, inHome := workspace.Within(r.options.Paths.Home, path); inHome {
		return "~/" + filepath.ToSlash(name)
	}
	return path
}

// readText returns the start of a file that is too long, together with an error.
func readText(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(data), "\uFFFD")))
	switch {
	case strings.Contains(text, "\x00"):
		return "", errors.New("it is not text, and is left out; save it as UTF-8")
	case len(data) > maxFileSize:
		return text + "\n[The file goes on.]", fmt.Errorf("only its first %d KiB go to the model", maxFileSize>>10)
	case err == nil && strings.Contains(text, "\uFFFD"):
		err = errors.New("some of it is not UTF-8 text and reaches the model garbled; save it as UTF-8")
	}
	return text, err
}

package confinement

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/parallel"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const (
	// A folder that was listed this soon after its last change may have changed again with the same time.
	coarseClock = 50 * time.Millisecond
	// Keys and logins are small, and do not come by the thousand. Past these, a file counts by its name alone.
	largestSecret, largestFolder = 64 << 10, 1000
)

// finder knows the guarded and the denied files. Before each command it looks at the time of every
// folder, and lists again only those that have changed.
type finder struct {
	mu sync.Mutex
	// rules is what the listings were judged by.
	rules string
	// listings are those that the last search came by.
	listings []*listing
	// contents has the verdict on each file that was read, and history that on each that git was asked about.
	contents, history map[string]verdict
	// indexes has the tracked files, by work tree.
	indexes map[string]*index
}

type listing struct {
	dir     string
	version version
	// current says that the folder is as it was listed.
	current bool
	// top is the work tree that it lies in, or "".
	top     string
	folders []string
	kept    []kept
	// read says that files were judged by their content, which can change while the folder does not.
	read bool
}

type version struct{ size, modified int64 }

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

type verdict struct {
	version version
	yes     bool
}

type index struct {
	version version
	files   map[string]bool
}

// lookAgain has files that may have changed in place read again. That is too much to do before each command.
func (f *finder) lookAgain() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.history)
	for _, l := range f.listings {
		l.current = l.current && !l.read
	}
}

// search is one use of the finder, whose lock it holds.
type search struct {
	*finder
	policy    permission.Policy
	unchanged map[string]*listing
	// onlyDenied is for folders that are not worked in.
	onlyDenied bool
	found      []kept
	// known has the indexes that this search has found to be up to date.
	known map[string]*index
}

// find lists what may have to be kept in the folders that are worked in, and what is denied in the others.
func (f *finder) find(policy permission.Policy, folders, others []string) []kept {
	f.mu.Lock()
	defer f.mu.Unlock()
	if rules := policy.FileRules(); rules != f.rules {
		f.rules, f.listings = rules, nil
	}
	if f.contents == nil {
		f.contents, f.history, f.indexes = map[string]verdict{}, map[string]verdict{}, map[string]*index{}
	}
	s := &search{finder: f, unchanged: f.takeUnchanged(), policy: policy.ForManyFiles(), known: map[string]*index{}}
	for _, dir := range folders {
		s.walk(dir, git.Top(dir))
	}
	s.onlyDenied = true
	for _, dir := range others {
		s.walk(dir, "")
	}
	return slices.DeleteFunc(s.found, func(k kept) bool { return k.reason == secretContent && !s.holdsSecret(k.path) })
}

// takeUnchanged looks at the folders of the last search on all cores. That is most of a search's work.
func (f *finder) takeUnchanged() map[string]*listing {
	parallel.Each(len(f.listings), func(i int) { f.listings[i].check() })
	unchanged := make(map[string]*listing, len(f.listings))
	for _, l := range f.listings {
		if l.current {
			unchanged[l.dir] = l
		}
	}
	f.listings = f.listings[:0]
	return unchanged
}

func (l *listing) check() {
	info, err := os.Lstat(l.dir)
	l.current = l.current && err == nil && info.IsDir() && l.version == versionOf(info)
}

func (s *search) walk(dir, top string) {
	l := s.unchanged[dir]
	if l == nil {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			return
		}
		l = s.list(dir, top, info)
	}
	s.listings = append(s.listings, l)
	s.found = append(s.found, l.kept...)
	for _, folder := range l.folders {
		s.walk(folder, l.top)
	}
}

func (s *search) list(dir, top string, info fs.FileInfo) *listing {
	// File systems that keep whole seconds, or even two, give a time with no fraction.
	margin := coarseClock
	if info.ModTime().Nanosecond() == 0 {
		margin = 2 * time.Second
	}
	l := &listing{dir: dir, version: versionOf(info), current: time.Since(info.ModTime()) > margin, top: top}
	entries, err := os.ReadDir(dir)
	if err != nil {
		// A command may open a folder that it has closed before.
		l.current, l.kept = false, []kept{{path: dir, reason: secretName}}
		return l
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		l.top = dir
	}
	readsContent := len(entries) <= largestFolder && !s.onlyDenied
	for _, entry := range entries {
		s.judge(l, filepath.Join(dir, entry.Name()), entry, readsContent)
	}
	return l
}

// judge adds an entry to its folder's listing.
func (s *search) judge(l *listing, path string, entry fs.DirEntry, readsContent bool) {
	keep := func(path string, why reason) { l.kept = append(l.kept, kept{path, why, l.top}) }
	switch {
	case entry.Type()&fs.ModeSymlink != 0:
		// A link is judged by where it leads.
		return
	case entry.Name() == ".git":
		if entry.IsDir() && l.top != s.policy.Root {
			keep(filepath.Join(path, "config"), login)
			keep(filepath.Join(path, "config"), nestedGit)
			keep(filepath.Join(path, "hooks"), nestedGit)
		}
		return
	case s.policy.Denies(path):
		keep(path, denied)
		return
	case !s.onlyDenied && s.policy.Protects(path) && !s.policy.Protects(filepath.Dir(path)):
		keep(path, protected)
	}
	switch {
	case entry.IsDir():
		if !isDependencies(entry.Name()) {
			l.folders = append(l.folders, path)
		}
	case s.onlyDenied || !entry.Type().IsRegular():
	case secret.IsSecretFile(path):
		keep(path, secretName)
	case secret.MayBeSecretFile(path):
		keep(path, secretContent)
	case readsContent && mayHoldSecret(entry.Name()) && (s.contents[path].yes || !s.isTracked(l.top, path)):
		l.read = true
		if s.holdsSecret(path) {
			keep(path, secretContent)
		}
	}
}

// isDependencies knows the folders of other people's packages and of caches, which are full of test keys.
func isDependencies(name string) bool {
	return slices.Contains([]string{"node_modules", ".venv", "venv", "site-packages", "__pycache__", "target", ".tox"}, name)
}

// mayHoldSecret leaves out source code, in which a key is masked, and the kinds of file that are no text.
func mayHoldSecret(name string) bool {
	const others = ".png .jpg .jpeg .gif .webp .svg .ico .woff .woff2 .ttf .css .map .o .a .so .pyc .class .jar .gz .zip .pdf .wasm "
	extension := strings.ToLower(filepath.Ext(name))
	return !secret.IsSourceCode(name) && (extension == "" || !strings.Contains(others, extension+" "))
}

func (s *search) holdsSecret(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Size() > largestSecret && !secret.MayBeSecretFile(path) {
		return false
	}
	if known, found := s.contents[path]; !found || known.version != versionOf(info) {
		s.contents[path] = verdict{versionOf(info), secret.FileHolds(path)}
	}
	return s.contents[path].yes
}

// isTracked goes by git's index. What is tracked, commands can read from the repository anyway.
func (s *search) isTracked(top, path string) bool {
	if top == "" {
		return false
	}
	if s.known[top] == nil {
		s.known[top] = s.indexOf(top)
	}
	name, _ := workspace.Within(top, path)
	return s.known[top].files[filepath.ToSlash(name)]
}

// indexOf needs the lock.
func (f *finder) indexOf(top string) *index {
	var now version
	if info, err := os.Stat(filepath.Join(workspace.GitFolder(top), "index")); err == nil {
		now = versionOf(info)
	}
	if known := f.indexes[top]; known != nil && known.version == now {
		return known
	}
	read := &index{now, map[string]bool{}}
	for _, name := range workspace.Tracked(top) {
		read.files[name] = true
	}
	f.indexes[top] = read
	return read
}

package confinement

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	// Keys and logins do not come by the thousand. In a larger folder, a file counts by its name alone.
	largestFolder = 1000
)

// finder knows the guarded and the denied files. Before each command it looks at the time of every
// folder, and lists again only those that have changed.
type finder struct {
	mu sync.Mutex
	// rules is what the listings were judged by.
	rules string
	// listings are those that the last search came by.
	listings []*listing
	// thorough has the next search look at files too, which can change while their folder does not.
	thorough bool
	// nested has the repositories that the workspace held when the task began.
	nested   map[string]bool
	contents contents
	follower follower
}

// scope is what a search looks for in a folder.
type scope int

const (
	// workedIn looks for all that may have to be kept.
	workedIn scope = iota
	// onlyShown is for what commands can read and not write.
	onlyShown
	// onlyDenied goes by the deny rules alone.
	onlyDenied
)

// area is a folder to search, with all below it that no earlier area has.
type area struct {
	dir   string
	scope scope
}

type listing struct {
	area
	version version
	// current says that the folder is as it was listed.
	current bool
	// top is the work tree that it lies in, or "".
	top     string
	folders []string
	kept    []kept
	// watched has the files that were judged by their content, or would have been if they had changed.
	watched []watchedFile
}

type watchedFile struct {
	path    string
	version version
}

type version struct{ size, modified int64 }

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

// beginTask has the next search do what is too much to do before each command.
func (f *finder) beginTask() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.thorough, f.nested = true, nil
	clear(f.contents.inHistory)
	if f.follower.held == nil {
		f.follower.aliases.Store(nil)
	}
}

func (f *finder) isTracked(k kept) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, tracked := f.contents.tracked(k.top, k.path)
	return tracked
}

// search is one use of the finder, whose lock it holds.
type search struct {
	*finder
	policy permission.Policy
	// known has the listings that are still good, and nil for each folder that this search has come by.
	known map[string]*listing
	found []kept
}

// find lists what may have to be kept in the areas, and the denied paths.
func (f *finder) find(policy permission.Policy, areas []area, denials []string) ([]kept, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if rules := policy.FileRules(); rules != f.rules {
		f.rules, f.listings = rules, nil
	}
	f.contents.forgetIndexes()
	// A search goes by paths alone. The follower adds what is hidden for another.
	policy.HiddenAs = nil
	s := &search{finder: f, policy: policy.ForManyFiles(), known: f.takeUnchanged()}
	for _, a := range areas {
		s.walk(a, git.Top(a.dir))
	}
	for _, path := range denials {
		s.found = append(s.found, kept{path: path, reason: denied, top: git.Top(path)})
	}
	if f.nested == nil {
		f.nested = map[string]bool{}
		for _, k := range s.found {
			f.nested[k.top] = f.nested[k.top] || k.reason == nestedGit
		}
	}
	found := slices.DeleteFunc(s.found, func(k kept) bool {
		// A repository that the task has made is its own to set up and to remove.
		return k.reason == nestedGit && !f.nested[k.top] || k.reason == secretContent && !f.contents.holdSecret(k.path)
	})
	return f.follower.follow(found, s.reasonFor)
}

// takeUnchanged looks at the folders of the last search on all cores. That is most of a search's work.
func (f *finder) takeUnchanged() map[string]*listing {
	parallel.Each(len(f.listings), func(i int) { f.listings[i].check(f.thorough) })
	unchanged := make(map[string]*listing, len(f.listings))
	for _, l := range f.listings {
		if l.current {
			unchanged[l.dir] = l
		}
	}
	f.listings, f.thorough = f.listings[:0], false
	return unchanged
}

func (l *listing) check(thorough bool) {
	info, err := os.Lstat(l.dir)
	l.current = l.current && err == nil && info.IsDir() && l.version == versionOf(info)
	if thorough && l.current {
		l.current = !slices.ContainsFunc(l.watched, func(file watchedFile) bool {
			info, err := os.Lstat(file.path)
			return err != nil || versionOf(info) != file.version
		})
	}
}

func (s *search) walk(a area, top string) {
	l, found := s.known[a.dir]
	if found && l == nil {
		return
	}
	s.known[a.dir] = nil
	if l == nil || l.scope != a.scope {
		info, err := os.Lstat(a.dir)
		if err != nil || !info.IsDir() {
			return
		}
		l = s.list(a, top, info)
	}
	s.listings = append(s.listings, l)
	s.found = append(s.found, l.kept...)
	for _, folder := range l.folders {
		s.walk(area{folder, a.scope}, l.top)
	}
}

func (s *search) list(a area, top string, info fs.FileInfo) *listing {
	// File systems that keep whole seconds, or even two, give a time with no fraction.
	margin := coarseClock
	if info.ModTime().Nanosecond() == 0 {
		margin = 2 * time.Second
	}
	l := &listing{area: a, version: versionOf(info), current: time.Since(info.ModTime()) > margin, top: top}
	entries, err := os.ReadDir(a.dir)
	if _, closed := os.Lstat(a.dir + "/."); err != nil || closed != nil {
		// A command may open a folder that it has closed before.
		l.current = false
		if a.scope == workedIn {
			l.kept = []kept{{path: a.dir, reason: secretName}}
		}
		return l
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		l.top = a.dir
	}
	for _, entry := range entries {
		s.judge(l, filepath.Join(a.dir, entry.Name()), entry, len(entries) <= largestFolder)
	}
	return l
}

// judge adds an entry to its folder's listing.
func (s *search) judge(l *listing, path string, entry fs.DirEntry, byContent bool) {
	keep := func(path string, why reason) { l.kept = append(l.kept, kept{path: path, reason: why, top: l.top}) }
	switch {
	case entry.Type()&fs.ModeSymlink != 0:
		if target := secretBehind(path, entry); target != "" && l.scope != onlyDenied {
			l.kept = append(l.kept, kept{path: target, reason: secretName, top: git.Top(target), link: path})
		}
		return
	case entry.Name() == ".git":
		if _, isAround := workspace.Within(l.top, s.policy.Root); entry.IsDir() && !isAround && l.scope != onlyDenied {
			keep(filepath.Join(path, "config"), login)
			keep(filepath.Join(path, "config"), nestedGit)
			keep(filepath.Join(path, "hooks"), nestedGit)
		}
		return
	case s.policy.Denies(path):
		keep(path, denied)
		return
	case l.scope == workedIn && s.policy.Protects(path) && !s.policy.Protects(l.dir):
		keep(path, protected)
	}
	switch {
	case entry.IsDir():
		if !holdsPackages(path) {
			l.folders = append(l.folders, path)
		}
	case l.scope == onlyDenied || !entry.Type().IsRegular():
	case secret.IsSecretFile(path):
		keep(path, secretName)
	case secret.MayBeSecretFile(path):
		keep(path, secretContent)
	case byContent && mayHoldSecret(entry.Name()):
		info, err := entry.Info()
		if err != nil {
			return
		}
		l.watched = append(l.watched, watchedFile{path, versionOf(info)})
		if !s.contents.asTracked(l.top, path, info) && s.contents.holdSecret(path) {
			keep(path, secretContent)
		}
	}
}

// reasonFor says why a file that was found at the path from is to be hidden where it is now, if it still is.
func (s *search) reasonFor(from, now string) (why reason, hidden bool) {
	switch {
	case s.policy.Denies(from):
		return denied, true
	case secret.IsSecretFile(from):
		return secretName, true
	}
	return secretContent, s.contents.holdSecret(now)
}

// holdsPackages knows the folders of other people's packages and of what is built from them, which are
// large and full of test keys. A name that a person might give a folder too needs a sign of the tool.
func holdsPackages(dir string) bool {
	hasAny := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	}
	switch filepath.Base(dir) {
	case "node_modules", "site-packages", "__pycache__", ".tox":
		return true
	case "target":
		return hasAny("CACHEDIR.TAG", "../pom.xml", "../build.sbt")
	}
	return false
}

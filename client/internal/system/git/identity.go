package git

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The kinds of identity, best first.
const (
	byRemote = "remote:"
	byCommit = "commit:"
	byName   = "folder:"
)

// Identity names the project in a way that holds on any machine: by its remote, else its first
// commit, else its folder's name.
func (r Repo) Identity(ctx context.Context) string {
	if remote := r.remote(ctx); remote != "" {
		return byRemote + remote
	}
	if commit := r.firstCommit(ctx); commit != "" {
		return byCommit + commit
	}
	return byName + filepath.Base(r.Dir)
}

// IdentityOfRemote is the Identity of a clone of the address, or "" if that is only a path.
func IdentityOfRemote(address string) string {
	if remote := NormalizeRemote(address); remote != "" {
		return byRemote + remote
	}
	return ""
}

// Recognizer returns a test of whether an identity is that of this repository, in any clone. One
// that has gained a remote is still known by its first commit. A folder's name proves nothing, and
// never passes. The test asks git only what it needs, and only once.
func (r Repo) Recognizer(ctx context.Context) func(identity string) bool {
	remote := sync.OnceValue(func() string { return r.remote(ctx) })
	commit := sync.OnceValue(func() string { return r.firstCommit(ctx) })
	return func(identity string) bool {
		if name, found := strings.CutPrefix(identity, byRemote); found {
			return name != "" && name == remote()
		}
		name, found := strings.CutPrefix(identity, byCommit)
		return found && name != "" && name == commit()
	}
}

// IsRemote reports whether an identity is of the best kind, which no other replaces.
func IsRemote(identity string) bool { return strings.HasPrefix(identity, byRemote) }

// IsName reports whether an identity is only a folder's name.
func IsName(identity string) bool { return strings.HasPrefix(identity, byName) }

// IsNameOf reports whether an identity is only the name of dir, or of another folder that is called so.
func IsNameOf(identity, dir string) bool { return identity == byName+filepath.Base(dir) }

// Subfolder is the path of dir in its repository. It is empty at the top, and outside one.
func Subfolder(dir string) string {
	below, err := filepath.Rel(Top(dir), dir)
	if err != nil || below == "." {
		return ""
	}
	return filepath.ToSlash(below)
}

func (r Repo) firstCommit(ctx context.Context) string {
	roots := r.recall(ctx, historyState(r.Dir), "rev-list", "--max-parents=0", "HEAD")
	if commits := strings.Fields(roots); len(commits) > 0 {
		return slices.Min(commits)
	}
	return ""
}

func (r Repo) remote(ctx context.Context) string {
	output := r.recall(ctx, settingsState(r.Dir), "config", "--get-regexp", `^remote\..*\.url$`)
	chosen := ""
	for line := range strings.Lines(output) {
		if key, address, _ := strings.Cut(strings.TrimSpace(line), " "); chosen == "" || key == "remote.origin.url" {
			chosen = address
		}
	}
	return NormalizeRemote(chosen)
}

// NormalizeRemote gives the SSH and HTTPS forms of an address one spelling, without
// credentials or port. A remote on this machine is only a path, and gives "".
func NormalizeRemote(address string) string {
	if before, after, found := strings.Cut(address, ":"); found && !strings.HasPrefix(after, "//") && len(before) > 1 && !strings.ContainsAny(before, `/\`) {
		address = "ssh://" + before + "/" + after
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return ""
	}
	return strings.ToLower(u.Hostname() + "/" + strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"))
}

//go:build unix

package storage_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func newFolder(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return dir
}

// sandbox is a workspace's folders, with a file of 1, 10 and 100 bytes in them.
type sandbox struct {
	storage.Folders
	t                  *testing.T
	tmp, cache, output string
	release            func()
}

func start(t *testing.T, data, root string) sandbox {
	t.Helper()
	f := storage.Of(data, root)
	release, err := f.Use()
	check(t, err)
	t.Cleanup(release)
	s := sandbox{f, t, f.State + "/tmp/a", f.Cache + "/b", data + "/output/" + workspace.Key(root) + "/c", release}
	check(t, os.WriteFile(s.tmp, []byte("x"), 0o600))
	check(t, os.WriteFile(s.cache, []byte(strings.Repeat("x", 10)), 0o600))
	write(t, s.output, strings.Repeat("x", 100))
	return s
}

// has checks which of "tmp cache output" are left.
func (s sandbox) has(want string) {
	s.t.Helper()
	var left []string
	for i, path := range []string{s.tmp, s.cache, s.output} {
		if _, err := os.Lstat(path); err == nil {
			left = append(left, []string{"tmp", "cache", "output"}[i])
		}
	}
	if got := strings.Join(left, " "); got != want {
		s.t.Errorf("%q is left, not %q", got, want)
	}
}

func reclaim(t *testing.T, data string) int64 {
	t.Helper()
	freed, err := storage.Reclaim(t.Context(), data)
	check(t, err)
	return freed
}

func wantEmpty(t *testing.T, data string) {
	t.Helper()
	left, err := filepath.Glob(data + "/*/*")
	check(t, err)
	if len(left) != 1 || left[0] != data+"/sandbox/lock" {
		t.Errorf("these are left: %v", left)
	}
}

func age(t *testing.T, dir string, days int) {
	then := time.Now().AddDate(0, 0, -days)
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, then, then))
	}))
}

func newCheckouts(t *testing.T) (main, linked string) {
	main, linked = newFolder(t), newFolder(t)+"/linked"
	for _, line := range []string{"init", "commit --allow-empty -m first", "worktree add " + linked} {
		git := exec.Command("git", strings.Fields("-c user.name=a -c user.email=a@example.com "+line)...)
		git.Dir, git.Env = main, []string{"HOME=" + main}
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	return main, linked
}

func TestADeletedWorkspaceIsReclaimedOnceItIsNotInUse(t *testing.T) {
	data, above := newFolder(t), newFolder(t)
	root := above + "/deep/project"
	write(t, root+"/file", "")
	s, second := start(t, data, root), start(t, data, root)
	check(t, os.RemoveAll(above+"/deep"))
	s.release()
	reclaim(t, data)
	s.has("tmp cache output")

	second.release()
	if freed := reclaim(t, data); freed < 111 {
		t.Errorf("%d bytes were freed", freed)
	}
	wantEmpty(t, data)
}

func TestAWorkspaceThatExistsKeepsItsFoldersHoweverOld(t *testing.T) {
	data, root := newFolder(t), newFolder(t)+"/caf\xe9"
	if err := os.Mkdir(root, 0o700); err != nil {
		root = newFolder(t) // This file system has only UTF-8 names.
	}
	s := start(t, data, root)
	s.release()
	age(t, data, 400)
	reclaim(t, data)
	s.has("tmp cache output")
}

func TestFoldersOfAnOwnerThatMayExistStayForThirtyDays(t *testing.T) {
	for name, change := range map[string]func(record string) string{
		"on another disk": func(record string) string {
			return regexp.MustCompile(`"device": \d+`).ReplaceAllString(record, `"device": 987654321`)
		},
		"damaged": func(string) string { return "{" },
		"of a later version": func(record string) string {
			return strings.Replace(record, `"version": 1`, `"version": 2`, 1)
		},
		"unrecorded": func(string) string { return "" },
	} {
		t.Run(name, func(t *testing.T) {
			data, root := newFolder(t), newFolder(t)
			s := start(t, data, root)
			s.release()
			check(t, os.Remove(root))
			path := s.State + "/owner.json"
			record, err := os.ReadFile(path)
			check(t, errors.Join(err, os.Remove(path)))
			if changed := change(string(record)); changed != "" {
				write(t, path, changed)
			}
			write(t, s.State+"/settings/empty", "")

			age(t, data, 31)
			age(t, s.State+"/settings/empty", 29)
			reclaim(t, data)
			s.has("tmp cache output")
			age(t, data, 31)
			reclaim(t, data)
			wantEmpty(t, data)
		})
	}
}

func TestRemovingFollowsNoLinkAndOpensClosedFolders(t *testing.T) {
	data, outside := newFolder(t), newFolder(t)
	s := start(t, data, newFolder(t))
	s.release()
	write(t, outside+"/inner/kept", "kept")
	write(t, s.Cache+"/mod/pkg/file.go", strings.Repeat("x", 1000))
	write(t, s.State+"/tmp/closed/inner/file", "")
	check(t, errors.Join(
		os.Symlink(outside, s.Cache+"/mod/folder"), os.Symlink(outside+"/inner/kept", s.State+"/tmp/file"),
		os.Symlink("loop", s.State+"/tmp/loop"), os.Chmod(outside, 0o500),
		os.Chmod(s.Cache+"/mod/pkg/file.go", 0o444), os.Chmod(s.Cache+"/mod/pkg", 0o555),
		os.Chmod(s.Cache+"/mod", 0o555),
		os.Chmod(s.State+"/tmp/closed/inner", 0), os.Chmod(s.State+"/tmp/closed", 0), os.Chmod(s.State+"/tmp", 0),
	))
	t.Cleanup(func() { check(t, os.Chmod(outside, 0o700)) })

	removed, err := s.Remove(t.Context())
	if err != nil || removed != (storage.Removed{Bytes: 1111}) {
		t.Errorf("got %+v, %v", removed, err)
	}
	s.has("")
	info, err := os.Stat(outside)
	check(t, err)
	if kept, _ := os.ReadFile(outside + "/inner/kept"); string(kept) != "kept" || info.Mode().Perm() != 0o500 {
		t.Errorf("a link was followed: %q, %v", kept, info.Mode())
	}
}

func TestRemovingSparesWhatIsInUse(t *testing.T) {
	data := newFolder(t)
	mainDir, linkedDir := newCheckouts(t)
	main, linked := start(t, data, mainDir), start(t, data, linkedDir)
	if _, err := main.Remove(t.Context()); !errors.Is(err, storage.ErrInUse) {
		t.Errorf("got %v", err)
	}
	main.has("tmp cache output")

	main.release()
	removed, err := main.Remove(t.Context())
	if err != nil || removed != (storage.Removed{Bytes: 101, CacheKept: true}) {
		t.Errorf("got %+v, %v", removed, err)
	}
	main.has("cache")
	linked.has("tmp cache output")
}

func TestAWorktreeLeavesTheCacheToItsMainCheckout(t *testing.T) {
	data := newFolder(t)
	main, linked := newCheckouts(t)
	s := start(t, data, linked)
	s.release()
	check(t, os.RemoveAll(linked))
	check(t, storage.Of(data, linked).Forget(t.Context()))
	age(t, data, 400)
	reclaim(t, data)
	s.has("cache")

	check(t, os.RemoveAll(main))
	reclaim(t, data)
	wantEmpty(t, data)
}

func TestADeletionThatWasCutShortIsFinished(t *testing.T) {
	data := newFolder(t)
	write(t, data+"/sandbox/removed-A/cache/file", "12345")
	write(t, data+"/sandbox/notes/file", "")
	age(t, data, 400)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if freed, err := storage.Reclaim(ended, data); freed != 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d, %v", freed, err)
	}
	if freed := reclaim(t, data); freed != 5 {
		t.Errorf("%d bytes were freed", freed)
	}
	_, err := os.Stat(data + "/sandbox/notes/file")
	check(t, err)
}

func TestASandboxThatStartsDuringRemovalsHasItsFolders(t *testing.T) {
	f := storage.Of(newFolder(t), newFolder(t))
	ctx, stop := context.WithCancel(t.Context())
	var remover sync.WaitGroup
	defer remover.Wait()
	defer stop()
	remover.Go(func() {
		for ctx.Err() == nil {
			_, _ = f.Remove(ctx)
			time.Sleep(time.Millisecond)
		}
	})
	for range 50 {
		release, err := f.Use()
		check(t, err)
		check(t, os.WriteFile(f.State+"/tmp/a", nil, 0o600))
		time.Sleep(time.Millisecond)
		check(t, os.Rename(f.State+"/tmp/a", f.Cache+"/a"))
		release()
		time.Sleep(time.Millisecond)
	}
}

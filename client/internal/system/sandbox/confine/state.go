package confine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/toolchain"
)

// state is what all commands of a Runner share. Its paths are free of links.
type state struct {
	env        environ.Env
	root, home string
	// dir is the state's folder.
	dir, temp, cache string
	// settings holds copies of the person's tool settings, without credentials.
	settings    string
	gitExcludes string
	// links lead from the empty home folder to those copies and to caches.
	links []Entry
}

// gitSettings is what boundary.GitConfig has returned.
type gitSettings struct{ config, excludes string }

// newState keeps what is apart in folders of its own. Else a process that may not write the workspace
// could read what commands leave in /tmp, or plant code in their caches.
func newState(o Options, git gitSettings, apart string) (*state, error) {
	if apart != "" {
		o.StateDir = filepath.Join(o.StateDir, "apart", digest(apart))
		o.CacheDir = filepath.Join(o.StateDir, "cache")
	}
	for _, dir := range []string{o.StateDir + "/tmp", o.StateDir + "/settings", o.CacheDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	root, rootErr := filepath.EvalSymlinks(o.Root)
	home, homeErr := filepath.EvalSymlinks(o.Home)
	dir, dirErr := filepath.EvalSymlinks(o.StateDir)
	cache, cacheErr := filepath.EvalSymlinks(o.CacheDir)
	if err := errors.Join(rootErr, homeErr, dirErr, cacheErr); err != nil {
		return nil, err
	}
	if root == home || root == "/" {
		return nil, errors.New("the workspace is the home or root folder, which leaves nothing to protect; start in a project's folder")
	}
	for _, path := range o.Hidden {
		// Else a command could create it, and fill it.
		if boundary.Within(path, root) || boundary.Within(path, o.Root) {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return nil, err
			}
		}
	}
	s := &state{
		env: o.Host.Env(), root: root, home: home, dir: dir, temp: dir + "/tmp", cache: cache, settings: dir + "/settings",
	}
	return s, errors.Join(s.makeBlanks(), s.copySettings(git), s.fillCache())
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

func (s *state) makeBlanks() error {
	if err := os.Mkdir(filepath.Join(s.settings, LockedFolder), 0); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(s.settings, EmptyFile), nil, 0o600), os.WriteFile(s.canary(), nil, 0o600))
}

// canary is a file that no command may open.
func (s *state) canary() string { return filepath.Join(s.dir, "canary") }

func (s *state) copySettings(git gitSettings) error {
	s.gitExcludes = git.excludes
	if strings.HasPrefix(git.excludes, "~/") {
		s.gitExcludes = s.home + git.excludes[1:]
	}
	copies := map[string]string{s.home + "/.gitconfig": git.config}
	for _, file := range toolchain.SettingsFiles(s.env, s.home) {
		copies[file.Inside] = toolchain.WithoutCredentials(file.Path)
	}
	for path, text := range copies {
		if text == "" {
			continue
		}
		target, err := s.keepCopy(filepath.Base(path), text)
		if err != nil {
			return err
		}
		s.links = append(s.links, Entry{Kind: Link, Path: path, Source: target})
	}
	return nil
}

// keepCopy returns the path of a file with that text. It is named by its content, since the runners
// of one workspace share the folder, and their environments may lead to different settings.
func (s *state) keepCopy(name, text string) (string, error) {
	path := filepath.Join(s.settings, digest(text)+"-"+name)
	if _, err := os.Lstat(path); err == nil {
		return path, nil
	}
	return path, atomic.WriteFile(path, strings.NewReader(text))
}

// fillCache serves the tools that take no variable for their cache, and Cargo, which keeps its settings in it.
func (s *state) fillCache() error {
	cache, err := os.OpenRoot(s.cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	// What a command has put in the way troubles only the tool that it belongs to.
	for path, name := range map[string]string{".cache": "xdg", ".m2": "maven", ".ivy2": "ivy", ".nuget": "nuget", ".local/share/pnpm/store": "pnpm"} {
		_ = cache.Mkdir(name, 0o700)
		s.links = append(s.links, Entry{Kind: Link, Path: filepath.Join(s.home, path), Source: filepath.Join(s.cache, name)})
	}
	_ = cache.Mkdir("cargo", 0o700)
	_ = cache.Remove("cargo/config.toml")
	if text := toolchain.WithoutCredentials(toolchain.CargoSettings(s.env, s.home)); text != "" {
		_ = cache.WriteFile("cargo/config.toml", []byte(text), 0o600)
	}
	return nil
}

// goDownloads is the part of the person's module cache that can stand in for a proxy.
func (s *state) goDownloads() string {
	gopath, _, _ := strings.Cut(cmp.Or(s.env.Get("GOPATH"), s.home+"/go"), ":")
	return cmp.Or(s.env.Get("GOMODCACHE"), gopath+"/pkg/mod") + "/cache/download"
}

package confinement

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// withoutHistory leaves out the files whose content the repository has too. Hiding those keeps nothing from a
// command that looks there, and it breaks git, and the tests that come with keys of their own. A file that is
// private by its name is left out only for a line that uses git, and a denied one for a line that uses nothing else.
func (c *Chat) withoutHistory(ctx context.Context, all []kept, line commandLine) []kept {
	mayHave := func(k kept) bool {
		return k.top != "" && (k.reason == secretContent || k.reason == secretName && line.usesGit || k.reason == denied && line.onlyGit)
	}
	c.finder.mu.Lock()
	defer c.finder.mu.Unlock()
	contents := &c.finder.contents
	files, unknown := map[string][]string{}, map[string][]string{}
	for _, k := range all {
		if mayHave(k) {
			files[k.path] = contents.trackedBelow(k.top, k.path)
			unknown[k.top] = append(unknown[k.top], slices.DeleteFunc(slices.Clone(files[k.path]), contents.isKnown)...)
		}
	}
	for top, names := range unknown {
		if len(names) > 0 {
			repository := c.options.Runner.Git().Looking()
			repository.Dir = top
			contents.askGit(ctx, repository, names)
		}
	}
	return slices.DeleteFunc(all, func(k kept) bool {
		isMissing := func(file string) bool { return !contents.inHistory[file].yes }
		return mayHave(k) && len(files[k.path]) > 0 && !slices.ContainsFunc(files[k.path], isMissing)
	})
}

// haveGitIgnoreHidden keeps "git add --all" from failing over a file that it cannot open. Other commands
// go without, so that git tells them truly what the repository ignores.
func (p *Process) haveGitIgnoreHidden() {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, k := range p.kept {
		if !k.isHidden() || k.top == "" {
			continue
		}
		exclude := filepath.Join(workspace.CommonGitFolder(k.top), "info", "exclude")
		text, begun := p.limits.StandIns[exclude]
		if !begun {
			own, isPlain := readPlain(exclude)
			if !isPlain {
				continue
			}
			text = own
		}
		name, _ := workspace.Within(k.top, k.path)
		p.standIn(exclude, text+"\n/"+escape.Replace(filepath.ToSlash(name)))
	}
}

// readPlain reads a small file that no link leads to, since a command may have planted one.
func readPlain(path string) (text string, isPlain bool) {
	const largest = 1 << 20
	root, err := os.OpenRoot(filepath.Dir(filepath.Dir(path)))
	if err != nil {
		return "", false
	}
	defer root.Close()
	name := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return "", false
	}
	content, err := root.ReadFile(name)
	return string(content), err == nil
}

// trackedBelow lists the files at or below a path, if all of them are tracked.
func (c *contents) trackedBelow(top, path string) (files []string) {
	err := filepath.WalkDir(path, func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if _, tracked := c.tracked(top, file); !tracked || !entry.Type().IsRegular() || strings.ContainsAny(file, "\r\n") {
			return os.ErrNotExist
		}
		files = append(files, file)
		return nil
	})
	if err != nil {
		return nil
	}
	return files
}

func (c *contents) isKnown(file string) bool {
	known, found := c.inHistory[file]
	info, err := os.Lstat(file)
	return found && err == nil && known.version == versionOf(info)
}

// askGit goes by the objects, since a command can put any name in the index. It takes a file that git
// says nothing of for one that the repository does not have.
func (c *contents) askGit(ctx context.Context, repository git.Repo, files []string) {
	var names []byte
	for _, file := range files {
		c.inHistory[file] = verdict{}
		if info, err := os.Lstat(file); err == nil {
			c.inHistory[file] = verdict{version: versionOf(info)}
		}
		names = append(names, repository.Runner.Path(file)+"\n"...)
	}
	ids, err := repository.Feed(ctx, names, "hash-object", "--no-filters", "--stdin-paths")
	if err != nil {
		return
	}
	kinds, _ := repository.Feed(ctx, ids, "cat-file", "--batch-check=%(objecttype)") // A failure lists none.
	for i, kind := range strings.Split(string(kinds), "\n") {
		if i < len(files) && kind == "blob" {
			c.inHistory[files[i]] = verdict{c.inHistory[files[i]].version, true}
		}
	}
}

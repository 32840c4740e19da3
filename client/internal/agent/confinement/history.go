package confinement

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// withoutHistory leaves out the files whose content the repository has too. Hiding those keeps nothing from a
// command that looks there, and it breaks git, and the tests that come with keys of their own.
// Files that are private by their name or by a rule are left out only for git itself.
func (c *Chat) withoutHistory(ctx context.Context, all []kept, forGit bool) []kept {
	return slices.DeleteFunc(all, func(k kept) bool {
		switch {
		case k.reason == protected:
			// Git must be able to check these out, and undo takes that back.
			return forGit
		case k.top == "" || !k.isHidden() || !forGit && k.reason != secretContent:
			return false
		}
		repository := c.options.Runner.Git()
		repository.Dir = k.top
		return c.finder.inHistory(ctx, repository, k.path, all)
	})
}

// isPlainGit reports whether all that a line does, besides reading, is one of git's everyday commands.
func isPlainGit(line string) bool {
	everyday := strings.Fields(`add commit status diff show log stash checkout switch restore reset merge rebase pull
		cherry-pick revert mv rm`)
	commands, _ := shellline.Parse(line) // Of what cannot be parsed, nothing is known.
	hasGit := false
	for _, command := range commands {
		words := strings.Split(command.Text, " ")
		isGit := len(words) > 1 && words[0] == "git" && slices.Contains(everyday, words[1])
		runsMore := isGit && words[1] == "rebase" && slices.ContainsFunc(words, func(word string) bool {
			return strings.HasPrefix(word, "-x") || strings.HasPrefix(word, "--ex")
		})
		if command.Dynamic || runsMore || len(command.Redirects) > 0 || !isGit && !command.ReadOnly {
			return false
		}
		hasGit = hasGit || isGit
	}
	return hasGit
}

// addsToGit reports whether a line may have git take in every file that is not ignored.
func addsToGit(line string) bool {
	commands, _ := shellline.Parse(line) // Of what cannot be parsed, nothing is known.
	return slices.ContainsFunc(commands, func(command shellline.Command) bool {
		words := strings.Split(command.Text, " ")
		return words[0] == "git" && (slices.Contains(words, "add") || slices.Contains(words, "stash"))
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

// inHistory reports whether the repository has the content of a file, or of each in a folder. It goes by
// the objects, since a command can put any name in the index. The others are asked about in the same go.
func (f *finder) inHistory(ctx context.Context, repository git.Repo, path string, others []kept) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	files, tracked := f.trackedBelow(repository.Dir, path)
	if !tracked {
		return false
	}
	if slices.ContainsFunc(files, f.isUnknown) {
		unknown := files
		for _, other := range others {
			if more, _ := f.trackedBelow(repository.Dir, other.path); other.isHidden() && other.top == repository.Dir {
				unknown = append(unknown, more...)
			}
		}
		f.askGit(ctx, repository, slices.DeleteFunc(slices.Clone(unknown), func(file string) bool { return !f.isUnknown(file) }))
	}
	return !slices.ContainsFunc(files, func(file string) bool { return !f.history[file].yes })
}

// trackedBelow lists the files at or below a path, if all of them are tracked.
func (f *finder) trackedBelow(top, path string) (files []string, all bool) {
	tracked := f.indexOf(top).files
	err := filepath.WalkDir(path, func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := workspace.Within(top, file)
		if !tracked[filepath.ToSlash(name)] || !entry.Type().IsRegular() || strings.ContainsAny(file, "\r\n") {
			return os.ErrNotExist
		}
		files = append(files, file)
		return nil
	})
	if err != nil {
		return nil, false
	}
	return files, true
}

func (f *finder) isUnknown(file string) bool {
	known, found := f.history[file]
	info, err := os.Lstat(file)
	return !found || err != nil || known.version != versionOf(info)
}

// askGit takes a file that git says nothing of for one that it does not have.
func (f *finder) askGit(ctx context.Context, repository git.Repo, files []string) {
	var names []byte
	for _, file := range files {
		f.history[file] = verdict{}
		if info, err := os.Lstat(file); err == nil {
			f.history[file] = verdict{version: versionOf(info)}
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
			f.history[files[i]] = verdict{f.history[files[i]].version, true}
		}
	}
}

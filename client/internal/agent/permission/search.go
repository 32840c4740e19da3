package permission

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// maxSearched bounds the look for secret files under a folder that a command searches.
const maxSearched = 50_000

// search judges a command that reads every file under a folder that its filter does not pass over.
func (p Policy) search(dir string, filter shellline.Filter) Decision {
	var decision Decision
	if p.Mode == Bypass && len(p.Deny) == 0 {
		return decision
	}
	// Ripgrep's own settings may switch its filters off.
	if p.Env.Get("RIPGREP_CONFIG_PATH") != "" {
		filter = shellline.Filter{}
	}
	p = p.ForManyFiles()
	skipsIgnored := filter.SkipsIgnored && git.Top(dir) != ""
	_, inside := workspace.Within(p.Root, dir)
	passes := func(abs string) bool {
		// Single lines of a key are masked only if the key is in the workspace.
		return p.passesUnnamed(abs) && (inside || filepath.Ext(abs) != "" || p.Showable(abs))
	}
	visited := 0
	// A path that is no folder has been judged already.
	_ = workspace.WalkAll(context.Background(), dir, ".", func(entry workspace.Entry) error {
		abs := filepath.Join(dir, filepath.FromSlash(entry.Path))
		skipped := skipsIgnored && entry.Ignored || !filter.Takes(entry.Name(), entry.IsDir())
		switch visited++; {
		case visited > maxSearched:
			const reason = "searches more files than can be checked for secrets"
			decision = decision.and(p.unless(p.runsUnasked(), reason, Rule{}))
			return fs.SkipAll
		case entry.IsDir() && (skipped || entry.IsDependencies()):
			return fs.SkipDir
		case !entry.IsDir() && !skipped && !passes(abs):
			found := p.read(abs)
			found.Reason += " (the grep tool leaves such files out)"
			opens := append(decision.Opens, found.Opens...)
			if found.Verdict > decision.Verdict {
				decision = found
			}
			decision.Opens = opens
			// After a guarded file, only a denied one could still change the verdict.
			if decision.Verdict == Denied || !p.deniesAnyRead() && !p.Mode.KeepsFiles() {
				return fs.SkipAll
			}
		}
		return nil
	})
	return decision
}

// passesUnnamed reports whether a search or a diff may take in a file that it does not name.
// Keys and tokens in other files than those that are guarded by name are masked in its output.
func (p Policy) passesUnnamed(abs string) bool {
	return p.Readable(abs) || !p.Denies(abs) && !p.isOwn(abs) && secret.HasOnlyOptions(abs)
}

// printsUnknownFiles reports whether a line prints files that are known only at run time.
func printsUnknownFiles(commands []shellline.Command) bool {
	return slices.ContainsFunc(commands, func(c shellline.Command) bool {
		program, _, _ := strings.Cut(bareProgram(c.Text), " ")
		return c.Dynamic && !c.Blind && (c.ReadOnly || slices.Contains([]string{"sed", "awk", "rg", "sh", "bash"}, program))
	})
}

// handedOn judges the files that such a line lists, as in "git ls-files | xargs grep x" or
// "for f in notes/*; do cat $f; done".
func (p Policy) handedOn(commands []shellline.Command) Decision {
	var decision Decision
	if !printsUnknownFiles(commands) {
		return decision
	}
	for _, command := range commands {
		for _, written := range command.Lists {
			for _, dir := range p.expand(command, written) {
				if _, inside := workspace.Within(p.Root, dir); inside && command.Feeds {
					decision = decision.and(p.search(dir, command.Filter))
				}
			}
		}
		for _, written := range command.Items {
			for _, abs := range p.expand(command, written) {
				if _, missing := os.Lstat(abs); missing == nil && !p.passesUnnamed(abs) {
					decision = decision.and(p.read(abs))
				}
			}
		}
	}
	return decision
}

// searchBy is search for a folder that a command names. One that prints no line meets only the deny rules.
func (p Policy) searchBy(command shellline.Command, dir string) Decision {
	if command.Blind {
		p.Mode = Bypass
	}
	return p.search(dir, command.Filter)
}

package permission

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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
	if os.Getenv("RIPGREP_CONFIG_PATH") != "" {
		filter = shellline.Filter{}
	}
	p = p.withLinksResolved()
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
		skipped := skipsIgnored && entry.Ignored || filter.SkipsHidden && strings.HasPrefix(entry.Name(), ".")
		switch visited++; {
		case visited > maxSearched:
			const reason = "searches more files than can be checked for secrets"
			decision = decision.and(p.unless(p.runsUnasked(), reason, Rule{}))
			return fs.SkipAll
		case entry.IsDir() && (skipped || entry.IsDependencies()):
			return fs.SkipDir
		case !entry.IsDir() && !skipped && filter.Takes(entry.Name()) && !passes(abs):
			found := p.read(abs)
			found.Reason += " (the grep tool leaves such files out)"
			if found.Verdict > decision.Verdict {
				decision = found
			}
			// After a guarded file, only a denied one could still change the verdict.
			if decision.Verdict == Denied || !p.deniesAnyRead() {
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

var loopItems = regexp.MustCompile(`\bfor\s+\w+\s+in\s+([^;\n]+)`)

// handedOn judges the files that a line lists, if it also prints files that are known only at run
// time, as in "git ls-files | xargs grep x" or "for f in notes/*; do cat $f; done".
func (p Policy) handedOn(line string, commands []shellline.Command) Decision {
	var decision Decision
	if !slices.ContainsFunc(commands, func(c shellline.Command) bool { return c.Dynamic && c.ReadOnly && !c.Blind }) {
		return decision
	}
	for _, command := range commands {
		for _, written := range command.Lists {
			for _, dir := range p.expand(command, written) {
				if _, inside := workspace.Within(p.Root, dir); inside {
					decision = decision.and(p.search(dir, command.Filter))
				}
			}
		}
	}
	for _, loop := range loopItems.FindAllStringSubmatch(line, maxMentions) {
		items := shellline.Command{Globs: strings.Fields(loop[1])}
		for _, item := range items.Globs {
			for _, abs := range p.expand(items, item) {
				if !p.passesUnnamed(abs) {
					decision = decision.and(p.read(abs))
				}
			}
		}
	}
	return decision
}

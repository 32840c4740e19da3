package confinement

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// mostNamed is how many files one note names.
const mostNamed = 8

// Notes returns what the model should know of the sandbox's part in this output, which may be a job's latest.
// A program may well hide a failure behind the status 0.
func (p *Process) Notes(output string, failed bool) []string {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	notes, refused := p.events, len(p.events) > 0
	if failed {
		notes = append(notes, p.ifFailed...)
	}
	p.events, p.ifFailed = nil, nil
	p.mu.Unlock()

	if failed || !p.line.onlyReads {
		stopped := p.stoppedAt(output, failed)
		notes = append(notes, p.aboutFiles(stopped))
		if len(stopped) == 0 && !slices.Contains(notes, sandbox.ConfigStopped) {
			notes = append(notes, p.blame(output, failed, refused))
		}
	}
	if at := slices.Index(notes, sandbox.ConfigStopped); at >= 0 && p.line.namesBranch {
		notes[at] = "git's config is read-only in the sandbox. The branch is renamed or deleted all the same; " +
			"only its upstream, if it had one, stays under the old name"
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// JobNotes is for a result while jobs run. It tells, once, of each server that this machine has at another port.
// apart says that one of the jobs is in another sandbox than the process.
func (p *Process) JobNotes(apart bool) (notes []string) {
	if p == nil {
		return nil
	}
	if apart && p.line.seeksProcesses {
		notes = append(notes, "a job runs in a sandbox that shows other files, so its processes are not seen from here; "+
			"the jobs tool lists and kills it")
	}
	for _, server := range p.chat.options.Runner.Servers() {
		if server.Inside != server.Outside && p.chat.isNews(server) {
			notes = append(notes, fmt.Sprintf("port %d is taken on the person's machine, so their own browser finds this "+
				"server at localhost:%d", server.Inside, server.Outside))
		}
	}
	return notes
}

func (c *Chat) isNews(fact any) bool {
	_, told := c.told.LoadOrStore(fact, nil)
	return !told
}

// has finds words in any letter case, and the system's codes, such as ENOENT, only in capitals:
// FileNotFoundError has one of those too.
func has(text string, signs ...string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(signs, func(sign string) bool {
		return strings.Contains(text, sign) || strings.Contains(lower, sign)
	})
}

// stoppedAt returns the kept files that the output may complain of.
func (p *Process) stoppedAt(output string, failed bool) (stopped []kept) {
	complains := failed || has(output, "denied", "EACCES", "EPERM", "not permitted", "read-only", "EROFS", "busy",
		"unsupported file type", "regular file", "unable to")
	for _, k := range p.kept {
		name := filepath.Base(k.path)
		if k.reason == nestedGit {
			name = filepath.Base(k.top) + "/.git/" + name
		}
		// A loader of .env goes on without it, and at most names it.
		if k.reason != login && (complains || k.isHidden() && p.line.programs != nil) && namesFile(output, name) {
			stopped = append(stopped, k)
		}
	}
	return stopped
}

// namesFile reports whether text has the name as a whole part of a path.
func namesFile(text, name string) bool {
	const edges = " \t\r\n/'\"`‘’:,()[]"
	parts := strings.Split(text, name)
	for i := 1; i < len(parts); i++ {
		before, after := parts[i-1], parts[i]
		starts := before == "" || strings.TrimRight(before, edges) != before
		ends := after == "" || strings.TrimLeft(after, edges) != after
		if starts && ends {
			return true
		}
	}
	return false
}

// aboutFiles names the files that have stopped the process, and the hidden ones that it has not heard of.
func (p *Process) aboutFiles(stopped []kept) string {
	var hidden, readOnly, parts []string
	canUnlock := false
	for _, k := range p.kept {
		if !p.isNews(k) && !slices.Contains(stopped, k) {
			continue
		}
		canUnlock = canUnlock || k.reason != denied
		if k.isHidden() {
			hidden = append(hidden, p.nameOf(k))
		} else {
			readOnly = append(readOnly, p.nameOf(k))
		}
	}
	if len(hidden) > 0 {
		parts = append(parts, "hides "+list(hidden))
	}
	if len(readOnly) > 0 {
		parts = append(parts, "keeps "+list(readOnly)+" read-only")
	}
	note := "the sandbox " + strings.Join(parts, ", and ")
	switch {
	case len(parts) == 0:
		return ""
	case !canUnlock && p.line.usesGit:
		return note + "; git has what is committed only on a line of its own"
	case !canUnlock:
		return note
	case p.declared != nil:
		return note + " for skills, until a rule of the person's opens that"
	}
	return note + "; if a command needs that, name the path in unlock"
}

// isNews holds once for each guarded file and kind of command, because a build that loads .env goes on
// without it and says nothing.
func (p *Process) isNews(k kept) (news bool) {
	if !k.isHidden() || k.reason == denied {
		return false
	}
	if p.declared != nil {
		return p.chat.isNews([2]string{k.path, p.title})
	}
	for _, program := range p.line.programs {
		if p.chat.isNews([2]string{k.path, program}) {
			news = true
		}
	}
	return news
}

func (p *Process) nameOf(k kept) string {
	name, inside := workspace.Within(p.chat.options.Root, k.path)
	if !inside {
		name = k.path
	}
	switch k.reason {
	case secretName:
		if p.chat.finder.isTracked(k) {
			return name + " (tracked, so git in a script takes it for changed)"
		}
	case denied:
		return name + " (denied by a rule, for good)"
	case unsaved:
		return name + " (undo has no copy)"
	}
	return name
}

func list(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

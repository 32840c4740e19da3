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

// aboutFiles names the files that have stopped the process. It names the hidden ones in any case, once for each
// kind of command, because a build that loads .env goes on without it and says nothing.
func (p *Process) aboutFiles(stopped []kept) string {
	var hidden, readOnly []string
	programs := p.line.programs
	if p.declared != nil {
		programs = []string{p.title}
	}
	canUnlock := false
	for _, k := range p.kept {
		isNews := false
		for _, program := range programs {
			isNews = k.isHidden() && k.reason != denied && p.chat.isNews([2]string{k.path, program}) || isNews
		}
		canUnlock = canUnlock || k.reason != denied && (isNews || slices.Contains(stopped, k))
		switch {
		case !isNews && !slices.Contains(stopped, k):
		case k.isHidden():
			hidden = append(hidden, p.nameOf(k))
		default:
			readOnly = append(readOnly, p.nameOf(k))
		}
	}
	var parts []string
	if len(hidden) > 0 {
		parts = append(parts, "hides "+list(hidden))
	}
	if len(readOnly) > 0 {
		parts = append(parts, "keeps "+list(readOnly)+" read-only")
	}
	switch {
	case len(parts) == 0:
		return ""
	case !canUnlock && p.line.usesGit:
		return "the sandbox " + strings.Join(parts, ", and ") + "; git has what is committed only on a line of its own"
	case !canUnlock:
		return "the sandbox " + strings.Join(parts, ", and ")
	case p.declared != nil:
		return "the sandbox " + strings.Join(parts, ", and ") + " for skills, until a rule of the person's opens that"
	}
	return "the sandbox " + strings.Join(parts, ", and ") + "; if a command needs that, name the path in unlock"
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

// failsToMakeOutside knows Node's words for a folder that a read-only mount has kept it from making.
func (p *Process) failsToMakeOutside(line string) bool {
	_, path, found := strings.Cut(line, "no such file or directory, mkdir '")
	_, inWorkspace := workspace.Within(p.chat.options.Root, strings.TrimRight(path, "'\r"))
	return found && strings.HasPrefix(path, "/") && !inWorkspace && !strings.HasPrefix(path, "/tmp/")
}

// blame returns a note if the output looks like the sandbox's doing. explained says that a refused
// connection has been named already.
func (p *Process) blame(output string, failed, explained bool) string {
	enforced, _ := p.chat.options.Runner.Enforced()
	home, root := p.chat.options.Home, p.chat.options.Root
	inLine := func(matches func(line string) bool) bool {
		return slices.ContainsFunc(strings.Split(output, "\n"), matches)
	}
	missingInHome := func(line string) bool {
		return strings.Contains(strings.ReplaceAll(line, root, ""), home+"/") &&
			(has(line, "no such file", "ENOENT") || failed && has(line, "not found"))
	}
	// Without mounts of its own, a sandbox refuses in other words.
	deniedOutside := func(line string) bool {
		return enforced.Temp == "" && has(line, "permission denied", "EACCES", "operation not permitted", "EPERM")
	}
	unreachable := has(output, "network is unreachable", "network unreachable", "could not resolve", "couldn't resolve",
		"name resolution", "bad address", "EAI_AGAIN", "ENOTFOUND", "ENETUNREACH", "unknownhostexception", "translate host name")
	deniedPort := func(line string) bool {
		return has(line, "operation not permitted", "EPERM") && has(line, "listen", "bind", "connect", "dial ", "socket")
	}
	var cause string
	switch {
	case p.limits.Workspace != sandbox.WriteAccess && has(output, "read-only file system", "no such file", "permission denied"):
		return "the skill's permissions may be the cause: it has declared workspace: " + string(p.declared.Workspace)
	case has(output, "could not write config file", "could not lock config file"):
		return sandbox.ConfigStopped
	case enforced.OnlyProxy && inLine(deniedPort):
		cause = "on this system it reaches no port but its proxy's, not even its own servers, and cannot listen unasked"
	case enforced.OnlyProxy && has(output, "osstatus -26276"):
		cause = "it keeps programs from the system's service that checks certificates"
	case inLine(deniedOutside):
		cause = "it hides the home folder and /tmp; only the workspace and $TMPDIR can be written"
	case has(output, "read-only file system", "EROFS", "resource busy", "EBUSY") ||
		inLine(p.failsToMakeOutside):
		cause = "only the workspace and /tmp can be written, and git's hooks, config and worktrees cannot"
	case enforced.Network == sandbox.NoNetwork &&
		(unreachable || failed && has(output, "ECONNREFUSED", "connection refused", "couldn't connect", "failed to connect")):
		cause = "it has no network"
	case enforced.Network == sandbox.Filtered && unreachable && !explained:
		cause = "it has no route out but the proxy in HTTPS_PROXY, which this program did not use"
	case has(output, "permission denied (publickey", "host key verification failed", "could not read username", "no new privileges") ||
		failed && has(output, "authentication agent", "docker.sock", "failed to connect to bus", "cannot open display", ".s.pgsql."):
		cause = "it has no credentials, sudo, or sockets of the machine's services"
	case inLine(missingInHome):
		cause = "it hides the home folder, which cannot be written either"
	default:
		return ""
	}
	if p.declared != nil {
		return "the sandbox may be the cause: " + cause
	}
	if !failed {
		return "the sandbox stopped a part of this, whatever the status says: " + cause +
			"; if the command needs that, call again with outside_sandbox"
	}
	return "the sandbox may be the cause: " + cause + "; if the command needs that, call again with outside_sandbox"
}

package confinement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// blame returns a note if the output looks like the sandbox's doing. explained says that a refused
// connection has been named already.
func (p *Process) blame(output string, failed, explained bool) string {
	limited := p.limits.Workspace != sandbox.WriteAccess
	if limited && has(output, "read-only file system", "no such file", "permission denied") {
		return "the skill's permissions may be the cause: it has declared workspace: " + string(p.declared.Workspace)
	}
	if has(output, "could not write config file", "could not lock config file") {
		return sandbox.ConfigStopped
	}
	enforced, _ := p.chat.options.Runner.Enforced()
	e := evidence{output, failed, enforced, p.chat.options.Root, p.chat.options.Home}
	cause := cmp.Or(e.ofPorts(), e.ofWriting(), e.ofNetwork(explained), e.ofWhatIsHidden())
	const remedy = "; if the command needs that, call again with outside_sandbox"
	switch {
	case cause == "":
		return ""
	case p.declared != nil:
		return "the sandbox may be the cause: " + cause
	case failed:
		return "the sandbox may be the cause: " + cause + remedy
	}
	return "the sandbox stopped a part of this, whatever the status says: " + cause + remedy
}

// evidence is how a process has ended. Each of its methods of... returns one kind of cause, or "".
type evidence struct {
	output     string
	failed     bool
	enforced   sandbox.Enforced
	root, home string
}

func (e evidence) inLine(matches func(line string) bool) bool {
	return slices.ContainsFunc(strings.Split(e.output, "\n"), matches)
}

func (e evidence) ofPorts() string {
	deniedPort := func(line string) bool {
		return has(line, "operation not permitted", "EPERM") && has(line, "listen", "bind", "connect", "dial ", "socket")
	}
	switch {
	case !e.enforced.OnlyProxy:
		return ""
	case e.inLine(deniedPort):
		return "on this system it reaches no port but its proxy's, not even its own servers, and cannot listen unasked"
	case has(e.output, "osstatus -26276"):
		return "it keeps programs from the system's service that checks certificates"
	}
	return ""
}

func (e evidence) ofWriting() string {
	// These are Node's words for a folder that a read-only mount has kept it from making.
	failsToMake := func(line string) bool {
		_, path, found := strings.Cut(line, "no such file or directory, mkdir '")
		_, inWorkspace := workspace.Within(e.root, strings.TrimRight(path, "'\r"))
		return found && strings.HasPrefix(path, "/") && !inWorkspace && !strings.HasPrefix(path, "/tmp/")
	}
	switch {
	case e.enforced.Temp == "" && has(e.output, "permission denied", "EACCES", "operation not permitted", "EPERM"):
		// Without mounts of its own, a sandbox refuses in those words.
		return "it hides the home folder and /tmp; only the workspace and $TMPDIR can be written"
	case has(e.output, "read-only file system", "EROFS", "resource busy", "EBUSY") || e.inLine(failsToMake):
		return "only the workspace and /tmp can be written, and git's hooks, config and worktrees cannot"
	}
	return ""
}

func (e evidence) ofNetwork(explained bool) string {
	unreachable := has(e.output, "network is unreachable", "network unreachable", "could not resolve host",
		"couldn't resolve host", "name resolution", "bad address '", "EAI_AGAIN", "ENOTFOUND", "ENETUNREACH",
		"unknownhostexception", "translate host name")
	refused := e.failed && has(e.output, "ECONNREFUSED", "connection refused", "couldn't connect", "failed to connect")
	switch {
	case e.enforced.Network == sandbox.NoNetwork && (unreachable || refused):
		return "it has no network"
	case e.enforced.Network == sandbox.Filtered && unreachable && !explained:
		return "it has no route out but the proxy in HTTPS_PROXY, which this program did not use"
	}
	return ""
}

func (e evidence) ofWhatIsHidden() string {
	lacksLogin := has(e.output, "permission denied (publickey", "host key verification failed", "could not read username",
		"no new privileges")
	lacksSocket := e.failed && has(e.output, "authentication agent", "docker.sock", "failed to connect to bus",
		"cannot open display", ".s.pgsql.")
	missingInHome := func(line string) bool {
		return strings.Contains(strings.ReplaceAll(line, e.root, ""), e.home+"/") &&
			(has(line, "no such file", "ENOENT") || e.failed && has(line, "not found"))
	}
	switch {
	case lacksLogin || lacksSocket:
		return "it has no credentials, sudo, or sockets of the machine's services"
	case e.inLine(missingInHome):
		return "it hides the home folder, which cannot be written either"
	}
	return ""
}

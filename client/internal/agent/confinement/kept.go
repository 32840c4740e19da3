package confinement

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// mostKept bounds the mounts of one sandbox, whose start takes longer with each.
const mostKept = 1000

// reason is why a file is kept from commands. The first three hide it, and the others make it read-only.
type reason int

const (
	denied reason = iota
	// secretName is guarded by its name, and secretContent by what it holds.
	secretName
	secretContent
	// login is git's settings with a password in them, which commands see without it.
	login
	// protected runs code later, or is denied to edits.
	protected
	// nestedGit is the hooks or the settings of a repository inside the workspace.
	nestedGit
	// unsaved has no copy for undo.
	unsaved
)

// kept is a file or folder that commands are not to have as they have the rest.
type kept struct {
	path   string
	reason reason
	// top is the work tree that it lies in, or "".
	top string
	// link is set if it is guarded by the name of a link to it.
	link string
	// file is what a hidden path led to when it was found. It may be nil.
	file fs.FileInfo
}

func (k kept) isHidden() bool { return k.reason < login }

// need is what opens it.
func (k kept) need() tool.Need {
	switch {
	case k.reason <= login:
		return tool.Need{Access: tool.Read, Target: k.path}
	case k.reason == unsaved:
		return tool.Need{Access: tool.Unsaved, Target: k.path}
	}
	return tool.Need{Access: tool.Edit, Target: k.path}
}

// opensWith reports whether the gate's yes to a need opens it. Leave to change a file does not show it.
func (k kept) opensWith(need tool.Need) bool {
	_, holds := workspace.Within(k.path, need.Target)
	return holds && k.reason != denied && (need.Access == tool.Read) == (k.reason <= login)
}

// kept lists what the policy keeps from commands, the most private first.
func (c *Chat) kept(policy permission.Policy) ([]kept, error) {
	denials, deniedBelow := policy.DeniedPlaces()
	areas := []area{{policy.Root, workedIn}}
	for _, dir := range policy.Added {
		areas = append(areas, area{dir, workedIn})
	}
	// A sandbox shows the rest of the repository too, unless that is one of the whole home folder.
	top := git.Top(policy.Root)
	if _, holdsHome := workspace.Within(top, c.options.Home); top != "" && !holdsHome {
		areas = append(areas, area{top, onlyShown})
	}
	for _, dir := range deniedBelow {
		areas = append(areas, area{dir, onlyDenied})
	}
	all, err := c.finder.find(policy, areas, denials)
	if err != nil {
		return nil, err
	}
	if top != "" {
		all = append(all, kept{path: filepath.Join(workspace.CommonGitFolder(top), "config"), reason: login})
	}
	c.mu.Lock()
	for _, path := range slices.Concat(c.unsaved, policy.Added) {
		all = append(all, kept{path: path, reason: unsaved})
	}
	c.mu.Unlock()
	all = slices.DeleteFunc(all, func(k kept) bool { return k.isOpenIn(policy) })
	slices.SortFunc(all, func(a, b kept) int { return cmp.Or(cmp.Compare(a.reason, b.reason), strings.Compare(a.path, b.path)) })
	return slices.Compact(all), nil
}

// isOpenIn reports whether a rule opens it, or it has nothing to hide any more.
func (k kept) isOpenIn(policy permission.Policy) bool {
	switch k.reason {
	case denied:
		return false
	case secretName:
		return secret.HasOnlyOptions(k.path) || policy.OpensGuarded(k.path)
	case secretContent:
		return policy.OpensGuarded(k.path)
	case login:
		_, hasLogin := secret.WithoutGitLogins(k.path)
		return !hasLogin || policy.OpensGuarded(k.path)
	}
	return policy.Decide("shell", []tool.Need{k.need()}).Verdict == permission.Allowed
}

// keep turns what is kept into the process's limits.
func (p *Process) keep(all []kept) {
	p.kept = all
	for _, k := range all {
		switch {
		case k.isHidden():
			p.limits.Hidden = append(p.limits.Hidden, k.path)
		case k.reason != login:
			p.limits.ReadOnly = append(p.limits.ReadOnly, k.path)
		default:
			text, _ := secret.WithoutGitLogins(k.path)
			p.standIn(k.path, text)
		}
	}
}

func (p *Process) standIn(path, text string) {
	if p.limits.StandIns == nil {
		p.limits.StandIns = map[string]string{}
	}
	p.limits.StandIns[path] = text
}

// Unlocking returns what the gate must allow for a command to have the named files and folders. A path that
// is not kept from it needs nothing.
func (c *Chat) Unlocking(paths []string) (needs []tool.Need, err error) {
	policy := c.options.Gate.Policy()
	if len(paths) == 0 || !policy.Mode.KeepsFiles() || !c.Active() {
		return nil, nil
	}
	all, err := c.kept(policy)
	if err != nil {
		return nil, err
	}
	for _, written := range paths {
		path := workspace.Resolve(c.options.Root, written)
		if _, err := os.Lstat(path); err != nil {
			return nil, fmt.Errorf("unlock names %s, which is not there; give paths as the sandbox's note does", written)
		}
		for _, k := range all {
			_, holds := workspace.Within(k.path, path)
			_, liesIn := workspace.Within(path, k.path)
			// A folder's other files can be had although one of them is denied.
			if (holds || liesIn && k.reason != denied) && !slices.Contains(needs, k.need()) {
				needs = append(needs, k.need())
			}
		}
	}
	return needs, nil
}

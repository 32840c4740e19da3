package podman

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

const planVersion = 3

// plan is all that is fixed when a container is made. The container keeps it in a label.
// Whatever its version, Image must stay readable: by that, a container is taken over with its packages.
type plan struct {
	Version int    `json:"version"`
	Image   string `json:"image"`
	Runtime string `json:"runtime"`
	// Network is Podman's bridge. With Filtered there is none, and the helper's folders are among the mounts.
	Network   bool    `json:"network"`
	Filtered  bool    `json:"filtered"`
	GitConfig string  `json:"git_config"`
	Mounts    []mount `json:"mounts"`
	// Temp is the folder that is /tmp. It is not among Mounts, since it shows nothing of the machine's /tmp.
	Temp string `json:"temp"`
	// Root is the workspace, State its StateDir, and Made tells that folder from an earlier one in its place.
	Root  string `json:"root"`
	State string `json:"state"`
	Made  int64  `json:"made"`

	// repository is what the mounts guard. The label does not have it.
	repository boundary.Repository
}

type mount struct {
	// Source is empty for a folder that is hidden.
	Source   string `json:"source"`
	Target   string `json:"target"`
	Writable bool   `json:"writable"`
}

// Path implements sandbox.Runner. What lies outside the workspace keeps its name.
func (r *Runner) Path(hostPath string) string {
	if rel, inside := below(r.options.Root, hostPath); inside {
		return path.Join(Workspace, filepath.ToSlash(rel))
	}
	if rel, inside := below(r.tempFor(sandbox.Limits{}), hostPath); inside {
		return path.Join("/tmp", filepath.ToSlash(rel))
	}
	if !r.inData(hostPath) {
		hostPath = resolve(hostPath)
	}
	return machinePath(hostPath)
}

// below returns a path's name in a folder, which may be written with or without its links.
func below(dir, hostPath string) (rel string, inside bool) {
	for _, dir := range []string{dir, resolve(dir)} {
		if rel, err := filepath.Rel(dir, hostPath); err == nil && filepath.IsLocal(rel) {
			return rel, true
		}
	}
	return "", false
}

// machinePath is a path as Podman's virtual machine has it, which differs only on Windows.
func machinePath(hostPath string) string {
	if drive, ok := strings.CutSuffix(filepath.VolumeName(hostPath), ":"); ok {
		return "/mnt/" + strings.ToLower(drive) + filepath.ToSlash(hostPath[len(drive)+1:])
	}
	return hostPath
}

func resolve(hostPath string) string {
	if resolved, err := filepath.EvalSymlinks(hostPath); err == nil {
		return resolved
	}
	return hostPath
}

func (r *Runner) inData(hostPath string) bool {
	return r.options.DataDir != "" && boundary.Within(hostPath, r.options.DataDir)
}

// sourceOf returns what to mount for a path. Where a container could have made a link, none is followed.
func (r *Runner) sourceOf(hostPath string) (source string, exists bool) {
	source = resolve(hostPath)
	for _, dir := range []string{r.options.Root, r.options.DataDir} {
		if rel, inside := below(dir, hostPath); inside {
			source = filepath.Join(resolve(dir), rel)
		}
	}
	return source, boundary.Direct(source)
}

// has reports whether a container needs no further mount for m. It gets none that would take a guard from
// a part of the workspace, and none out of the temp folder, where a link may be of a command's making.
func (r *Runner) has(p plan, m sandbox.Mount) bool {
	_, inWorkspace := below(r.options.Root, m.Path)
	_, inTemp := below(r.tempFor(sandbox.Limits{}), m.Path)
	return inTemp || p.shows(r.Path(m.Path), m.Writable && !inWorkspace)
}

// plan returns the container that processes with these limits and mounts need now, and makes its folders.
func (r *Runner) plan(gitConfig string, limits sandbox.Limits, mounts []sandbox.Mount) (plan, error) {
	o, network := r.options, r.networkFor(limits)
	p := plan{
		Version: planVersion, Image: o.Image, Runtime: o.Runtime, GitConfig: gitConfig,
		Network: network == sandbox.Open, Filtered: network == sandbox.Filtered, Root: resolve(o.Root),
	}
	if err := r.addFolders(&p, limits); err != nil {
		return p, err
	}
	var others []sandbox.Mount
	// The saved output of commands tells of the workspace.
	if limits.Workspace != sandbox.NoAccess {
		r.addWorkspace(&p, limits.Workspace == sandbox.WriteAccess)
		for _, dir := range o.Readable {
			others = append(others, sandbox.Mount{Path: dir})
		}
	}
	for _, m := range append(others, mounts...) {
		if source, exists := r.sourceOf(m.Path); exists && !r.has(p, m) {
			target := r.Path(m.Path)
			p.Mounts = slices.DeleteFunc(p.Mounts, func(old mount) bool { return old.Target == target })
			p.add(mount{source, target, m.Writable})
		}
	}
	return p, nil
}

func (p *plan) add(m mount) {
	if !slices.ContainsFunc(p.Mounts, func(old mount) bool { return old.Target == m.Target }) {
		p.Mounts = append(p.Mounts, m)
	}
}

// addWorkspace mounts the workspace and its repository, with what is guarded or hidden in them.
func (r *Runner) addWorkspace(p *plan, writable bool) {
	root := p.Root
	p.add(mount{root, Workspace, writable})
	// A folder on the way could be renamed, with the mount inside it, unless it is a mount too.
	protect := func(hostPath, source, top string) {
		for dir := filepath.Dir(hostPath); len(dir) > len(top); dir = filepath.Dir(dir) {
			p.add(mount{dir, r.Path(dir), writable})
		}
		p.add(mount{source, r.Path(hostPath), false})
	}

	repository := boundary.FindRepository(root, resolve(r.options.Home))
	if repository.Top != "" && repository.Top != root {
		// The rest of that work tree has no place around /workspace.
		repository = boundary.Repository{}
	}
	p.repository = repository
	if repository.Common != "" {
		p.add(mount{repository.Common, r.Path(repository.Common), writable})
	}
	// repository.Writable are among the folders on the way to these.
	for _, guarded := range repository.Guarded {
		if boundary.Within(guarded, root) {
			protect(guarded, guarded, root)
		} else if repository.Common != "" && boundary.Within(guarded, repository.Common) {
			protect(guarded, guarded, repository.Common)
		}
	}
	for _, hidden := range r.options.Hidden {
		hidden = resolve(hidden)
		if hidden != root && boundary.Within(hidden, root) && os.MkdirAll(hidden, 0o700) == nil {
			protect(hidden, "", root)
		}
	}
}

// shows reports whether a path in the container is inside a mount.
func (p plan) shows(target string, writable bool) bool {
	return slices.ContainsFunc(p.Mounts, func(m mount) bool {
		return strings.HasPrefix(target+"/", m.Target+"/") && (m.Writable || !writable)
	})
}

// serves reports whether a container made from p will do for want. Further mounts do no harm
// while they exist; another agent in the workspace may need them.
func (p plan) serves(want plan) bool {
	sameSettings := p.Version == want.Version && p.Image == want.Image && p.Runtime == want.Runtime &&
		p.Network == want.Network && p.Filtered == want.Filtered && p.GitConfig == want.GitConfig
	return sameSettings && p.Temp == want.Temp && p.Made == want.Made &&
		!slices.ContainsFunc(want.Mounts, func(m mount) bool { return !slices.Contains(p.Mounts, m) }) &&
		!slices.ContainsFunc(p.Mounts, func(m mount) bool { return m.Source != "" && !boundary.Direct(m.Source) })
}

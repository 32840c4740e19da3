package toolset

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/confinement"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// AllSkills lists every skill folder, disabled ones too, nearest first.
func (ts *Set) AllSkills() []library.Found {
	return library.Find(library.Places(ts.Root, ts.Settings.Paths))
}

// Skills returns the enabled skills. In Core Mode there are none.
func (ts *Set) Skills() *skills.Set {
	if ts.skills != nil {
		return ts.skills
	}
	data := ts.Settings.Paths.Data
	ts.hosts = python.NewHosts(python.Options{
		Runner: ts.runner, Env: ts.Settings.Env, Python: ts.Settings.Python, Workspace: ts.Root,
		CacheDir: filepath.Join(data, "cache", "exports"), DataDir: ts.Settings.SkillDataDir(), Agree: agreement(ts.Asker),
		// A skill may start a Python of its own.
		Starting: func(s python.Skill) error { return ts.clearBytecode(ts.skillCalled(s.Name)) },
		Enclose:  ts.encloseSkill, Settings: func(name string) string {
			own := ts.Settings.SkillOf(context.Background(), ts.skillCalled(name))
			values, _ := ts.Settings.OfSkill(own) // A call reports settings that are malformed.
			return fmt.Sprint(string(own.Origin), values)
		},
	})
	options := skills.Options{
		Changes: ts.reportChanges, Hosts: ts.hosts, Reserved: append(builtinNames(), ts.Addons().ToolNames()...), Path: ts.runner.Path,
		Hosted: ts.hosting(), PermitImport: ts.permitImport, Permit: ts.Gate.Permit,
		Origin: func(ctx context.Context, found library.Found) string {
			return string(ts.Settings.SkillOf(ctx, found).Origin)
		},
		Root: ts.Root, Machine: MachineOf(ts.Settings),
		ClearBytecode: ts.clearBytecode, Began: func(name string) { ts.began.Store(name, true) },
	}
	if !ts.Core {
		options.Found = slices.DeleteFunc(ts.AllSkills(), func(f library.Found) bool {
			return f.Is(ts.Settings.DisabledSkills...) || ts.runner.leadsToOtherWorktree(f)
		})
		options.ProjectTrusted = ts.Trusted()
	}
	set, spill := skills.New(options), ts.runner.spillDir()
	ts.Gate.Change(func(p *permission.Policy) {
		p.Open = func(abs string) bool {
			_, spilled := workspace.Within(spill, abs)
			return spilled || set.InChat(ts.started).Holds(abs)
		}
		p.Unfiltered = func(name string) bool { return ts.isUnfiltered(options.Found, name) }
	})
	ts.skills = set
	return set
}

// isUnfiltered reports whether a skill has named its only hosts, and the sandbox cannot keep it to them.
func (ts *Set) isUnfiltered(all []library.Found, name string) bool {
	enforced, _ := ts.runner.Enforced()
	at := slices.IndexFunc(all, func(f library.Found) bool { return f.Name == name })
	if !enforced.CannotFilter || at < 0 {
		return false
	}
	permissions, _ := all[at].Permissions() // A skill whose permissions cannot be read does not start.
	return len(permissions.Network) > 0 && !permissions.AsksForHosts()
}

// encloseSkill holds a skill's process to its permissions. Its packages come from where a command's do.
func (ts *Set) encloseSkill(ctx context.Context, s python.Skill, installing bool) (python.Enclosure, error) {
	permissions, err := ts.skillCalled(s.Name).Permissions()
	if err != nil {
		return nil, err
	}
	if installing && !permissions.AsksForHosts() {
		// What builds a package gets more of the network than was declared, and so nothing to send.
		permissions.Network, permissions.Workspace = nil, skill.NoAccess
	} else if installing {
		permissions.Network = nil
	}
	return ts.confinement.ForSkill(ctx, confinement.Skill{
		Name: s.Name, Key: cmp.Or(s.Data, s.Name), Permissions: permissions, Settings: s.Config,
	})
}

// MachineOf is where skills' commands run with these settings.
func MachineOf(settings *setup.Settings) library.Machine {
	if settings.Sandbox.Kind == Podman {
		return library.Machine{System: "linux", Env: settings.Env, Container: true}
	}
	return library.Machine{System: runtime.GOOS, Env: settings.Env}
}

// skillCalled finds one of the enabled skills by its folder's name.
func (ts *Set) skillCalled(name string) library.Found {
	for _, found := range ts.Skills().Found {
		if found.Name == name {
			return found
		}
	}
	return library.Found{Name: name}
}

// started reports whether the person has started a skill in the open chat.
func (ts *Set) started(name string) bool {
	_, began := ts.began.Load(name)
	return began || ts.Loaded != nil && ts.Loaded(skills.StartMark(name))
}

// permitImport takes a rule that allows one of a skill's tools as allowing the import that it needs.
func (ts *Set) permitImport(ctx context.Context, need tool.Need, tools []string) error {
	action := tool.Action{Title: "Importing its skill.py shows which tools it has.", Needs: []tool.Need{need}}
	policy := ts.Gate.Policy()
	if slices.ContainsFunc(tools, func(t string) bool { return policy.Decide(t, action.Needs).Verdict == permission.Allowed }) {
		return nil
	}
	return ts.Gate.Permit(ctx, "skill", action)
}

func agreement(asker ask.Asker) func(context.Context, string, []string) error {
	return func(ctx context.Context, name string, requirements []string) error {
		return ask.Confirm(ctx, asker, "Install these Python packages, and what they need, for "+name+" alone?", strings.Join(requirements, "\n"))
	}
}

// Changes says how a skill differs from what was signed. It is nil for one that is intact or unsigned.
func (ts *Set) Changes(found library.Found) error {
	global := library.New(ts.Settings.Paths.Data)
	// A project's folder, too, can be a link to a global skill.
	if changes := global.Changes(found); changes != nil || found.Scope != library.Project {
		return changes
	}
	project := global.ForProject(found.ProjectFolder())
	file, err := lockfile.Read(project.Project())
	if err != nil {
		return project.Changes(found)
	}
	if entry, pinned := file.Find(skill.Name(found.Name)); pinned {
		if installed, _ := project.Describe(entry.Pin); installed.Path == found.Dir {
			return installed.Check()
		}
	}
	return nil
}

// reportChanges does not leave it to the model to tell the person.
func (ts *Set) reportChanges(found library.Found) error {
	changes := ts.Changes(found)
	if changes != nil {
		ts.Notify(fmt.Sprintf("The skill %s was changed after it was signed; `agent-code manage verify %[1]s` shows how.", found.Name))
	}
	return changes
}

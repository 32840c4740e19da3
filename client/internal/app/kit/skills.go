package kit

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

// AllSkills lists every skill folder, disabled ones too, nearest first.
func (k *Kit) AllSkills() []library.Found {
	return library.Find(library.New(k.Settings.Paths.Data).Places(k.Root, k.Settings.Paths.Home))
}

// Skills returns the enabled skills. In Core Mode there are none.
func (k *Kit) Skills() *skills.Set {
	if k.skills != nil {
		return k.skills
	}
	data := k.Settings.Paths.Data
	k.hosts = python.NewHosts(python.Options{
		Runner: k.runner, Python: k.Settings.Python, Workspace: k.Root,
		CacheDir: filepath.Join(data, "cache", "exports"), DataDir: k.Settings.SkillDataDir(), Agree: agreement(k.Asker),
		// A skill may start a Python of its own.
		Starting: func(s python.Skill) error { return k.clearBytecode(k.skillCalled(s.Name)) },
		Confined: k.runner.confines, Settings: func(name string) string {
			own := k.Settings.SkillOf(context.Background(), k.skillCalled(name))
			values, _ := k.Settings.OfSkill(own) // A call reports settings that are malformed.
			return fmt.Sprint(string(own.Origin), values)
		},
	})
	options := skills.Options{
		Changes: k.reportChanges, Hosts: k.hosts, Reserved: append(builtinNames(), k.Addons().ToolNames()...), Path: k.runner.Path,
		Hosted: k.hosting(), PermitImport: k.permitImport, Permit: k.Gate.Permit,
		Origin: func(ctx context.Context, found library.Found) string {
			return string(k.Settings.SkillOf(ctx, found).Origin)
		},
		ClearBytecode: k.clearBytecode, Began: func(name string) { k.began.Store(name, true) },
	}
	if !k.Core {
		options.Found = slices.DeleteFunc(k.AllSkills(), func(f library.Found) bool { return f.Is(k.Settings.DisabledSkills...) })
		options.ProjectTrusted = k.Trusted()
	}
	set, spill := skills.New(options), k.runner.spillDir()
	k.Gate.Change(func(p *permission.Policy) {
		p.Open = func(abs string) bool {
			_, spilled := workspace.Within(spill, abs)
			return spilled || set.InChat(k.started).Holds(abs)
		}
	})
	k.skills = set
	return set
}

// skillCalled finds one of the enabled skills by its folder's name.
func (k *Kit) skillCalled(name string) library.Found {
	for _, found := range k.Skills().Found {
		if found.Name == name {
			return found
		}
	}
	return library.Found{Name: name}
}

// started reports whether the person has started a skill in the open chat.
func (k *Kit) started(name string) bool {
	_, began := k.began.Load(name)
	return began || k.Loaded != nil && k.Loaded(skills.StartMark(name))
}

// permitImport takes a rule that allows one of a skill's tools as allowing the import that it needs.
func (k *Kit) permitImport(ctx context.Context, need tool.Need, tools []string) error {
	action := tool.Action{Title: "Importing its skill.py shows which tools it has.", Needs: []tool.Need{need}}
	policy := k.Gate.Policy()
	if slices.ContainsFunc(tools, func(t string) bool { return policy.Decide(t, action.Needs).Verdict == permission.Allowed }) {
		return nil
	}
	return k.Gate.Permit(ctx, "skill", action)
}

func agreement(asker ask.Asker) func(context.Context, string, []string) error {
	return func(ctx context.Context, name string, requirements []string) error {
		return ask.Confirm(ctx, asker, "Install these Python packages, and what they need, for "+name+" alone?", strings.Join(requirements, "\n"))
	}
}

// Changes says how a skill differs from what was signed. It is nil for one that is intact or unsigned.
func (k *Kit) Changes(found library.Found) error {
	global := library.New(k.Settings.Paths.Data)
	// A project's folder, too, can be a link to a global skill.
	if changes := global.Changes(found); changes != nil || found.Scope != library.Project {
		return changes
	}
	file, err := lockfile.Read(k.Root)
	if err != nil {
		return global.ForProject(k.Root).Changes(found)
	}
	if entry, pinned := file.Find(skill.Name(found.Name)); pinned {
		if installed, _ := global.ForProject(k.Root).Describe(entry.Pin); installed.Path == found.Dir {
			return installed.Check()
		}
	}
	return nil
}

// reportChanges does not leave it to the model to tell the person.
func (k *Kit) reportChanges(found library.Found) error {
	changes := k.Changes(found)
	if changes != nil {
		k.Notify(fmt.Sprintf("The skill %s was changed after it was signed; `agent-code manage verify %[1]s` shows how.", found.Name))
	}
	return changes
}

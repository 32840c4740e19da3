package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool/hook"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const hooksSetting = "hooks"

// HookFile is the hooks of one file.
type HookFile struct {
	Path  string
	Hooks []hook.Hook
	// Skipped says which others it has, and why they cannot run.
	Skipped []string
	// disables says that it switches all of Claude Code's hooks off.
	disables bool
}

// ReadHookFile reads the hooks of another agent's settings. A file that is not there has none.
func ReadHookFile(source hook.Source) HookFile {
	file := HookFile{Path: source.File}
	var settings struct {
		Hooks           map[string]json.RawMessage
		DisableAllHooks bool
	}
	if !isThere(source.File) {
		return file
	}
	if err := config.ReadJSON(source.File, &settings); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		file.Skipped = []string{"its hooks: " + first}
	} else if !settings.DisableAllHooks {
		file.Hooks, file.Skipped = hook.Parse(source, settings.Hooks)
	}
	file.disables = settings.DisableAllHooks
	return file
}

func hooksIn(file *config.File, root string, own bool) HookFile {
	hooks, skipped := hook.Parse(hook.Source{File: file.Path, Dir: root, Own: own}, file.Settings.Hooks)
	return HookFile{Path: file.Path, Hooks: hooks, Skipped: skipped}
}

// OwnHooks returns those of the person's settings.
func (s *Settings) OwnHooks(root string) HookFile { return hooksIn(s.User, root, true) }

// ProjectHooks returns those that other agents' files hold, in each folder from the workspace root up
// to the top of its repository. They are read where they lie, and run only while the project is trusted.
func (s *Settings) ProjectHooks(root string) (files []HookFile) {
	for _, dir := range workspace.AndAbove(root, s.Paths.Home) {
		read := func(folder, name string) HookFile {
			return ReadHookFile(hook.Source{File: workspace.ProjectFile(dir, filepath.Join(folder, name)), Dir: dir})
		}
		shared, local := read(".claude", "settings.json"), read(".claude", "settings.local.json")
		if local.disables {
			shared = HookFile{}
		}
		for _, file := range []HookFile{shared, local, read(".codex", "hooks.json")} {
			if len(file.Hooks)+len(file.Skipped) > 0 {
				files = append(files, s.findingScripts(file))
			}
		}
	}
	return files
}

// findingScripts sends a hook to the main checkout for scripts that git has not brought to a worktree.
func (s *Settings) findingScripts(file HookFile) HookFile {
	for i, h := range file.Hooks {
		inMain := h
		inMain.Dir = workspace.InMainCheckout(h.Dir)
		if inMain.Dir != h.Dir && len(inMain.Scripts(s.Paths.Home)) > len(h.Scripts(s.Paths.Home)) {
			file.Hooks[i] = inMain
		}
	}
	return file
}

// Hooks is all that a task needs to know of them.
type Hooks struct {
	// Run has each once.
	Run []hook.Hook
	// Remarks name those that will not run, where no warning about trust does.
	Remarks []string
	// Scripts are those of every hook, trusted or not.
	Scripts []string
}

// Hooks gathers those of the workspace root.
func (s *Settings) Hooks(ctx context.Context, root string, trusted func() bool) (all Hooks) {
	own, projects := s.OwnHooks(root), s.ProjectHooks(root)
	if s.Project != nil && len(s.Project.Settings.Hooks) > 0 {
		projects = append(projects, hooksIn(s.Project, root, false))
	}
	isTrusted := len(projects) > 0 && trusted()
	for i, file := range append([]HookFile{own}, projects...) {
		for _, skipped := range file.Skipped {
			all.Remarks = append(all.Remarks, fmt.Sprintf("Left out of %s: %s.", file.Path, skipped))
		}
		all.Scripts = with(all.Scripts, s.scriptsOf(file)...)
		if i > 0 && !isTrusted {
			continue
		}
		for _, h := range file.Hooks {
			if !slices.ContainsFunc(all.Run, h.Same) {
				all.Run = append(all.Run, h)
			}
		}
	}
	all.Remarks = slices.Concat(all.Remarks, s.unadoptedGuards(root, own.Hooks), s.vanished(ctx, root, projects, isTrusted))
	return all
}

// vanished tells once of each file whose hooks ran here and are gone. A project with no hooks asks for
// no trust, so a command that erased them would otherwise go unnoticed.
func (s *Settings) vanished(ctx context.Context, root string, files []HookFile, isTrusted bool) (remarks []string) {
	projects, worktree := workspace.NewProjects(s.Paths.Config), workspace.WorktreeOf(root)
	decided, _ := projects.Get(root) // Reading the rules reports a damaged file.
	var kept []string
	for _, file := range files {
		path := worktree.InMain(file.Path)
		if len(file.Hooks) > 0 && (isTrusted || slices.Contains(decided.HookFiles, path)) {
			kept = append(kept, path)
		}
	}
	for _, path := range decided.HookFiles {
		if !slices.Contains(kept, path) {
			remarks = append(remarks, "The hooks that ran from "+worktree.FromMain(path)+" are gone, or switched off.")
		}
	}
	if !slices.Equal(kept, decided.HookFiles) {
		_ = projects.Update(ctx, root, func(p *workspace.Project) { p.HookFiles = kept }) // At worst it is told again.
	}
	return remarks
}

// unadoptedGuards tells someone who was never offered their own hooks that those do not guard them here.
func (s *Settings) unadoptedGuards(root string, have []hook.Hook) (remarks []string) {
	isMissing := func(h hook.Hook) bool { return h.Event == hook.BeforeCall && !slices.ContainsFunc(have, h.Same) }
	for _, path := range []string{filepath.Join(s.Paths.Claude, "settings.json"), filepath.Join(s.Paths.Codex, "hooks.json")} {
		file := ReadHookFile(hook.Source{File: path, Dir: root})
		if slices.ContainsFunc(file.Hooks, isMissing) && !s.wasOfferedOwn() {
			remarks = append(remarks, "The hooks in "+path+" do not run here. `agent-code config adopt` shows them, and asks.")
		}
	}
	return remarks
}

func (s *Settings) scriptsOf(files ...HookFile) (scripts []string) {
	for _, file := range files {
		for _, h := range file.Hooks {
			scripts = with(scripts, h.Scripts(s.Paths.Home)...)
		}
	}
	return scripts
}

// claimHooks adds the project's hooks, and those of their scripts that are its own, to what trust covers.
func (p *Project) claimHooks(c *claims, root string) {
	files := slices.DeleteFunc(p.settings.ProjectHooks(root), func(file HookFile) bool { return len(file.Hooks) == 0 })
	for _, file := range files {
		lines := []string{file.Path}
		for _, h := range file.Hooks {
			lines = append(lines, "    the hook "+h.String())
			whole, _ := json.Marshal([]any{h.Event, h.Matcher, h.Handler}) // It is plain data.
			c.excerpts[file.Path] += string(whole)
		}
		c.files, c.shown = append(c.files, file.Path), append(c.shown, strings.Join(lines, "\n"))
	}
	if c.settings != nil {
		files = append(files, hooksIn(c.settings, root, false))
	}
	top := workspace.TopOf(root, p.settings.Paths.Home)
	for _, script := range p.settings.scriptsOf(files...) {
		_, inside := workspace.Within(top, script)
		_, inMain := workspace.Within(workspace.InMainCheckout(top), script)
		if inside || inMain {
			c.files, c.shown = append(c.files, script), append(c.shown, "the hook's script "+script)
		}
	}
}

// checkHooks is for a value that the person sets.
func checkHooks(events map[string]json.RawMessage) error {
	if _, skipped := hook.Parse(hook.Source{}, events); len(skipped) > 0 {
		return errors.New("this would not run: " + skipped[0])
	}
	return nil
}

// AddHook adds one to the person's own settings.
func (s *Settings) AddHook(ctx context.Context, h hook.Hook) error {
	return s.updateEntryIn(ctx, s.User, hooksSetting, string(h.Event), func(old json.RawMessage) json.RawMessage {
		var groups []json.RawMessage
		if len(old) > 0 && json.Unmarshal(old, &groups) != nil {
			// What the person has written stays, for `doctor` to name.
			groups = []json.RawMessage{old}
		}
		group, _ := json.Marshal(hook.Group{Matcher: h.Matcher, Hooks: []hook.Handler{h.Handler}}) // It is plain data.
		all, _ := json.Marshal(append(groups, group))
		return all
	})
}

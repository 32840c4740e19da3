package toolset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/skill"
)

// clearBytecode readies a skill for a Python that is not our host, such as a command's.
func (ts *Set) clearBytecode(found library.Found) error {
	if !found.IsSkill() {
		return nil
	}
	global := library.New(ts.Settings.Paths.Data)
	_, notInstalled := global.Get(skill.Slug(found.Name))
	// The person's own folder may hold their environment, or be read-only.
	own := found.Scope != library.Project && notInstalled != nil
	var spare []string
	if own {
		spare = []string{".venv", "venv"}
	}
	keptAt, err := global.ClearBytecode(found.Dir, spare...)
	for _, path := range keptAt {
		ts.Notify(fmt.Sprintf("The skill %s held Python bytecode, which never runs from a skill. It was moved to %s.",
			found.Name, path))
	}
	if own {
		return nil
	}
	return err
}

// clearingBytecode has the shell tool clear skills before a command runs, since the model need not load
// a skill to run its scripts: every skill before a task's first, and then those that a command may
// have changed or names. Other tools are returned as they are.
func (ts *Set) clearingBytecode(t tool.Tool) tool.Tool {
	if t.Name != "shell" {
		return t
	}
	var clearedAll atomic.Bool
	prepare := t.Prepare
	t.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		action, err := prepare(ctx, arguments)
		command := gjson.GetBytes(arguments, "command").Str
		if err != nil || shellline.OnlyReads(command) {
			return action, err
		}
		run := action.Run
		action.Run = func(ctx context.Context) (tool.Result, error) {
			if err := ts.clearFor(command, !clearedAll.Swap(true)); err != nil {
				return tool.Result{}, err
			}
			return run(ctx)
		}
		return action, nil
	}
	return t
}

// ClearBytecode readies every skill for a command of the person's.
func (ts *Set) ClearBytecode(command string) error {
	if shellline.OnlyReads(command) {
		return nil
	}
	return ts.clearFor(command, true)
}

// clearFor fails only over a skill that the command names. Any command may run a project's skill,
// through a Makefile say, and one that names a folder of skills may pick among them with a pattern.
func (ts *Set) clearFor(command string, everySkill bool) error {
	command = strings.ToLower(command)
	named := func(f library.Found) bool { return strings.Contains(command, strings.ToLower(f.Name)) }
	inSkills := func(f library.Found) bool { return strings.Contains(command, "skills/"+strings.ToLower(f.Name)+"/") }
	all := library.Find(library.ProjectPlaces(ts.Root, ts.Settings.Paths))
	if everySkill || strings.Contains(command, "skills") {
		all = ts.AllSkills()
	}
	picksAmongAll := everySkill || !slices.ContainsFunc(all, inSkills)
	for _, found := range all {
		if !named(found) && !picksAmongAll && found.Scope != library.Project {
			continue
		}
		if err := ts.clearBytecode(found); err != nil && named(found) {
			return fmt.Errorf("the command was not run: %w", err)
		}
	}
	return nil
}

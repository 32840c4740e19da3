package toolset

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/subagent"
	"github.com/agent-code/agent-code/client/internal/extension/definition"
)

// definitions is the commands and agents that people have written, each found at its first use.
type definitions struct {
	finder           definition.Finder
	commands, agents func() []definition.File
}

func (ts *Set) written() *definitions {
	if ts.definitions != nil {
		return ts.definitions
	}
	finder := definition.Finder{Root: ts.Root, Paths: ts.Settings.Paths, Listable: ts.readable, Showable: ts.showable}
	once := func(find func() ([]definition.File, []definition.Problem)) func() []definition.File {
		return sync.OnceValue(func() (files []definition.File) {
			if !ts.Core {
				files, _ = find() // The doctor reports the problems.
			}
			return files
		})
	}
	ts.definitions = &definitions{finder, once(finder.Commands), once(finder.Agents)}
	return ts.definitions
}

// Commands returns the slash commands that are files. In Core Mode there are none. builtin has the names of our own.
func (ts *Set) Commands(builtin []string) []definition.Command {
	commands, _ := definition.NameCommands(ts.written().commands(), ts.CommandOwner(builtin))
	return commands
}

// CommandOwner returns a function that says what else a slash command is, or "" if its name is free.
func (ts *Set) CommandOwner(builtin []string) func(name string) string {
	owners := sync.OnceValue(func() map[string]string {
		owners := map[string]string{}
		for _, found := range ts.Skills().Startable() {
			owners[commandKey(found.Name)] = "the skill " + found.Dir
		}
		for _, command := range ts.Skills().Commands() {
			owners[commandKey(command.Name)] = "a command of the skill " + command.Skill.Dir
		}
		for _, name := range builtin {
			owners[commandKey(name)] = "a built-in command"
		}
		return owners
	})
	return func(name string) string {
		owner, _, qualified := strings.Cut(name, ":")
		if qualified && ts.Addons().Has(owner) {
			return "a command of the add-on " + owner
		}
		return owners()[commandKey(name)]
	}
}

func commandKey(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// FillCommand returns a command's text for the model.
func (ts *Set) FillCommand(command definition.Command, arguments string) (string, error) {
	return ts.written().finder.Fill(command.File, arguments, ts.runner.Path)
}

// CommandPage returns a command's file name and its text, as written.
func (ts *Set) CommandPage(command definition.Command) (string, error) {
	document, err := ts.written().finder.Read(command.File)
	if err != nil {
		return "", err
	}
	return command.Path + "\n\n" + strings.TrimSpace(document.Body), nil
}

// WhyNoCommand says why the file for a command of that name is left out, or is empty if there is none.
func (ts *Set) WhyNoCommand(name string) string {
	if ts.Core {
		return ""
	}
	files, problems := ts.written().finder.Commands()
	name = name[strings.LastIndex(name, ":")+1:]
	isFor := func(path string) bool { return strings.EqualFold(filepath.Base(path), name+".md") }
	for _, problem := range problems {
		if isFor(problem.File) {
			return problem.File + " is left out, because " + problem.Reason
		}
	}
	isIt := func(file definition.File) bool { return isFor(file.Path) }
	if slices.ContainsFunc(files, isIt) && !slices.ContainsFunc(ts.written().commands(), isIt) {
		return "its file is new, and /reload finds it"
	}
	return ""
}

func (ts *Set) agents() subagent.Agents {
	return subagent.Agents{Finder: ts.written().finder, Files: ts.written().agents()}
}

// narrow leaves the box only the tools that limits allows.
func (ts *Set) narrow(box *Toolbox, limits subagent.Limits) {
	box.limits = limits
	box.builtin = box.allowed(box.builtin)
	for i, t := range box.builtin {
		if t.Name == "shell" && len(limits.Commands) > 0 {
			box.builtin[i] = ts.onlyCommands(t, limits.Commands)
		}
	}
}

// onlyCommands has the shell tool refuse what would need a question if patterns were the only allow
// rules. The gate still judges what is left.
func (ts *Set) onlyCommands(t tool.Tool, patterns []string) tool.Tool {
	var rules []permission.Rule
	for _, pattern := range patterns {
		parsed, _ := permission.ParseAllow("shell(" + pattern + ")") // One that cannot be read allows nothing.
		rules = append(rules, parsed...)
	}
	prepare := t.Prepare
	t.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		action, err := prepare(ctx, arguments)
		policy := ts.Gate.Policy()
		policy.Mode, policy.Allow = permission.Ask, rules
		if err == nil && policy.Decide(t.Name, action.Needs).Verdict == permission.MustAsk {
			err = fmt.Errorf("this agent may run only commands that read, and these: %s", strings.Join(patterns, ", "))
		}
		return action, err
	}
	return t
}

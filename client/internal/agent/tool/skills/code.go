package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/parallel"
)

const noParameters = `{"type":"object","properties":{}}`

// codeSkill is a skill whose skill.py may run. It is not changed once it is in a Set.
type codeSkill struct {
	library.Found
	exports python.Exports
	// imported reports that exports is what the code gave, not a guess from its source.
	imported bool
}

func (s *Set) codeSkills() []*codeSkill {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.code == nil {
		s.code = slices.DeleteFunc(parallel.Map(s.Found, func(found library.Found) *codeSkill {
			if (s.ProjectTrusted || found.Scope != library.Project) && found.HasCode() {
				return s.inspect(found)
			}
			return nil
		}), func(code *codeSkill) bool { return code == nil })
	}
	return s.code
}

func (s *Set) inspect(found library.Found) *codeSkill {
	code := &codeSkill{Found: found}
	if code.exports, code.imported = s.Hosts.Cached(python.Skill{Name: found.Name, Dir: found.Dir}); code.imported {
		return code
	}
	declared := python.DeclaredIn(found.Dir)
	code.exports.Commands = declared.Commands
	for _, name := range declared.Tools {
		code.exports.Tools = append(code.exports.Tools, model.ToolSpec{
			Name:        name,
			Description: "A tool of the skill " + found.Name + ". Load that skill for its arguments.",
			Parameters:  json.RawMessage(noParameters),
		})
	}
	return code
}

// start imports a skill if it is new or was edited, and returns what its host needs.
func (s *Set) start(ctx context.Context, found library.Found) (python.Skill, python.Exports, error) {
	hosted, err := s.Hosted(ctx, found)
	if err != nil {
		return python.Skill{}, python.Exports{}, fmt.Errorf("skill %s: %w", found.Name, err)
	}
	exports, err := s.Hosts.Describe(ctx, hosted)
	if err != nil {
		return hosted, exports, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.code, func(c *codeSkill) bool { return c.Found == found }); at >= 0 && (!s.code[at].imported || !reflect.DeepEqual(s.code[at].exports, exports)) {
		s.code, s.offered = slices.Clone(s.code), nil
		s.code[at] = &codeSkill{found, exports, true}
	}
	return hosted, exports, nil
}

// Unimported returns the skills whose tools are still a guess.
func (s *Set) Unimported() (all []library.Found) {
	for _, code := range s.codeSkills() {
		if !code.imported {
			all = append(all, code.Found)
		}
	}
	return all
}

// loadCode returns the names of a skill's tools, also when it could not be imported.
func (s *Set) loadCode(ctx context.Context, found library.Found) (names []string, err error) {
	all := s.codeSkills()
	at := slices.IndexFunc(all, func(c *codeSkill) bool { return c.Found == found })
	if at < 0 {
		return nil, errors.New("it is this project's own, and the person has not trusted the project")
	}
	if !s.inspect(found).imported {
		err = s.Import(ctx, found)
	}
	return s.toolNames(found), err
}

// Import runs a skill's skill.py, if that is permitted, to learn what it exports.
func (s *Set) Import(ctx context.Context, found library.Found) error {
	err := s.PermitImport(ctx, s.needToRun(ctx, found), s.toolNames(found))
	if err == nil {
		_, _, err = s.start(ctx, found)
	}
	return err
}

// offer is a skill's tool under the name that the model calls it by.
type offer struct {
	name    string
	owner   library.Found
	spec    model.ToolSpec
	confirm bool
}

// offers gives a name to the nearest skill that exports it. For the others it is SKILL__TOOL.
func (s *Set) offers() []offer {
	s.codeSkills()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offered != nil {
		return s.offered
	}
	all := []offer{}
	taken := map[string]bool{}
	for _, code := range s.code {
		for _, spec := range code.exports.Tools {
			name := spec.Name
			for n := 1; taken[name] || slices.Contains(s.Reserved, name); n++ {
				name = tool.Qualified(code.Name, spec.Name, n)
			}
			taken[name] = true
			all = append(all, offer{name, code.Found, spec, slices.Contains(code.exports.Confirmed, spec.Name)})
		}
	}
	s.offered = all
	return all
}

func (s *Set) toolNames(found library.Found) (names []string) {
	for _, o := range s.offers() {
		if o.owner == found {
			names = append(names, o.name)
		}
	}
	return names
}

// Tools returns the tools of every skill that is not withheld.
func (s *Set) Tools() []tool.Tool {
	var tools []tool.Tool
	for _, o := range s.offers() {
		if s.standingOf(o.owner).model || s.isStarted(o.owner) {
			tools = append(tools, s.toolFor(o))
		}
	}
	return tools
}

// Find returns the tool that the model calls by name.
func (s *Set) Find(name string) (tool.Tool, bool) {
	all := s.offers()
	at := slices.IndexFunc(all, func(o offer) bool { return o.name == name })
	if at < 0 {
		return tool.Tool{}, false
	}
	if refusal := s.Withheld(all[at].owner); refusal != nil {
		return refusing(name, refusal), true
	}
	return s.toolFor(all[at]), true
}

func (s *Set) toolFor(o offer) tool.Tool {
	var needs []tool.Need
	confirmation := tool.Need{Access: tool.Confirm}
	if o.confirm {
		needs = append(needs, confirmation)
	}
	relay := tool.Relay(o.name, o.spec, needs, func(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
		hosted, exports, err := s.start(ctx, o.owner)
		// Before its first import, a tool's wish to be confirmed is not known.
		if err == nil && !o.confirm && slices.Contains(exports.Confirmed, o.spec.Name) {
			err = s.Permit(ctx, o.name, tool.Foreign(arguments, confirmation))
		}
		if err != nil {
			return tool.Result{}, err
		}
		text, err := s.Hosts.Call(ctx, hosted, o.spec.Name, arguments)
		return tool.Text(text), err
	})
	prepare := relay.Prepare
	relay.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		action, err := prepare(ctx, arguments)
		action.Needs = append([]tool.Need{s.needToRun(ctx, o.owner)}, action.Needs...)
		return action, err
	}
	return relay
}

func (s *Set) needToRun(ctx context.Context, found library.Found) tool.Need {
	return tool.Need{Access: tool.Code, Target: found.Name, Origin: s.Origin(ctx, found)}
}

// Command is a skill's slash command.
type Command struct {
	python.Command
	Skill library.Found
}

// Commands returns the commands of every skill, nearest first.
func (s *Set) Commands() []Command {
	var commands []Command
	for _, code := range s.codeSkills() {
		for _, command := range code.exports.Commands {
			commands = append(commands, Command{command, code.Found})
		}
	}
	return commands
}

// Command finds NAME or SKILL:NAME. The second also stands for one that a skill may turn out to have once it is imported.
func (s *Set) Command(name string) (Command, bool) {
	for _, command := range s.Commands() {
		if strings.EqualFold(command.Name, name) || strings.EqualFold(command.Skill.Name+":"+command.Name, name) {
			return command, true
		}
	}
	owner, name, qualified := strings.Cut(name, ":")
	for _, found := range s.Unimported() {
		if qualified && found.Is(owner) {
			return Command{python.Command{Name: name}, found}, true
		}
	}
	return Command{}, false
}

// RunCommand passes no gate, since the person has typed the command themselves.
func (s *Set) RunCommand(ctx context.Context, command Command, args []string, console python.Console) error {
	if command.Skill.Is(command.Name) {
		s.Began(command.Skill.Name)
	}
	hosted, _, err := s.start(ctx, command.Skill)
	if err == nil {
		_, err = s.Hosts.RunCommand(ctx, hosted, command.Name, args, console)
	}
	return err
}

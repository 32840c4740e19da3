package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/skill"
)

func runSkillCommand(ctx context.Context, c *running.Chat, from sender, command skills.Command, args string) error {
	need := func() tool.Need {
		return tool.Need{Access: tool.Code, Target: command.Skill.Name, Origin: c.Tools.Skills().Origin(ctx, command.Skill)}
	}
	if err := from.checkCode(ctx, c, command.Name, need); err != nil {
		return err
	}
	return c.Tools.Skills().RunCommand(ctx, command, words.Split(args), c.Tools.Console(command.Skill.Name))
}

// runAddonCommand takes a name that is ADDON:COMMAND.
func runAddonCommand(ctx context.Context, c *running.Chat, from sender, name, args string) error {
	owner, command, _ := strings.Cut(name, ":")
	if err := from.checkCode(ctx, c, name, addonNeed(owner)); err != nil {
		return err
	}
	return c.Tools.Addons().RunCommand(ctx, owner, command, words.Split(args))
}

func runAddonAction(ctx context.Context, c *running.Chat, from sender, owner, label string) (string, error) {
	if err := from.checkCode(ctx, c, owner, addonNeed(owner)); err != nil {
		return "", err
	}
	said, err := c.Tools.Addons().RunAction(ctx, owner, label)
	if err != nil {
		return said, err
	}
	return cmp.Or(said, "Done: "+label), nil
}

func addonNeed(owner string) func() tool.Need {
	return func() tool.Need { return tool.Need{Access: tool.Addon, Target: owner} }
}

// whyUnknown names the skill or add-on that would have the command, if one is switched off, or the file that is left out.
func whyUnknown(c *running.Chat, name string) string {
	owner, _, qualified := strings.Cut(name, ":")
	if off, err := c.Tools.Addons().Folder.Get(owner); qualified && err == nil && !off.Enabled {
		return fmt.Sprintf("its add-on is disabled, and `agent-code addons enable %s` switches it on", off.Name)
	}
	is := func(command python.Command) bool { return strings.EqualFold(command.Name, name) }
	for _, found := range c.Tools.AllSkills() {
		if found.Is(c.Settings.DisabledSkills...) && (found.Is(owner) || found.HasCode() && slices.ContainsFunc(python.DeclaredIn(found.Dir).Commands, is)) {
			return fmt.Sprintf("its skill is disabled, and `agent-code skills enable %s` switches it on", found.Name)
		}
	}
	return cmp.Or(c.Tools.WhyNoCommand(name), "/help lists them")
}

// useSkill starts a task with the skill already loaded.
func useSkill(ctx context.Context, c *running.Chat, request protocol.Request) running.Result {
	loaded, err := c.Tools.Skills().Start(ctx, request.Name, strings.TrimSpace(request.Text))
	if err != nil {
		return running.Result{Err: err}
	}
	return c.Send(ctx, running.Input{
		Text: typedLine(request), Images: request.Images,
		Context: "The person asks you to follow this skill.\n" + loaded.Text, Load: loaded.Load,
		Lasting: chat.Lasting{Name: loaded.Lasting},
	})
}

func listSkills(_ context.Context, c *running.Chat, _ string) (string, error) {
	if c.Core {
		return "Core Mode is on, so no skill is loaded.", nil
	}
	commands := c.Tools.Skills().Commands()
	var lines []string
	for _, found := range c.Tools.AllSkills() {
		info, err := found.Read()
		miscased, _ := python.EntryFile(found.Dir, skill.CodeFile) // Most skills have none.
		if miscased == skill.CodeFile {
			miscased = ""
		}
		switch {
		case errors.Is(err, skill.ErrNotASkill) && miscased == "":
			continue
		case errors.Is(err, skill.ErrNotASkill):
		case err != nil:
			info.Description = "cannot be read: " + err.Error()
		}
		state := string(found.Scope)
		if found.Is(c.Settings.DisabledSkills...) {
			state += ", disabled"
		}
		if info.Manual {
			state += ", manual"
		}
		if info.ModelOnly {
			state += ", for the agent only"
		}
		if lack := c.Tools.Skills().Machine.Lacks(info.Needs); lack != "" {
			state += ", not offered because it " + lack
		}
		if miscased != "" {
			state += fmt.Sprintf(", without its %s until that is named %s", miscased, skill.CodeFile)
		}
		if c.Tools.Changes(found) != nil {
			state += ", changed since it was signed"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", found.Name, state, skill.Shorten(info.Description, 100)))
		for _, command := range commands {
			if command.Skill == found {
				lines = append(lines, strings.TrimRight("  /"+command.Name+"  "+command.Description, " "))
			}
		}
	}
	if lines == nil {
		return "There are no skills. `agent-code skills install` adds the bundled ones, and `agent-code manage search` finds more.", nil
	}
	return strings.Join(lines, "\n"), nil
}

package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/host/running"
)

const permissionsUsage = "/permissions allow RULE holds in this project, /permissions deny RULE in all, " +
	"and /permissions remove NUMBER takes one back. A rule reads like shell(go test *), edit(docs/**) or web(example.com)."

func permissionCommands() []Command {
	return []Command{
		simple("permissions", "[allow|deny|remove RULE]", "show or change the permission rules", permissions),
		simple("add-dir", "FOLDER", "let this chat work in another folder too", addFolder),
	}
}

func permissions(ctx context.Context, c *running.Chat, args string) (string, error) {
	verb, rule, _ := strings.Cut(args, " ")
	verb, rule = strings.ToLower(verb), strings.TrimSpace(rule)
	var err error
	switch {
	case verb == "":
	case verb == "allow" && rule != "":
		err = c.Settings.AllowHere(ctx, c.Root, rule)
	case verb == "deny" && rule != "":
		err = c.Settings.DenyEverywhere(ctx, rule)
	case verb == "remove" && rule != "":
		err = removeRule(ctx, c, rule)
	default:
		err = errors.New(permissionsUsage)
	}
	if err == nil && verb != "" {
		err = c.Refresh(ctx)
	}
	if err != nil {
		return "", err
	}
	return listRules(c)
}

// rulesOf lists those that hold in a chat, the shortest-lived first.
func rulesOf(c *running.Chat) ([]setup.ListedRule, error) {
	var all []setup.ListedRule
	add := func(effect, text, place string, remove func()) {
		listed := setup.ListedRule{Effect: effect, Text: text, Place: place}
		if remove != nil {
			listed.Remove = func(context.Context) error {
				remove()
				return nil
			}
		}
		all = append(all, listed)
	}
	for _, text := range c.Gate.ForChat() {
		add("allow", text, "this chat", func() { c.Gate.Forget(text) })
	}
	for _, dir := range c.AddedFolders() {
		add("folder", dir, "this chat", func() { c.RemoveFolder(dir) })
	}
	for _, text := range c.Allow {
		add("allow", text, "the chat's flags", nil)
	}
	for _, text := range c.Deny {
		add("deny", text, "the chat's flags", nil)
	}
	lasting, err := c.Settings.ListRules(c.Root)
	return append(all, lasting...), err
}

func listRules(c *running.Chat) (string, error) {
	rules, err := rulesOf(c)
	lines := []string{fmt.Sprintf("The permission mode is %s.", c.Gate.Policy().Mode)}
	if len(rules) == 0 {
		lines[0] += " There are no rules."
	}
	for i, rule := range rules {
		if i == 0 || rule.Place != rules[i-1].Place {
			lines = append(lines, "From "+rule.Place+":")
		}
		lines = append(lines, fmt.Sprintf("%4d  %-6s %s", i+1, rule.Effect, strings.ReplaceAll(rule.Text, "\n", " ⏎ ")))
	}
	return strings.Join(append(lines, permissionsUsage), "\n"), err
}

// removeRule takes a rule's number, or its text for every place that has it.
func removeRule(ctx context.Context, c *running.Chat, which string) error {
	rules, err := rulesOf(c)
	if err != nil {
		return err
	}
	if number, err := strconv.Atoi(which); err == nil && number >= 1 && number <= len(rules) {
		rules = rules[number-1 : number]
	} else {
		rules = slices.DeleteFunc(rules, func(rule setup.ListedRule) bool { return rule.Text != which })
	}
	if len(rules) == 0 {
		return fmt.Errorf("there is no rule %s; /permissions lists them", which)
	}
	for _, rule := range rules {
		if rule.Remove == nil {
			return fmt.Errorf("%s is from %s, and can only be removed there", rule.Text, rule.Place)
		}
		if err := rule.Remove(ctx); err != nil {
			return err
		}
		if strings.HasPrefix(rule.Text, "host") {
			c.Tools.ForgetAddresses()
		}
	}
	return nil
}

func addFolder(_ context.Context, c *running.Chat, name string) (string, error) {
	if name == "" {
		return "", errors.New("name the folder, as in /add-dir ../library")
	}
	dir, err := c.AddFolder(fileNamed(name))
	if err != nil {
		return "", err
	}
	text := "This chat can work in " + dir + " as in its workspace. Undo does not cover it, and /permissions takes it back."
	if c.Settings.Sandbox.Kind == toolset.Podman {
		text += " Only the file tools reach it: commands in the container do not."
	}
	return text, nil
}

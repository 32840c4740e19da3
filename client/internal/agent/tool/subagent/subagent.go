// Package subagent provides the tool that hands work to a fresh agent.
//
// The call itself needs no permission: each call that the subagent makes passes the gate.
package subagent

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/definition"
	"github.com/agent-code/agent-code/shared/skill"
)

//go:embed subagent.json
var specs embed.FS

// Work is what a subagent is started with.
type Work struct {
	Prompt string
	// Instructions and Limits are those of an agent that a person has written, or zero.
	Instructions string
	Limits       Limits
}

// Agents are those that people have written.
type Agents struct {
	Finder definition.Finder
	Files  []definition.File
}

// Tool returns the subagent tool, whose calls go to delegate.
func Tool(agents Agents, delegate func(context.Context, Work) (string, error)) tool.Tool {
	t := tool.Define(specs, "subagent", func(_ context.Context, args struct{ Prompt, Agent string }) (tool.Action, error) {
		title, _, _ := strings.Cut(strings.TrimSpace(args.Prompt), "\n")
		if title == "" {
			return tool.Action{}, errors.New("the prompt is empty")
		}
		var work Work
		var needs []tool.Need
		if args.Agent != "" {
			file, found := definition.FindAgent(agents.Files, args.Agent)
			if !found {
				return tool.Action{}, fmt.Errorf("there is no agent called %q; leave `agent` out for a general one\n%s",
					args.Agent, agents.list(searchBudget))
			}
			document, err := agents.Finder.Read(file)
			if err != nil {
				return tool.Action{}, err
			}
			work.Limits, _ = LimitsOf(document) // The doctor reports the rest.
			work.Instructions = instructions(file.Name, document)
			title = file.Name + ": " + title
			// A deny rule of Claude Code's has the name as its author wrote it, spaces included.
			for _, name := range slices.Compact([]string{file.Name, file.WrittenName()}) {
				needs = append(needs, tool.Need{Access: tool.Agent, Target: name})
			}
		}
		work.Prompt = args.Prompt
		return tool.Action{Title: skill.Shorten(title, 100), Needs: needs, Run: func(ctx context.Context) (tool.Result, error) {
			answer, err := delegate(ctx, work)
			return tool.Text(cmp.Or(answer, "The subagent ended without an answer.")), err
		}}, nil
	})
	if len(agents.Files) > 0 {
		// The schema is ours, and so is an object.
		t.Parameters, _ = sjson.SetBytes(t.Parameters, "properties.agent", map[string]string{
			"type": "string", "description": "The name of one of the listed agents. Leave it out for a general one.",
		})
	}
	return t
}

func instructions(name string, document skill.Document) string {
	body := cmp.Or(strings.TrimSpace(document.Body), document.Summary())
	text := fmt.Sprintf("You are now the subagent %s, and cannot start others. Your instructions:\n%s", name, body)
	if skills := document.List("skills"); len(skills) > 0 {
		text += "\n\nFirst load these skills: " + strings.Join(skills, ", ")
	}
	return text
}

// promptBudget is what the list of agents may add to a request, and searchBudget to an error, in bytes.
const promptBudget, searchBudget = 4000, 20_000

// Prompt lists the agents for the system prompt, within a fixed size. It is empty if there are none.
func (a Agents) Prompt() string {
	if len(a.Files) == 0 {
		return ""
	}
	return "Agents (when one fits, call `subagent` with its name as `agent`):\n" + a.list(promptBudget)
}

// list gives every name that fits, and shares out the rest of the budget among the descriptions.
func (a Agents) list(budget int) string {
	const perLine, minDescription, maxDescription = len("- : \n"), 20, 500
	named := 0
	for named < len(a.Files) && budget >= len(a.Files[named].Name)+perLine {
		budget -= len(a.Files[named].Name) + perLine
		named++
	}
	var lines []string
	for i, file := range a.Files[:named] {
		line, share := "- "+file.Name, min(budget/(named-i), maxDescription)
		if share >= minDescription {
			description := file.Description(share)
			// A character may take several bytes.
			if len(description) > share {
				description = strings.ToValidUTF8(description[:share-len("…")], "") + "…"
			}
			line, budget = line+": "+description, budget-len(description)
		}
		lines = append(lines, line)
	}
	if named < len(a.Files) {
		lines = append(lines, fmt.Sprintf("and %d more", len(a.Files)-named))
	}
	return strings.Join(lines, "\n")
}

package skills

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/template"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/skill"
)

//go:embed skill.json
var specs embed.FS

const (
	maxMatches     = 15
	maxListedFiles = 50
	maxBodyLength  = 100_000
)

// Tool returns the skill tool.
func (s *Set) Tool() tool.Tool {
	return tool.Define(specs, "skill", func(_ context.Context, args struct{ Name, Query string }) (tool.Action, error) {
		action := tool.Action{Title: cmp.Or(args.Name, args.Query), Run: func(ctx context.Context) (tool.Result, error) {
			if args.Name == "" {
				return tool.Text(s.Search(args.Query)), nil
			}
			return s.Load(ctx, args.Name)
		}}
		// Load says what is wrong with a skill that is not found.
		if found, info, err := s.Lookup(args.Name); args.Name != "" && err == nil {
			action.Needs = []tool.Need{
				{Access: tool.Instructions, Target: found.Name}, {Access: tool.Instructions, Target: string(info.Name)},
			}
		}
		return action, nil
	})
}

// Search lists the skills that best match query, or the first ones.
func (s *Set) Search(query string) string {
	type readable struct {
		library.Found
		info skill.Info
	}
	var all []readable
	for _, found := range s.Found {
		if info, err := found.Read(); err == nil && s.isOffered(info.Conditions()) {
			all = append(all, readable{found, info})
		}
	}
	matches := all[:min(len(all), maxMatches)]
	if query != "" {
		matches = tool.Rank(all, query, maxMatches, func(r readable) (string, string) { return r.Name, r.info.Description })
	}
	lines := []string{fmt.Sprintf("%d of the %d installed skills match.", len(matches), len(all))}
	for _, match := range matches {
		lines = append(lines, s.line(match.Found, match.info))
	}
	return strings.Join(lines, "\n")
}

// Start is Load at the person's word, which a withheld skill needs. What it loads goes with their message.
func (s *Set) Start(ctx context.Context, name, arguments string) (tool.Result, error) {
	found, info, _ := s.Lookup(name) // Loading reports it.
	if info.ModelOnly {
		return tool.Result{}, fmt.Errorf("the skill %s has `user-invocable: false`, so only the agent loads it; "+
			"ask for it in a message", found.Name)
	}
	started := s.InChat(func(name string) bool { return name == found.Name })
	result, err := started.load(ctx, name, template.Values{Typed: true, Arguments: arguments})
	result.Load = append(result.Load, StartMark(found.Name))
	return result, err
}

// Load returns a skill's instructions, and puts its tools on offer.
func (s *Set) Load(ctx context.Context, name string) (tool.Result, error) {
	return s.load(ctx, name, template.Values{})
}

// projectOf is the folder from which a skill names the project's files: the one above the workspace
// that has the skill, or else the workspace.
func (s *Set) projectOf(found library.Found) string {
	_, isAbove := workspace.Within(found.ProjectFolder(), s.Root)
	if found.Scope == library.Project && isAbove {
		return found.ProjectFolder()
	}
	return s.Root
}

func (s *Set) load(ctx context.Context, name string, values template.Values) (tool.Result, error) {
	found, info, err := s.Lookup(name)
	if errors.Is(err, skill.ErrNotASkill) {
		return tool.Result{}, fmt.Errorf("there is no skill called %q. %s", name, s.Search(strings.NewReplacer("-", " ", "_", " ").Replace(name)))
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("the skill %s cannot be read: %w", found.Name, err)
	}
	if err := s.Withheld(found); err != nil {
		return tool.Result{}, err
	}
	head := []string{fmt.Sprintf("Skill %s. Its paths are relative to %s", found.Name, s.Path(found.Dir))}
	if files := otherFiles(found.Dir); files != "" {
		head = append(head, "Files: "+files)
	}
	if lack := s.Machine.Lacks(info.Needs); lack != "" {
		head = append(head, "It may not work here: it "+lack+".")
	}
	if changes := s.Changes(found); changes != nil {
		head = append(head, "This skill was changed after it was signed; tell the person: "+skill.Shorten(strings.ReplaceAll(changes.Error(), "\n", "; "), 500))
	}
	if err := s.ClearBytecode(found); err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Lasting: "the skill " + found.Name}
	if info.HasCode {
		var problem error
		if result.Load, problem = s.loadCode(ctx, found); problem != nil {
			head = append(head, "Its skill.py was not loaded: "+problem.Error())
		}
		if len(result.Load) > 0 {
			head = append(head, "Tools: "+strings.Join(result.Load, ", "))
		}
	}
	values.Dir, values.Project = s.Path(found.Dir), s.Path(s.projectOf(found))
	body := cmp.Or(template.Fill(skill.ReadDocument(os.DirFS(found.Dir)), template.Skill, values), info.Description)
	if short := skill.Shorten(body, maxBodyLength); short != body {
		body = short + "\n[The rest is in its " + skill.DocumentFile + ".]"
	}
	result.Text = strings.Join(head, "\n") + "\n\n" + body
	return result, nil
}

func otherFiles(dir string) string {
	var files []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // An unreadable folder is just not listed.
		switch {
		case len(files) > maxListedFiles:
			files[maxListedFiles] = "and more"
			return fs.SkipAll
		case entry == nil || name == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case !entry.IsDir() && !skill.Marks(name):
			files = append(files, name)
		}
		return err
	})
	return strings.Join(files, ", ")
}

package page

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/skill"
)

func skills(_ context.Context, env *Env, at Address) (Page, error) {
	if at.Item != "" {
		return skillPage(env, at.Item)
	}
	p := Page{Title: "Skills", Lead: "What the agent can load in this workspace.", Search: "Find a skill", Actions: []*Action{
		reload(), {Key: "s", Label: "Find more", Go: Address{Page: Store}},
	}}
	var rows, offered []Row
	for _, found := range env.FindSkills() {
		info, err := found.Read()
		if errors.Is(err, skill.ErrNotASkill) || !Matches(at.Query, found.Name, info.Description) {
			continue
		}
		on := !found.Is(env.Settings.DisabledSkills...)
		row := Row{
			Title: found.Name, Detail: skill.Shorten(info.Description, 200), Meta: string(found.Scope), Tags: []Tag{enabledTag(on)},
			Open: link(Address{Page: Skills, Item: found.Name}), Actions: []*Action{toggleSkill(found.Name, on)},
		}
		if info.Manual {
			row.Meta += ", manual"
		}
		if lack := env.Lacks(found); lack != "" {
			row.Meta += ", not offered because it " + lack
		}
		if err != nil {
			row.Detail, row.Tags = err.Error(), []Tag{{"cannot be read", Bad}}
		}
		rows = append(rows, row)
	}
	bundled, err := env.BundledSkills()
	for _, b := range bundled {
		if b.State == library.Absent && Matches(at.Query, b.Name, b.Description) {
			detail := b.Description + " Permissions: " + b.Permissions.Summary() + "."
			add := act("i", "Install", func(ctx context.Context, env *Env) (Done, error) {
				if _, err := env.InstallBundled(ctx, []string{b.Name}); err != nil {
					return Done{}, err
				}
				return Done{Say: "Installed " + b.Name + ".", Reload: true}, nil
			})
			offered = append(offered, Row{Title: b.Name, Detail: detail, Actions: []*Action{add}})
		}
	}
	if p.Sections = []Section{list("", "There is no skill to show.", rows)}; offered != nil {
		p.Sections = append(p.Sections, list("Bundled, and not installed", "", offered))
	}
	return p, err
}

func reload() *Action {
	return act("r", "Reload", func(context.Context, *Env) (Done, error) {
		return Done{Say: "The next task has the skills, add-ons and servers as they are now.", Reload: true}, nil
	})
}

func toggleSkill(name string, on bool) *Action {
	return toggle(on, func(ctx context.Context, env *Env, on bool) error { return env.EnableSkill(ctx, name, on) })
}

func skillPage(env *Env, name string) (Page, error) {
	all := env.FindSkills()
	at := slices.IndexFunc(all, func(f library.Found) bool { return f.Name == name })
	if at < 0 {
		return Page{Title: name}, fmt.Errorf("no skill here is called %s", name)
	}
	found := all[at]
	info, err := found.Read()
	facts := []Fact{{"Folder", found.Dir}}
	if !info.ModelOnly {
		facts = append(facts, Fact{"Start it with", "/" + found.Name})
	}
	if lack := env.Lacks(found); lack != "" {
		facts = append(facts, Fact{"Not offered", "it " + lack})
	}
	if info.Manual {
		facts = append(facts, Fact{"Manual", "only you can start it"})
	}
	if changes := env.Library.Changes(found); changes != nil {
		facts = append(facts, Fact{"Changed", "after it was signed: " + changes.Error()})
	}
	if declared := found.Declaration(); declared.HasCode {
		facts = append(facts, permissionFacts(declared)...)
	}
	return Page{
		Title: found.Name, Lead: info.Description, Actions: []*Action{toggleSkill(name, !found.Is(env.Settings.DisabledSkills...))},
		Sections: []Section{{Facts: facts}, {Markdown: info.Body}},
	}, err
}

package page

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func store(ctx context.Context, env *Env, at Address) (Page, error) {
	if at.Item != "" {
		return release(ctx, env, at)
	}
	p := Page{Title: "Store", Actions: []*Action{chooseRegistry()}}
	if env.Settings.Registry == "" {
		p.Actions[0].Tone = Good
		p.Sections = []Section{{Empty: "No registry is chosen. Choose one to find, install and publish signed skills; the agent works without."}}
		return p, nil
	}
	p.Lead, p.Search, p.Actions[0].Label = env.Settings.Registry, "Search skills", "Registry"
	if nickname := env.nickname(); nickname == "" {
		p.Actions = append(p.Actions, signIn())
	} else {
		p.Lead, p.Actions = p.Lead+", signed in as "+string(nickname), append(p.Actions, signOut(), publish().toned(Good))
	}
	installed, err := app.Installed(env.Installers())
	if err != nil {
		return p, err
	}
	if at.Query == "" && len(installed) > 0 {
		p.Actions = append(p.Actions, update("U", "Update all", nil))
		p.Sections = append(p.Sections, list("Installed", "", installedRows(env, installed)))
	}
	rows, err := searchRows(ctx, env, at.Query, installed)
	if err != nil {
		return p, err
	}
	if at.Query == "" {
		p.Sections = append(p.Sections, list("In the store", "Nothing is published here yet. Sign in, and publish the first skill.", rows))
	} else {
		p.Sections = append(p.Sections, list("", "No skill matches.", rows))
	}
	return p, nil
}

func installedRows(env *Env, installed []library.Installed) (rows []Row) {
	for _, one := range installed {
		row := Row{Title: string(one.Name), Detail: one.String(), Meta: string(one.Scope), Actions: []*Action{remove(one)}}
		if one.Ref != "" {
			row.Open, row.Actions = link(Address{Page: Store, Item: one.Ref}), []*Action{update("u", "Update", &one), remove(one)}
		}
		if summary := env.Library.Found(one).Declaration().Summary(); summary != "" && one.Revoked == nil {
			row.Detail += ", " + summary
		}
		if one.Revoked != nil {
			row.Tags, row.Detail = []Tag{{"switched off", Bad}}, row.Detail+" is "+one.Revoked.String()
		}
		rows = append(rows, row)
	}
	return rows
}

func searchRows(ctx context.Context, env *Env, query string, installed []library.Installed) (rows []Row, err error) {
	s, err := env.Store(ctx, false)
	if err != nil {
		return nil, err
	}
	found, err := s.Search(ctx, query, 50)
	for _, listed := range found {
		row := Row{Title: listed.Ref, Detail: skill.Shorten(listed.Description, 200), Meta: listed.Version, Open: link(Address{Page: Store, Item: listed.Ref})}
		if slices.ContainsFunc(installed, func(i library.Installed) bool { return i.Ref == listed.Ref }) {
			row.Tags = append(row.Tags, Tag{"installed", Good})
		}
		if listed.Private {
			row.Tags = append(row.Tags, Tag{"private", Quiet})
		}
		rows = append(rows, row)
	}
	return rows, err
}

// release is the only page that installs, so the signer, permissions, findings and files are always seen first.
func release(ctx context.Context, env *Env, at Address) (Page, error) {
	p := Page{Title: at.Item}
	ref, err := skill.ParseRef(at.Item)
	if err != nil {
		return p, err
	}
	s, err := env.Store(ctx, false)
	if err != nil {
		return p, err
	}
	if version, path, isFile := strings.Cut(at.Part, "/"); isFile {
		ref.Range = version
		data, err := s.ReadFile(ctx, ref, path)
		if err == nil {
			p.Title, p.Lead, p.Sections = path, "From "+ref.String()+", verified against its signature", []Section{fileSection(path, data)}
		}
		return p, err
	}
	d, err := s.Info(ctx, ref)
	if err != nil {
		return p, err
	}
	shown := ref
	shown.Range = string(d.Version)
	p.Title, p.Lead, p.Sections = shown.String(), d.Description, releaseSections(d, at.Item)
	p.Actions, err = releaseActions(env, d, ref, shown)
	return p, err
}

func releaseSections(d manage.Details, item string) []Section {
	facts := []Fact{
		{"Signed by", fmt.Sprintf("%s, with key %s, on %s", d.SignedBy, d.Signer, when(d.Signed))},
		{"Digest", d.Digest.String()},
		{"Downloads", fmt.Sprint(d.Downloads)},
	}
	if d.Private {
		facts = append(facts, Fact{"Visibility", "private"})
	}
	if withdrawal, withdrawn := d.Withdrawn[d.Version]; withdrawn {
		facts = append(facts, Fact{"Withdrawn", withdrawal.String()})
	}
	if d.Permissions != nil {
		facts = append(facts, permissionFacts(*d.Permissions)...)
	}
	// With the version in the item, whoever came back from a file would install that version pinned.
	file := func(path string) *Action {
		return link(Address{Page: Store, Item: item, Part: string(d.Version) + "/" + path})
	}
	var findings, files, versions []Row
	for _, finding := range d.Findings {
		row := Row{Title: finding.Path, Detail: finding.Reason, Tags: []Tag{{string(finding.Kind), Warn}}, Open: file(finding.Path)}
		if finding.Line > 0 {
			row.Meta = fmt.Sprintf("line %d", finding.Line)
		}
		findings = append(findings, row)
	}
	for _, f := range d.Files {
		row := Row{Title: f.Path, Meta: terminal.Size(f.Size), Open: file(f.Path)}
		if f.Executable {
			row.Tags = []Tag{{"executable", Quiet}}
		}
		files = append(files, row)
	}
	for _, version := range d.Versions {
		row := Row{Title: string(version), Open: link(Address{Page: Store, Item: d.Ref + "@" + string(version)})}
		if withdrawal, withdrawn := d.Withdrawn[version]; withdrawn {
			row.Detail, row.Tags = withdrawal.Reason, []Tag{{string(withdrawal.Level), Bad}}
		}
		versions = append(versions, row)
	}
	return []Section{
		{Facts: facts}, list("Findings", "None. A signature shows who published a skill, not that it is harmless.", findings),
		list("Files", "Its files are deleted.", files), list("Versions", "", versions),
	}
}

// permissionFacts words a skill's permissions, and what they cannot cover.
func permissionFacts(declared skill.Declaration) (facts []Fact) {
	for _, term := range declared.Terms() {
		facts = append(facts, Fact{term.Label, term.Text})
	}
	return append(facts, Fact{"Limits", skill.PermissionLimits})
}

func releaseActions(env *Env, d manage.Details, asked, shown skill.Ref) (actions []*Action, err error) {
	installed, err := app.Installed(env.Installers())
	at := slices.IndexFunc(installed, func(i library.Installed) bool { return i.Ref == d.Ref })
	_, withdrawn := d.Withdrawn[d.Version]
	switch {
	case at >= 0 && installed[at].Version != d.Version && asked.Range == "":
		actions = append(actions, update("u", "Update", &installed[at]).toned(Good))
	case !withdrawn && (at < 0 || installed[at].Version != d.Version):
		actions = append(actions, install("i", "Install", d, asked, false).toned(Good), install("p", "Install in project", d, asked, true))
	}
	if at >= 0 {
		actions = append(actions, remove(installed[at]))
	}
	if d.MayPublish {
		actions = append(actions, changeVisibility(shown, d.SkillPrivate))
	}
	if me := env.nickname(); (me == shown.Publisher || me == d.SignedBy) && len(d.Files) > 0 {
		actions = append(actions, act("d", "Delete version", func(ctx context.Context, env *Env) (Done, error) {
			s, err := env.Store(ctx, false)
			if err == nil {
				_, err = s.Withdraw(ctx, shown, trust.Withdrawal{Level: trust.Deleted})
			}
			if err != nil {
				return Done{}, err
			}
			return Done{Say: "Deleted " + shown.String() + ".", Go: Address{Page: Store}}, nil
		}).toned(Bad))
	}
	return actions, err
}

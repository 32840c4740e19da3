package account

import (
	"context"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// CreateTeam claims a namespace, with this account as its owner.
func (o *Owner) CreateTeam(ctx context.Context, session *Session, team skill.Publisher) error {
	return o.registry.submit(ctx, team, func(d *draft) {
		o.changeMember(d, trust.KindTeam, "", "")
	}, session.ChangeTeam, o.Nickname)
}

// SetRole gives an account its role in a team, or with an empty role removes it. Those who sign
// are in the log. A reader is told only to the registry.
func (o *Owner) SetRole(ctx context.Context, session *Session, team, member skill.Publisher, role trust.Role) error {
	namespace, err := o.registry.Namespace(ctx, team)
	if err != nil {
		return err
	}
	logged := namespace.Members()[member]
	if role != "" && role == logged {
		return nil
	}
	if role == trust.Owner || role == trust.Publisher {
		return o.registry.submit(ctx, team, func(d *draft) {
			o.changeMember(d, trust.KindMemberAdd, member, role)
		}, session.ChangeTeam, o.Nickname)
	}
	asRoot := o.registry.newSession(o.Nickname, machineKeys{Seed: o.box.RootSeed})
	change := api.ReaderChange{Nickname: string(member), Reads: role == trust.Reader}
	if logged == "" {
		return asRoot.ChangeReader(ctx, team, change)
	}
	return o.registry.submit(ctx, team, func(d *draft) {
		o.changeMember(d, trust.KindMemberRemove, member, "")
	}, func(ctx context.Context, notes []string) error {
		change.Removal = notes[0]
		return asRoot.ChangeReader(ctx, team, change)
	}, o.Nickname)
}

func (o *Owner) changeMember(d *draft, kind trust.Kind, member skill.Publisher, role trust.Role) {
	d.add(kind, func(s *trust.Statement) { s.By, s.Member, s.Role = o.Nickname, member, role }, o.box.root())
}

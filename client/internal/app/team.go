package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Member is one line of a team, as the verified log has it. Readers are the registry's word.
type Member struct {
	Team     skill.Publisher `json:"team"`
	Nickname skill.Publisher `json:"nickname"`
	Role     trust.Role      `json:"role"`
}

// Members lists a team's members, or with no name those of all the person's teams.
func (a *App) Members(ctx context.Context, team skill.Publisher) (members []Member, err error) {
	teams := []string{string(team)}
	if team == "" {
		session, err := a.Session(ctx)
		if err != nil {
			return nil, err
		}
		me, err := session.Me(ctx)
		if err != nil {
			return nil, err
		}
		teams = me.Teams
	}
	registry, err := a.Registry(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range teams {
		namespace, err := registry.Namespace(ctx, skill.Publisher(name))
		if err != nil {
			return nil, err
		}
		if !namespace.IsTeam() {
			return nil, fmt.Errorf("%s has no team called %s", registry.URL, name)
		}
		roles, err := withReaders(ctx, registry, namespace)
		if err != nil {
			return nil, err
		}
		for _, nickname := range slices.Sorted(maps.Keys(roles)) {
			members = append(members, Member{namespace.Name(), nickname, roles[nickname]})
		}
	}
	return members, nil
}

// withReaders returns a team's roles. Only those in the team are told its readers.
func withReaders(ctx context.Context, registry *account.Registry, team *trust.Namespace) (map[skill.Publisher]trust.Role, error) {
	roles := team.Members()
	if registry.Nickname() == "" {
		return roles, nil
	}
	session, err := registry.Session(ctx)
	if err != nil {
		return nil, err
	}
	readers, err := session.Readers(ctx, team.Name())
	for _, reader := range readers {
		roles[reader] = cmp.Or(roles[reader], trust.Reader)
	}
	return roles, err
}

// ChangeTeam makes a team, or adds, changes or removes a member. It takes the password,
// because the root key signs it: a stolen machine cannot let anyone into a team.
func (a *App) ChangeTeam(ctx context.Context, kind trust.Kind, change Member, password Prompt) error {
	session, err := a.Session(ctx)
	if err != nil {
		return err
	}
	if kind != trust.KindTeam {
		// Better said before the password is typed.
		if namespace, _ := session.Registry.Namespace(ctx, change.Team); namespace != nil && !namespace.IsTeam() {
			return fmt.Errorf("there is no team called %s; `agent-code manage team list` shows yours", change.Team)
		}
	}
	owner, err := unlock(ctx, session, password)
	if err != nil {
		return err
	}
	if kind != trust.KindTeam {
		return owner.SetRole(ctx, session, change.Team, change.Nickname, change.Role)
	}
	err = owner.CreateTeam(ctx, session, change.Team)
	if errors.Is(err, trust.ErrClaimed) || errors.Is(err, trust.ErrDuplicate) {
		return fmt.Errorf("the name %s is taken; choose another", change.Team)
	}
	return err
}

// refuseToOrphan fails if the account is the only owner of a team that has other members.
func (a *App) refuseToOrphan(ctx context.Context, nickname skill.Publisher) error {
	members, err := a.Members(ctx, "")
	others := slices.DeleteFunc(members, func(m Member) bool { return m.Nickname == nickname })
	for _, other := range others {
		if !slices.ContainsFunc(others, func(m Member) bool { return m.Team == other.Team && m.Role == trust.Owner }) {
			return fmt.Errorf("%s is the only owner of %s, which nobody could manage afterwards\n"+
				"Remove its members, or first run `agent-code manage team add %[2]s NICKNAME --role owner`.", nickname, other.Team)
		}
	}
	return err
}

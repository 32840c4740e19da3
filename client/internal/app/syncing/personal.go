package syncing

import (
	"context"
	"errors"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
)

const linksName = "links to other agents"

// Unsynced is what waits for the person to let their personal files sync: the names of those
// that are on this machine, and of those that their other machines have sent.
type Unsynced struct {
	Here  []string `json:"here,omitempty"`
	There []string `json:"there,omitempty"`
}

func (u Unsynced) any() bool { return len(u.Here)+len(u.There) > 0 }

func (s *Syncer) machine() *personal.Machine {
	return &personal.Machine{Replica: s.engine.Replica, Library: s.library, Paths: s.Settings.Paths, Env: s.Settings.Env}
}

// followWithPersonal is followSkills, with all that needs the person's consent around it.
func (s *Syncer) followWithPersonal(ctx context.Context, outcome *Outcome) error {
	state, err := personal.ReadState(ctx, s.engine.Replica)
	if err == nil && state.Consent == personal.Unasked {
		outcome.Unsynced, err = s.unsynced(ctx)
	}
	// The person has said yes on another machine, and this one has nothing of its own that would go.
	if err == nil && len(outcome.Unsynced.There) > 0 && len(outcome.Unsynced.Here) == 0 {
		outcome.Unsynced, state.Consent = Unsynced{}, personal.Agreed
		err = s.machine().SetConsent(ctx, state.Consent)
	}
	if err != nil || state.Consent != personal.Agreed {
		return errors.Join(err, s.followSkills(ctx, outcome))
	}
	followFiles := func() error {
		report, err := s.machine().Follow(ctx)
		outcome.add(report)
		return err
	}
	// A hand-made skill may be giving its name up to a registry's, or the reverse.
	filesErr := followFiles()
	done := len(outcome.Skills)
	skillsErr := s.followSkills(ctx, outcome)
	if filesErr == nil && len(outcome.Skills) > done {
		filesErr = followFiles()
	}
	return errors.Join(filesErr, skillsErr, s.followLinks(ctx, outcome), s.followAgents(ctx))
}

func (o *Outcome) add(report personal.Report) {
	o.Skills = append(o.Skills, report.Received...)
	o.Sent = append(o.Sent, report.Sent...)
	o.Notices = append(o.Notices, report.Warnings...)
	o.Matters = report.Matters
}

func (s *Syncer) unsynced(ctx context.Context) (u Unsynced, err error) {
	u.Here, u.There, err = s.machine().Names(ctx)
	if err != nil {
		return u, err
	}
	// A damaged receipt is reported with the skills.
	if links, _ := s.links(); len(links) > 0 || len(s.Settings.Agents) > 0 {
		u.Here = append(u.Here, linksName)
	}
	values, err := s.engine.Replica.Values(ctx)
	for key, value := range values {
		isLink := strings.HasPrefix(key, linkPrefix) || strings.HasPrefix(key, agentPrefix)
		if isLink && string(value) != "null" {
			u.There = append(u.There, linksName)
			break
		}
	}
	return u, err
}

// withPersonal runs do signed in, while no process follows the account.
func (s *Syncer) withPersonal(ctx context.Context, do func(*personal.Machine) error) error {
	return s.withTurn(ctx, func() error {
		return s.withFollowLock(ctx, func() error { return do(s.machine()) })
	})
}

// SetPersonal says whether the person's AGENTS.md, hand-made skills and links sync on this machine.
func (s *Syncer) SetPersonal(ctx context.Context, on bool) error {
	consent := personal.Refused
	if on {
		consent = personal.Agreed
	}
	return s.withPersonal(ctx, func(m *personal.Machine) error { return m.SetConsent(ctx, consent) })
}

// Show gives another machine's copy of an item that waits.
func (s *Syncer) Show(ctx context.Context, name string) (offer personal.Offer, err error) {
	err = s.withPersonal(ctx, func(m *personal.Machine) error {
		offer, err = m.Show(ctx, name)
		return err
	})
	return offer, err
}

// Keep makes this machine's copy of an item the account's. The next sync sends it.
func (s *Syncer) Keep(ctx context.Context, name string) (Outcome, error) {
	return s.choose(ctx, func(m *personal.Machine) (personal.Report, error) { return m.Keep(ctx, name) })
}

func (s *Syncer) choose(ctx context.Context, do func(*personal.Machine) (personal.Report, error)) (Outcome, error) {
	var outcome Outcome
	err := s.withPersonal(ctx, func(m *personal.Machine) error {
		report, err := do(m)
		outcome.add(report)
		return err
	})
	return outcome, err
}

// Reminders words what waits for the person, with the commands that answer.
func (o Outcome) Reminders() (reminders []string) {
	if o.Unsynced.any() {
		reminders = append(reminders, "your AGENTS.md, hand-made skills and links to other agents do not sync "+
			"on this machine yet. `agent-code sync personal on` lets them, and `off` ends this reminder")
	}
	for _, matter := range o.Matters {
		if matter.Kind != personal.Declined {
			reminders = append(reminders, matter.String())
		}
	}
	return reminders
}

// NewReminders are those that it has not returned since they arose, for a sync that nobody asked for.
func (s *Syncer) NewReminders(ctx context.Context, outcome Outcome) (untold []string) {
	const toldNote = "reminded"
	if !outcome.Followed {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	replica, err := s.Chats.BoundReplica(ctx)
	if err != nil || replica == nil {
		return nil // The sync has reported that.
	}
	told, _ := replica.Note(ctx, toldNote) // At worst they are told again.
	reminders := outcome.Reminders()
	for _, reminder := range reminders {
		if !strings.Contains(told, reminder) {
			untold = append(untold, reminder)
		}
	}
	if now := strings.Join(reminders, "\n"); now != told {
		_ = replica.SetNote(ctx, toldNote, now)
	}
	return untold
}

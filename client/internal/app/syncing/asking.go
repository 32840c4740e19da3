package syncing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

// SyncAsking is a sync that the person has asked for. It puts the questions that wait for them, and acts
// on the answers.
func (s *Syncer) SyncAsking(ctx context.Context, asker ask.Asker) (Outcome, error) {
	outcome, err := s.Sync(ctx, Thorough)
	if err == nil && outcome.Unsynced.any() {
		err = s.AskConsent(ctx, asker, outcome.Unsynced)
		if err == nil {
			outcome, err = s.SyncAfter(ctx, outcome)
		}
	}
	answered := false
	for _, matter := range outcome.Matters {
		if err != nil || matter.Kind != personal.Code {
			continue
		}
		var taken Outcome
		taken, err = s.Accept(ctx, asker, matter.Name)
		if errors.Is(err, ask.ErrDeclined) {
			err = nil
		}
		answered = answered || err == nil
		outcome.Skills = append(outcome.Skills, taken.Skills...)
		outcome.Notices = append(outcome.Notices, taken.Notices...)
	}
	if _, unattended := errors.AsType[*ask.NoOneError](err); unattended {
		err = nil
	}
	if err != nil || !answered {
		return outcome, err
	}
	return s.SyncAfter(ctx, outcome)
}

// SyncAfter syncs, and counts what was done before as part of that.
func (s *Syncer) SyncAfter(ctx context.Context, before Outcome) (Outcome, error) {
	o, err := s.Sync(ctx, Everything)
	o.Pulled += before.Pulled
	o.Pushed += before.Pushed
	o.Refetched += before.Refetched
	o.Healed = o.Healed || before.Healed
	o.Faults = slices.Concat(before.Faults, o.Faults)
	o.Skills = slices.Concat(before.Skills, o.Skills)
	o.Sent = slices.Concat(before.Sent, o.Sent)
	o.Notices = slices.Concat(before.Notices, o.Notices)
	return o, err
}

// Unsynced lists what a yes would sync.
func (s *Syncer) Unsynced(ctx context.Context) (u Unsynced, err error) {
	err = s.withTurn(ctx, func() error {
		u, err = s.unsynced(ctx)
		return err
	})
	return u, err
}

// AskConsent asks whether the personal files may sync, and remembers a no as well as a yes.
func (s *Syncer) AskConsent(ctx context.Context, asker ask.Asker, u Unsynced) error {
	var detail []string
	if len(u.Here) > 0 {
		detail = append(detail, "On this machine: "+strings.Join(u.Here, ", ")+".")
	}
	if len(u.There) > 0 {
		detail = append(detail, "From your other machines: "+strings.Join(u.There, ", ")+".")
	}
	detail = append(detail, "The registry cannot read them. "+
		"What publishing leaves out stays here, and code arrives only after a yes.")
	const text = "Also sync your AGENTS.md, hand-made skills and links to other agents?"
	err := ask.Confirm(ctx, asker, text, strings.Join(detail, "\n"))
	if err != nil && !errors.Is(err, ask.ErrDeclined) {
		return err
	}
	return s.SetPersonal(ctx, err == nil)
}

// Accept shows another machine's copy of an item, and takes it after a yes. The next sync passes the choice on.
// It holds no lock while it asks. A no is remembered, and is ask.ErrDeclined.
func (s *Syncer) Accept(ctx context.Context, asker ask.Asker, name string) (Outcome, error) {
	offer, err := s.Show(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	text := "Take the other machine's copy of " + offer.Name + "?"
	if offer.HasCode {
		text = "Take the skill " + offer.Name + " from your other machine, and let its code run here?"
	}
	answer := ask.Confirm(ctx, asker, text, offer.Diff)
	if answer == nil {
		answer = manage.ConfirmWidening(ctx, asker, offer.Name, offer.Grant)
	}
	if answer != nil && !errors.Is(answer, ask.ErrDeclined) {
		return Outcome{}, answer
	}
	outcome, err := s.choose(ctx, func(m *personal.Machine) (personal.Report, error) {
		if answer != nil {
			return m.Decline(ctx, offer)
		}
		return m.Accept(ctx, offer)
	})
	if err != nil {
		return outcome, err
	}
	return outcome, answer
}

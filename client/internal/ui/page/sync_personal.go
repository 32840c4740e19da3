package page

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/syncing"
	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/system/ask"
)

// personalRows has the switch for the personal files, and a row for each that waits for the person.
func personalRows(ctx context.Context, env *Env) []Row {
	if !env.SyncOn() {
		return nil
	}
	row := Row{Title: "Personal files", Detail: "Your AGENTS.md, hand-made skills and links to other agents"}
	state, err := env.PersonalSync(ctx)
	if err != nil {
		row.Detail = Sentence(err)
		return []Row{row}
	}
	row.Meta, row.Open = string(state.Consent), withSyncer("", "Switching", switchPersonal)
	if state.Consent == personal.Unasked {
		row.Meta = "not decided"
	}
	rows := []Row{row}
	for _, matter := range state.Matters() {
		rows = append(rows, matterRow(matter))
	}
	return rows
}

func switchPersonal(ctx context.Context, env *Env, syncer *syncing.Syncer) (Done, error) {
	const off = "Your personal files stay as they are here."
	state, err := env.PersonalSync(ctx)
	if err != nil {
		return Done{}, err
	}
	if state.Consent == personal.Agreed {
		return Done{Say: off}, syncer.SetPersonal(ctx, false)
	}
	unsynced, err := syncer.Unsynced(ctx)
	if err == nil {
		err = syncer.AskConsent(ctx, env.Asker, unsynced)
	}
	if err == nil {
		state, err = env.PersonalSync(ctx)
	}
	if err != nil || state.Consent != personal.Agreed {
		return Done{Say: off}, err
	}
	outcome, err := syncer.SyncAsking(ctx, env.Asker)
	done := doneBySync(outcome)
	done.Say = strings.TrimSpace("Your personal files sync. " + done.Say)
	return done, err
}

func matterRow(matter personal.Matter) Row {
	labels := map[personal.MatterKind]string{
		personal.Code: "new code", personal.Declined: "declined", personal.Differs: "differs",
		personal.Secret: "not sent", personal.Stays: "not synced",
	}
	row := Row{Title: matter.Name, Detail: Sentence(errors.New(matter.Text)), Tags: []Tag{{labels[matter.Kind], Warn}}}
	if matter.CanAccept() {
		accept := func(ctx context.Context, env *Env, syncer *syncing.Syncer) (Done, error) {
			outcome, err := syncer.Accept(ctx, env.Asker, matter.Name)
			return doneBySync(outcome), err
		}
		row.Open = withSyncer("", "Comparing", accept)
		row.Actions = append(row.Actions, withSyncer("t", "Take theirs", accept))
	}
	if matter.CanKeep() {
		keep := func(ctx context.Context, env *Env, syncer *syncing.Syncer) (Done, error) {
			if err := ask.Confirm(ctx, env.Asker, "Give this machine's "+matter.Name+" to the others?", row.Detail+"."); err != nil {
				return Done{}, err
			}
			outcome, err := syncer.Keep(ctx, matter.Name)
			return doneBySync(outcome), err
		}
		row.Actions = append(row.Actions, withSyncer("m", "Send mine", keep))
	}
	return row
}

func withSyncer(key, label string, run func(context.Context, *Env, *syncing.Syncer) (Done, error)) *Action {
	return act(key, label, func(ctx context.Context, env *Env) (Done, error) {
		syncer, err := env.Syncer(ctx, false)
		if err != nil {
			return Done{}, err
		}
		return run(ctx, env, syncer)
	})
}

// doneBySync says what a sync or a choice did here, and has the chats read their skills again.
func doneBySync(outcome syncing.Outcome) Done {
	var sentences []string
	for _, text := range slices.Concat(outcome.Skills, outcome.Sent, outcome.Notices) {
		sentences = append(sentences, Sentence(errors.New(text))+".")
	}
	return Done{Say: strings.Join(sentences, " "), Reload: true, Sync: true}
}

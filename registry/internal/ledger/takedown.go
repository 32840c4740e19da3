package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Takedown returns the operator's withdrawals of what ref names, signed with the log key, and the
// reasons that they hold as hashes.
func (l *Ledger) Takedown(ctx context.Context, ref skill.Ref, withdrawal trust.Withdrawal) ([]Entry, []trust.PrivateReason, error) {
	namespace, err := l.replay(ctx, l.db, []Entry{{Statement: trust.Statement{Namespace: ref.Publisher}, Skill: ref.Name}})
	if err == nil {
		err = unlock(ctx, l.db, namespace, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	var entries []Entry
	var reasons []trust.PrivateReason
	for _, release := range namespace.Withdrawable(ref, withdrawal.Level) {
		statements, reason := namespace.NextWithdrawal(release, withdrawal, "", time.Now())
		note, err := l.signer.SignTakedown(&statements[0])
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, Entry{Statement: statements[0], Skill: release.Name, note: note})
		if reason != nil {
			reasons = append(reasons, *reason)
		}
	}
	if len(entries) == 0 {
		return nil, nil, fmt.Errorf("there is no release %s, or it is %s already", ref, withdrawal.Level)
	}
	return entries, reasons, nil
}

package account

import (
	"context"
	"io"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// By is what a statement in the namespace says of who signed it.
func (s *Session) By(namespace *trust.Namespace) skill.Publisher {
	if namespace.IsTeam() {
		return s.Nickname
	}
	return ""
}

// Scope is that of this sign-in's key, by a namespace that was replayed with this account.
func (s *Session) Scope(namespace *trust.Namespace) trust.Scope {
	key, _ := namespace.KeyOf(s.Nickname, s.Key())
	return key.Scope
}

// Release signs a release and uploads it with its archive. The caller must look for it in the log.
func (s *Session) Release(ctx context.Context, namespace *trust.Namespace, p trust.Publication, archive *io.SectionReader) error {
	statements, err := namespace.NextRelease(p, time.Now())
	if err != nil {
		return s.ExplainWithheld(err)
	}
	upload := remote.Upload{Ref: skill.Ref{Publisher: namespace.Name(), Name: p.Name}, Archive: archive}
	for _, statement := range statements {
		statement.By = s.By(namespace)
		note, err := statement.Sign(s.key)
		if err != nil {
			return err
		}
		if statement.Kind == trust.KindReveal {
			upload.Reveal = note
		} else {
			upload.Release = note
		}
	}
	return s.Publish(ctx, upload)
}

// Withdraw raises the withdrawal of releases, which are one publisher's. It passes over any that is at that level by now.
func (s *Session) Withdraw(ctx context.Context, releases []trust.Release, withdrawal trust.Withdrawal) error {
	var reasons []trust.PrivateReason
	write := func(d *draft) {
		reasons = nil
		for _, release := range releases {
			statements, reason := d.NextWithdrawal(release, withdrawal, s.Scope(d.Namespace), time.Now())
			if now, _ := d.About(statements[len(statements)-1]); now.Withdrawal.Level.AtLeast(withdrawal.Level) {
				continue
			}
			for _, statement := range statements {
				statement.By = s.By(d.Namespace)
				d.sign(statement, s.key)
			}
			if reason != nil {
				reasons = append(reasons, *reason)
			}
		}
	}
	if err := (trust.PrivateReason{Text: withdrawal.Reason}).Check(); err != nil {
		return err
	}
	return s.Registry.submit(ctx, releases[0].Publisher, write, func(ctx context.Context, notes []string) error {
		return s.Client.Withdraw(ctx, api.Withdrawals{Statements: notes, Reasons: reasons})
	}, s.Nickname)
}

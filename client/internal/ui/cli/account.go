package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/skill"
)

func (c *cli) accountCommand() *cobra.Command {
	return readsSecrets(group("account", "Manage your keys, password and account; without a terminal, secrets are read one a line",
		c.command("keys", "List the keys that can act as you", cobra.NoArgs, c.listKeys),
		c.revokeCommand(), c.tokenCommand(),
		c.passwordCommand("password", "Change the password and sign every other machine out; reads the old one, then the new",
			cobra.NoArgs, c.changePassword),
		c.passwordCommand("recover [NICKNAME]", "Set a new password; reads the recovery code, then the new password",
			cobra.MaximumNArgs(1), c.recoverAccount),
		c.command("delete", "Erase your keys and synced chats from the registry; reads the password", cobra.NoArgs, c.deleteAccount),
	))
}

// readsSecrets accepts the flag that scripts pass to login. Secrets come from standard input anyway.
func readsSecrets(command *cobra.Command) *cobra.Command {
	command.PersistentFlags().Bool("password-stdin", false, "")
	command.PersistentFlags().Lookup("password-stdin").Hidden = true
	return command
}

func (c *cli) password(ctx context.Context) app.Prompt {
	return func() (string, error) { return c.Secret(ctx, "Password") }
}

func (c *cli) listKeys(ctx context.Context, a *app.App, _ []string) error {
	keys, err := a.Keys(ctx)
	if err != nil {
		return err
	}
	return list(c, keys, "", func(k app.Key) []string {
		label := k.Label
		if k.Scope != "" {
			label = strings.TrimSpace(fmt.Sprintf("%s (token for %s)", k.Label, k.Scope))
		}
		signed := fmt.Sprintf("signed %d %s", len(k.Signed), plural(len(k.Signed), "release"))
		return []string{k.ID, k.Added.Local().Format(minutes), label, keyState(k), signed}
	})
}

func keyState(k app.Key) string {
	state := "live"
	switch {
	case k.Revoked:
		state = "revoked"
	case k.Expired:
		state = "expired on " + k.Expires.Local().Format(minutes)
	case !k.Expires.IsZero():
		state = "live until " + k.Expires.Local().Format(minutes)
	case k.Scope != "":
		state = "live, and never expires"
	}
	if k.Current {
		state += ", this machine"
	}
	return state
}

func (c *cli) revokeCommand() *cobra.Command {
	var releasesToo bool
	command := c.command("revoke KEY", "Cut off a machine or a token; reads the password", cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
		key, err := a.RevokeKey(ctx, args[0], c.password(ctx))
		if err != nil {
			return err
		}
		if err := c.report(key, func() { c.Printf("Revoked %s (%s). The registry refuses it from now on.", key.ID, key.Label) }); err != nil {
			return err
		}
		if key.Scope == "" {
			c.Notef("If that machine is in other hands, run `agent-code account password` too: only that changes the key that seals your chats.")
		}
		if len(key.Signed) == 0 {
			return nil
		}
		c.Notef("It signed:\n  %s", strings.Join(key.Signed, "\n  "))
		// --yes does not answer this: switching skills off for everyone is no plain confirmation.
		agreed := releasesToo || ask.Require(ctx, c, ask.Question{Text: "Revoke these releases too, wherever they are installed?"}) == nil
		if !agreed {
			c.Notef("They stand. Revoke one with `agent-code manage revoke REF`, or all by repeating this with --releases.")
			return nil
		}
		if err := a.RevokeSigned(ctx, key); err != nil {
			return err
		}
		c.Notef("They are revoked.")
		return nil
	})
	command.Flags().BoolVar(&releasesToo, "releases", false, "also revoke every release that the key signed")
	return command
}

func (c *cli) passwordCommand(use, short string, args cobra.PositionalArgs,
	change func(context.Context, *app.App, []string, app.NewPassword) (app.SignedIn, error),
) *cobra.Command {
	var next app.NewPassword
	command := c.command(use, short, args, func(ctx context.Context, a *app.App, args []string) error {
		next.Prompt = func() (string, error) { return c.NewSecret(ctx, "New password, of 10 characters or more") }
		done, err := change(ctx, a, args, next)
		return c.reportNewPassword(ctx, a, done, err)
	})
	command.Flags().BoolVar(&next.EndTokens, "end-tokens", false, "also end every token for CI")
	return command
}

func (c *cli) changePassword(ctx context.Context, a *app.App, _ []string, next app.NewPassword) (app.SignedIn, error) {
	return a.ChangePassword(ctx, c.password(ctx), next)
}

func (c *cli) recoverAccount(ctx context.Context, a *app.App, args []string, next app.NewPassword) (_ app.SignedIn, err error) {
	var nickname skill.Publisher
	if len(args) == 1 {
		if nickname, err = skill.ParsePublisher(args[0]); err != nil {
			return app.SignedIn{}, usageError{err}
		}
	}
	return a.Recover(ctx, nickname, func() (string, error) { return c.Secret(ctx, "Recovery code") }, next)
}

func (c *cli) reportNewPassword(ctx context.Context, a *app.App, done app.SignedIn, err error) error {
	if done.Session == nil {
		return err
	}
	c.Notef("The password is changed, the old recovery code is void, and every other machine must sign in again.")
	if err := errors.Join(c.reportSignIn(done.Session, done.RecoveryCode), err); err != nil {
		return err
	}
	// Whoever knew the old password could have made one.
	keys, err := a.Keys(ctx)
	if err != nil {
		c.Warn(fmt.Sprintf("tokens still work, and `agent-code account keys` lists them: %v", err))
	}
	for _, key := range keys {
		if key.Scope != "" && !key.Revoked && !key.Expired {
			c.Notef("The token %q for %s still works; `agent-code account revoke %s` ends it.", key.Label, key.Scope, key.ID)
		}
	}
	return nil
}

func (c *cli) deleteAccount(ctx context.Context, a *app.App, _ []string) error {
	nickname, err := a.DeleteAccount(ctx, c.password(ctx))
	if err != nil {
		return err
	}
	return c.report(object{"nickname": nickname}, func() { c.Printf("Deleted the account %s. The chats and skills on this machine stay.", nickname) })
}

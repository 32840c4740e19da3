package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/shared/trust"
)

const day = 24 * time.Hour

func (c *cli) tokenCommand() *cobra.Command {
	request := app.NewToken{Scope: trust.ReadOnly}
	var skills []string
	var expires string
	command := c.command("token", "Make a key for CI, for AGENT_CODE_TOKEN; reads the password", cobra.NoArgs,
		func(ctx context.Context, a *app.App, _ []string) (err error) {
			if len(skills) > 0 {
				if request.Scope, err = trust.ParseScope(strings.Join(skills, ",")); err != nil {
					return usageError{err}
				}
			}
			if request.Expires, err = parseExpiry(expires, time.Now()); err != nil {
				return usageError{err}
			}
			return c.addToken(ctx, a, request)
		})
	flags := command.Flags()
	flags.StringSliceVar(&skills, "publish", nil, "let it publish this `skill`, such as alice/pdf or 'acme/*'")
	flags.Bool("read", false, "let it only read what you can, which is the default")
	flags.StringVar(&request.Label, "label", "CI", "a `name` for it, which is public")
	flags.StringVar(&expires, "expires", fmt.Sprintf("%dd", app.DefaultTokenLife/day),
		"`when` it ends: after a time such as 30d or 12h, on a date such as 2030-01-31, or never")
	command.MarkFlagsMutuallyExclusive("read", "publish")
	return command
}

func (c *cli) addToken(ctx context.Context, a *app.App, request app.NewToken) error {
	token, err := a.AddToken(ctx, request, c.password(ctx))
	if err != nil {
		return err
	}
	made := object{"token": token.Secret(), "id": token.Key().Short(), "scope": request.Scope}
	end := "never expires"
	if !request.Expires.IsZero() {
		made["expires"], end = request.Expires.UTC(), "expires on "+request.Expires.Local().Format(minutes)
	}
	c.Notef("This token is shown only now. It is limited to %s and %s. `agent-code account revoke %s` ends it.",
		request.Scope, end, token.Key().Short())
	return c.report(made, func() { c.Printf("%s", token.Secret()) })
}

// parseExpiry returns the zero time for never. A date means its start, in this machine's time zone.
func parseExpiry(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "never" {
		return time.Time{}, nil
	}
	at, _ := time.ParseInLocation(time.DateOnly, text, now.Location())
	// There is no "m", which could be minutes or months.
	for unit, length := range map[string]time.Duration{"s": time.Second, "h": time.Hour, "d": day, "w": 7 * day, "y": 365 * day} {
		if number, found := strings.CutSuffix(text, unit); found {
			count, _ := strconv.ParseFloat(number, 64)
			at = now.Add(time.Duration(min(count*float64(length), float64(100*365*day))))
		}
	}
	if at = at.Truncate(time.Second); !at.After(now) {
		return time.Time{}, fmt.Errorf("--expires is a time such as 12h, 30d, 2w or 1y, a date to come such as %s, or never; not %q",
			now.AddDate(1, 0, 0).Format(time.DateOnly), text)
	}
	return at, nil
}

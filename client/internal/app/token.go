package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// DefaultTokenLife is how long a token lasts unless the person says otherwise.
const DefaultTokenLife = 90 * 24 * time.Hour

// NewToken is a request for a key for CI.
type NewToken struct {
	Label string
	Scope trust.Scope
	// Expires is zero for never.
	Expires time.Time
}

// AddToken makes a key for CI.
func (a *App) AddToken(ctx context.Context, request NewToken, password Prompt) (*account.Token, error) {
	session, err := a.Session(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkScope(ctx, session, request.Scope); err != nil {
		return nil, err
	}
	owner, err := unlock(ctx, session, password)
	if err != nil {
		return nil, err
	}
	// A registry that lacks this route would take the token, and never let it expire.
	if _, err := session.Disclosure(ctx, session.Nickname); err != nil {
		return nil, err
	}
	scope, err := conceal(ctx, session, request.Scope)
	if err != nil {
		return nil, err
	}
	return owner.AddToken(ctx, request.Label, scope, request.Expires)
}

// skillsIn lists a scope's patterns. The name of one that covers every skill is "*".
func skillsIn(scope trust.Scope) (refs []skill.Ref) {
	for pattern := range strings.SplitSeq(string(scope), ",") {
		if publisher, name, found := strings.Cut(pattern, "/"); found {
			refs = append(refs, skill.Ref{Publisher: skill.Publisher(publisher), Name: skill.Name(name)})
		}
	}
	return refs
}

// checkScope catches a mistyped publisher, which would otherwise show only when a CI job fails.
func checkScope(ctx context.Context, session *account.Session, scope trust.Scope) error {
	me, err := session.Me(ctx)
	if err != nil {
		return err
	}
	for _, ref := range skillsIn(scope) {
		if ref.Publisher != session.Nickname && !slices.Contains(me.Teams, string(ref.Publisher)) {
			return fmt.Errorf("a token for %s could do nothing, because %s is neither you nor one of your teams\n"+
				"`agent-code manage team list` shows those.", ref, ref.Publisher)
		}
	}
	return nil
}

// conceal returns the scope as the log may have it: with a tag for each name that is not there yet.
func conceal(ctx context.Context, session *account.Session, scope trust.Scope) (trust.Scope, error) {
	if scope == trust.ReadOnly {
		return scope, nil
	}
	var patterns []string
	for _, ref := range skillsIn(scope) {
		namespace, err := session.Registry.Namespace(ctx, ref.Publisher)
		if err != nil {
			return "", err
		}
		if ref.Name != "*" && !namespace.InLog(ref.Name) {
			if namespace, err = session.WithNamingKey(ctx, ref.Publisher); err != nil {
				return "", fmt.Errorf("a token for %s cannot be made: %w", ref, err)
			}
			tag := namespace.TagOf(ref.Name)
			if tag.IsZero() {
				return "", session.ExplainWithheld(fmt.Errorf("%s: %w", ref, trust.ErrNeedsNamingKey))
			}
			ref.Name = tag.Short()
		}
		patterns = append(patterns, ref.Path())
	}
	concealed, err := trust.ParseScope(strings.Join(patterns, ","))
	if err != nil {
		return "", errors.New("that is too many private skills for one token; make several, or one for 'PUBLISHER/*'")
	}
	return concealed, nil
}

// offerToEndTokens asks at a change of password, since whoever knew the old one could have made a
// token. With nobody to ask they stay, and --yes is no answer: ending them stops people's CI.
func (a *App) offerToEndTokens(ctx context.Context, nickname skill.Publisher) (bool, error) {
	registry, err := a.Registry(ctx)
	if err != nil {
		return false, err
	}
	namespace, err := registry.Log.Namespace(ctx, nickname)
	if err != nil {
		return false, err
	}
	var lines []string
	for _, key := range namespace.Keys() {
		if key.Scope != "" && !key.Revoked && !key.Expired(time.Now()) {
			made := key.Added.Local().Format(time.DateOnly)
			lines = append(lines, fmt.Sprintf("  %s  %s, for %s, made on %s", key.Key.Short(), key.Label, key.Scope, made))
		}
	}
	if lines == nil {
		return false, nil
	}
	question := ask.Question{
		Text:   "End these tokens too? Jobs that use them will fail.",
		Detail: "Whoever knew the old password could have made a token. These work now:\n" + strings.Join(lines, "\n"),
	}
	return ask.Require(ctx, a.Asker, question) == nil, ctx.Err()
}

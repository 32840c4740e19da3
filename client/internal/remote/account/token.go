package account

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// tokenPrefix holds the format's version, and lets a scanner know a token when it sees one.
const tokenPrefix = "agc1_"

// Token is a scoped key for CI, with all that a new machine needs to use it.
type Token struct {
	URL       remote.URL      `json:"url"`
	AllowHTTP bool            `json:"allow_http,omitempty"`
	LogKey    string          `json:"log_key"`
	Nickname  skill.Publisher `json:"nickname"`
	Seed      []byte          `json:"key"`
}

// ParseToken never quotes its input.
func ParseToken(text string) (*Token, error) {
	var t Token
	encoded, prefixed := strings.CutPrefix(text, tokenPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !prefixed || err != nil || json.Unmarshal(data, &t) != nil || len(t.Seed) != ed25519.SeedSize || t.LogKey == "" {
		return nil, errors.New("it is not a whole token; `agent-code account token` makes one")
	}
	return &t, nil
}

// Secret is the text that AGENT_CODE_TOKEN takes.
func (t *Token) Secret() string {
	data, _ := json.Marshal(t)
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// Key is the token's public key.
func (t *Token) Key() trust.Key { return trust.PublicKey(ed25519.NewKeyFromSeed(t.Seed)) }

// AddToken puts a new scoped key in the log. Only the returned Token has its secret. With a zero time it never expires.
func (o *Owner) AddToken(ctx context.Context, label string, scope trust.Scope, expires time.Time) (*Token, error) {
	r := o.registry
	if scope == "" {
		return nil, errors.New("a token needs a scope")
	}
	if !expires.IsZero() {
		label = trust.LabelUntil(label, expires)
	}
	t := &Token{r.URL, r.known.AllowHTTP, r.LogKey.String(), o.Nickname, randomKey()}
	return t, r.submit(ctx, o.Nickname, func(d *draft) {
		d.add(trust.KindKeyAdd, func(s *trust.Statement) { s.Key, s.Label, s.Scope = t.Key(), label, scope }, o.box.root())
	}, r.ChangeKeys)
}

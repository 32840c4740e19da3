package remote

import (
	"context"
	"fmt"
	"net/http"

	"github.com/agent-code/agent-code/shared/api"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// callPrivate is call for the routes that serve what the log leaves out. None of them answers
// "not found" of itself, so that means a registry which lacks them.
func (c *Client) callPrivate(ctx context.Context, method, path string, in, out any) error {
	err := c.call(ctx, request{method: method, path: path}, in, out)
	if api.HasCode(err, api.CodeNotFound) {
		return fmt.Errorf("the registry at %s is too old for private skills, readers and tokens that expire\nIts operator must upgrade it.", c.URL)
	}
	return err
}

// AddNamingKey gives a namespace the key for its private names.
func (c *Client) AddNamingKey(ctx context.Context, statement string, key trust.NamingKey) error {
	return c.callPrivate(ctx, http.MethodPost, "/naming-keys", api.NamingKey{Statement: statement, Key: key}, nil)
}

// Disclosure asks for the private releases of a namespace that this sign-in may read.
func (c *Client) Disclosure(ctx context.Context, namespace skill.Publisher) (d trust.Disclosure, err error) {
	err = c.callPrivate(ctx, http.MethodGet, "/namespaces/"+string(namespace)+"/private", nil, &d)
	return d, err
}

// Readers lists the readers of one of this sign-in's teams whom the log does not name.
func (c *Client) Readers(ctx context.Context, team skill.Publisher) (readers []skill.Publisher, err error) {
	err = c.callPrivate(ctx, http.MethodGet, "/namespaces/"+string(team)+"/readers", nil, &readers)
	return readers, err
}

// ChangeReader must be signed with an owner's root key.
func (c *Client) ChangeReader(ctx context.Context, team skill.Publisher, change api.ReaderChange) error {
	return c.callPrivate(ctx, http.MethodPost, "/namespaces/"+string(team)+"/readers", change, nil)
}

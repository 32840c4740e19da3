package egress

import (
	"context"
	"net/url"
)

// Permit judges a connection as DialContext does, for a caller that makes it itself. The host must be an
// address or localhost, since a name could lead elsewhere by then.
func (g *Guard) Permit(ctx context.Context, hostport string) error {
	_, err := g.route(ctx, &url.URL{Scheme: "https", Host: hostport})
	return err
}

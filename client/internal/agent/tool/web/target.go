package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Target is a URL that may be opened once its Need is granted.
type Target struct {
	// URL spells its host or path as Need does, so that what is opened is what was judged.
	URL  *url.URL
	Need tool.Need
}

// ParseTarget accepts http, https, and files inside the workspace root. It makes no look-up.
func ParseTarget(root, raw string) (Target, error) {
	u, err := url.Parse(withScheme(strings.TrimSpace(raw)))
	switch {
	case err != nil:
		return Target{}, fmt.Errorf("%q is not a URL: %w", raw, errors.Unwrap(err))
	case u.Scheme == "file":
		return fileTarget(root, u)
	case u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return Target{}, fmt.Errorf("%q cannot be opened; give a URL that starts with https://, http:// or, inside the workspace, file:///", raw)
	}
	host, err := egress.Host(u.Hostname())
	if err != nil {
		return Target{}, err
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":")
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return Target{u, tool.Need{Access: tool.Web, Target: host}}, nil
}

// withScheme completes "example.com/a" and "localhost:3000" as an address bar does.
func withScheme(raw string) string {
	u, err := url.Parse("//" + raw)
	if err != nil || u.Host == "" || u.User != nil || strings.HasSuffix(u.Host, ":") || strings.HasPrefix(raw, ".") {
		return raw
	}
	if _, err := netip.ParseAddr(u.Hostname()); err == nil || u.Hostname() == "localhost" || u.Port() != "" && u.Port() != "443" {
		return "http://" + raw
	}
	return "https://" + raw
}

func fileTarget(root string, u *url.URL) (Target, error) {
	path := u.Path
	if runtime.GOOS == "windows" {
		path = strings.TrimPrefix(path, "/")
	}
	// On Windows, even resolving a path that starts with two slashes calls another machine.
	if u.Host != "" && u.Host != "localhost" || !filepath.IsAbs(path) || strings.HasPrefix(filepath.ToSlash(path), "//") {
		return Target{}, fmt.Errorf("%s does not give a full path on this machine; write it like %s", u, fileURL(filepath.Join(root, "index.html")))
	}
	path = workspace.Resolve(root, path)
	if _, inside := workspace.Within(root, path); !inside {
		return Target{}, fmt.Errorf("%s is outside the workspace, %s", u, root)
	}
	resolved := fileURL(path)
	resolved.RawQuery, resolved.Fragment = u.RawQuery, u.Fragment
	return Target{resolved, tool.Need{Access: tool.Read, Target: path}}, nil
}

func fileURL(path string) *url.URL {
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
}

// Approve asks about a private HOST:PORT.
type Approve = func(ctx context.Context, hostport string) error

// Visit returns what opening the target needs, and what must be called once that is granted. A
// private address is among the needs if that can be told beforehand, so that one question covers
// all. About any other, admit calls approve.
func (t Target) Visit(ctx context.Context, guard *egress.Guard, approve Approve) (needs []tool.Need, admit func(context.Context) error) {
	needs = []tool.Need{t.Need}
	if t.Need.Access != tool.Web {
		return needs, func(context.Context) error { return nil }
	}
	if guard.Serves(t.URL) {
		needs[0].InSandbox = true
		return needs, func(context.Context) error { return nil }
	}
	// Without approve, no private address is opened.
	if private := guard.NeedsApproval(ctx, t.URL); private != "" && approve != nil {
		needs = append(needs, tool.Need{Access: tool.PrivateHost, Target: private})
		return needs, func(context.Context) error { return guard.Allow(private) }
	}
	return needs, func(ctx context.Context) error { return guard.Admit(ctx, t.URL, approve) }
}

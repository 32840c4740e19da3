package toolset

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/browser"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/ssh"
)

// webTools share one egress check, and with it the addresses that the person has approved.
func (ts *Set) webTools() ([]tool.Tool, error) {
	if ts.browser != nil {
		return ts.web, nil
	}
	s := ts.Settings
	guard, err := egress.New(s.Env, s.Browser.AllowHosts)
	if err != nil {
		return nil, err
	}
	guard.Forbids = func(host, hostport string) string {
		rule, _ := ts.Gate.Policy().Forbids(host, hostport)
		return rule.String()
	}
	guard.Served = ts.served
	allows := func(name string) func(string) bool {
		return func(host string) bool {
			return ts.Gate.Policy().Decide(name, []tool.Need{{Access: tool.Web, Target: host}}).Verdict == permission.Allowed
		}
	}
	approve := func(name string) func(context.Context, string) error {
		return func(ctx context.Context, hostport string) error {
			return ts.Gate.Permit(ctx, name, tool.Action{Title: hostport, Needs: []tool.Need{{Access: tool.PrivateHost, Target: hostport}}})
		}
	}
	ts.browser = browser.New(browser.Options{
		Env: s.Env, Path: s.Browser.Path, Guard: guard, Root: ts.Root, Readable: ts.readable, Showable: ts.showable,
		Approve: approve("browser"), Allows: allows("browser"), AlsoSecret: setup.KeyVariables(),
	})
	search := web.Search{Provider: s.WebSearch.Provider, URL: s.WebSearch.URL, Key: func(ctx context.Context) (string, error) {
		return s.Reveal(ctx, "web_search.api_key", cmp.Or(s.WebSearch.APIKey, s.Env.Get("BRAVE_API_KEY")))
	}}
	fetching := web.Options{Guard: guard, Root: ts.Root, Approve: approve("web_fetch"), Allows: allows("web_fetch"), Search: search}
	ts.web = append(web.Tools(fetching), ts.browser.Tool())
	return ts.web, nil
}

// served finds a server in the sandbox by either of its ports.
func (ts *Set) served(port uint16) (netip.AddrPort, bool) {
	for _, server := range ts.runner.Servers() {
		if server.Inside == port || server.Outside == port {
			return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), server.Outside), true
		}
	}
	return netip.AddrPort{}, false
}

// ForgetAddresses closes the browser, and has private addresses asked about again.
func (ts *Set) ForgetAddresses() { ts.closeWeb() }

// closeWeb also forgets the approved addresses.
func (ts *Set) closeWeb() {
	if ts.browser != nil {
		ts.browser.Close()
	}
	ts.browser, ts.web = nil, nil
	ts.confinement.Forget()
}

// Link connects to another machine, in place of any that is linked.
func (ts *Set) Link(ctx context.Context, text string) error {
	target, err := ssh.ParseTarget(text)
	if err != nil {
		return err
	}
	askSecret := func(ctx context.Context, prompt string) (string, error) {
		typed, err := ts.Asker.Ask(ctx, ask.Secret(prompt))
		return string(typed), err
	}
	options := ssh.Options{Env: ts.Settings.Env, Home: ts.Settings.Paths.Home, Asker: ts.Asker, Secret: askSecret}
	link, err := ssh.Dial(ctx, target, options)
	if err != nil {
		return err
	}
	ts.Unlink()
	ts.link = link
	return nil
}

// Unlink ends the link, and with it the remote_shell tool.
func (ts *Set) Unlink() {
	if ts.link != nil {
		ts.link.Close()
	}
	ts.link = nil
}

// Linked names the linked machine, or is empty.
func (ts *Set) Linked() string {
	if ts.link == nil {
		return ""
	}
	return ts.link.String()
}

package kit

import (
	"cmp"
	"context"
	"os"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/browser"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/ssh"
)

// webTools share one egress check, and with it the addresses that the person has approved.
func (k *Kit) webTools() ([]tool.Tool, error) {
	if k.browser != nil {
		return k.web, nil
	}
	s := k.Settings
	guard, err := egress.New(s.Browser.AllowHosts)
	if err != nil {
		return nil, err
	}
	guard.Forbids = func(host, hostport string) string {
		rule, _ := k.Gate.Policy().Forbids(host, hostport)
		return rule.String()
	}
	approve := func(name string) func(context.Context, string) error {
		return func(ctx context.Context, hostport string) error {
			return k.Gate.Permit(ctx, name, tool.Action{Title: hostport, Needs: []tool.Need{{Access: tool.PrivateHost, Target: hostport}}})
		}
	}
	k.browser = browser.New(browser.Options{
		Path: s.Browser.Path, Guard: guard, Root: k.Root, Readable: k.readable, Showable: k.showable,
		Approve: approve("browser"), AlsoSecret: setup.KeyVariables(),
	})
	search := web.Search{Provider: s.WebSearch.Provider, URL: s.WebSearch.URL, Key: func(ctx context.Context) (string, error) {
		return s.Reveal(ctx, "web_search.api_key", cmp.Or(s.WebSearch.APIKey, os.Getenv("BRAVE_API_KEY")))
	}}
	k.web = append(web.Tools(web.Options{Guard: guard, Root: k.Root, Approve: approve("web_fetch"), Search: search}), k.browser.Tool())
	return k.web, nil
}

// closeWeb also forgets the approved addresses.
func (k *Kit) closeWeb() {
	if k.browser != nil {
		k.browser.Close()
	}
	k.browser, k.web = nil, nil
}

// Link connects to another machine, in place of any that is linked.
func (k *Kit) Link(ctx context.Context, text string) error {
	target, err := ssh.ParseTarget(text)
	if err != nil {
		return err
	}
	link, err := ssh.Dial(ctx, target, ssh.Options{Home: k.Settings.Paths.Home, Asker: k.Asker, Secret: func(ctx context.Context, prompt string) (string, error) {
		typed, err := k.Asker.Ask(ctx, ask.Question{Text: prompt, Secret: true})
		return string(typed), err
	}})
	if err != nil {
		return err
	}
	k.Unlink()
	k.link = link
	return nil
}

// Unlink ends the link, and with it the remote_shell tool.
func (k *Kit) Unlink() {
	if k.link != nil {
		k.link.Close()
	}
	k.link = nil
}

// Linked names the linked machine, or is empty.
func (k *Kit) Linked() string {
	if k.link == nil {
		return ""
	}
	return k.link.String()
}

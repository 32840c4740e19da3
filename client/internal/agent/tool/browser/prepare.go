package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
)

type args struct {
	Action  string  `json:"action"`
	URL     string  `json:"url"`
	Ref     string  `json:"ref"`
	Text    string  `json:"text"`
	Submit  bool    `json:"submit"`
	Dialog  string  `json:"dialog"`
	Offset  int     `json:"offset"`
	Seconds float64 `json:"seconds"`
	NewTab  bool    `json:"new_tab"`
	Tab     int     `json:"tab"`
}

// step is one action's work on the current tab.
type step func(page, args) (tool.Result, error)

func (b *Browser) prepare(ctx context.Context, a args) (tool.Action, error) {
	looks := map[string]step{
		"snapshot": page.snapshot, "text": page.text, "screenshot": page.screenshot, "console": page.console,
		"tabs": page.tabs, "scroll": page.scroll, "wait": page.wait,
	}
	acts := map[string]step{
		"click": page.click, "type": page.typeText, "select": page.choose, "press": page.press,
		"back": page.back, "close": page.closeTab,
	}
	switch {
	case a.Action == "open":
		return b.prepareOpen(ctx, a)
	case acts[a.Action] != nil:
		return b.prepareAct(a, acts[a.Action])
	case looks[a.Action] != nil:
		// Saying yes to a dialog is acting on the page.
		a.Dialog = ""
		run := func(ctx context.Context) (tool.Result, error) { return b.run(ctx, a, looks[a.Action]) }
		return tool.Action{Title: a.title(), Run: run}, nil
	}
	return tool.Action{}, fmt.Errorf("there is no action %q; use one of those in the tool's schema, such as open, snapshot or click", a.Action)
}

func (b *Browser) prepareOpen(ctx context.Context, a args) (tool.Action, error) {
	target, err := web.ParseTarget(b.options.Root, a.URL)
	if err != nil {
		return tool.Action{}, err
	}
	needs, admit := target.Visit(ctx, b.options.Guard, b.options.Approve)
	run := func(ctx context.Context) (tool.Result, error) {
		if err := admit(ctx); err != nil {
			return tool.Result{}, err
		}
		return b.run(ctx, a, func(p page, _ args) (tool.Result, error) { return p.open(target) })
	}
	check := func(context.Context) error {
		_, err := Find(b.options.Env, b.options.Path)
		return err
	}
	if target.Need.Access == tool.Read {
		// A file's scripts can make requests to anywhere.
		needs = append(needs, tool.Need{Access: tool.Web, Target: "file"})
	}
	return tool.Action{Title: "open " + target.URL.Redacted(), Needs: needs, Check: check, Run: run}, nil
}

func (b *Browser) prepareAct(a args, do step) (tool.Action, error) {
	switch {
	case a.Ref == "" && (a.Action == "type" || a.Action == "select" || a.Action == "click" && strings.TrimSpace(a.Text) == ""):
		return tool.Action{}, fmt.Errorf("%s needs a ref from the snapshot, such as e12", a.Action)
	case a.Action == "press":
		if _, err := parseChord(a.Text); err != nil {
			return tool.Action{}, err
		}
	}
	s := b.session.Load()
	if s == nil {
		return tool.Action{}, errNoPage
	}
	site := s.site(s.currentTab())
	checked := func(p page, a args) (tool.Result, error) {
		if p.session.site(p.tab) != site {
			return tool.Result{}, errors.New("the tab has gone to another site since this call was made, so nothing was done; take a snapshot")
		}
		return do(p, a)
	}
	action := tool.Action{Title: a.title(), Run: func(ctx context.Context) (tool.Result, error) { return b.run(ctx, a, checked) }}
	if site.Target != "" {
		action.Title, action.Needs = action.Title+" on "+site.Target, []tool.Need{site}
		action.Needs[0].InSandbox = s.showsSandbox(s.currentTab())
	}
	intent := action.Title
	action.Check = func(ctx context.Context) (err error) {
		intent, err = b.foresee(ctx, a)
		return err
	}
	action.Preview = func() string { return intent }
	return action, nil
}

func (a args) title() string { return web.Brief(a.Action+" "+a.Ref+" "+a.Text, 100) }

package browser

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
)

// sight is what an action would meet. All of it is the page's own word, and so is quoted.
type sight struct{ Address, Role, Name string }

// foresee says for the person what an action will do. It fails as the action would, for an element that is not there.
func (b *Browser) foresee(ctx context.Context, a args) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p, err := b.current(ctx)
	if err != nil {
		return "", err
	}
	if a.Action == "back" || a.Action == "close" {
		// These must work on a page that no longer answers.
		return a.intent(sight{}), nil
	}
	seen, err := p.sightOf(a)
	if err != nil {
		return "", b.explain(p, err)
	}
	return a.intent(seen), nil
}

func (p page) sightOf(a args) (seen sight, err error) {
	target := element{frame: p.main()}
	if a.Ref != "" || a.Action == "click" {
		if target, err = p.clickTarget(a); err != nil {
			return seen, err
		}
	}
	err = p.call(target.frame, &seen, "foresee", target.ref, a.Action)
	return seen, err
}

func (a args) intent(seen sight) string {
	target := "the page"
	if seen.Role != "" {
		target = fmt.Sprintf("the %s %q", web.Brief(seen.Role, 20), web.Brief(seen.Name, 100))
	}
	var text string
	switch a.Action {
	case "type":
		text = fmt.Sprintf("Type %q into %s", a.Text, target)
		if a.Submit {
			text += ", and press Enter"
		}
	case "select":
		text = fmt.Sprintf("Choose %q in %s", a.Text, target)
	case "press":
		text = fmt.Sprintf("Press %s in %s", a.Text, target)
	case "click":
		text = "Click " + target
	case "back":
		text = "Go back to the page before"
	case "close":
		text = "Close the tab"
	}
	if a.Dialog != "" {
		text += fmt.Sprintf(", and answer %q if the page asks", a.Dialog)
	}
	if seen.Address != "" {
		text += "\non " + web.Brief(seen.Address, 200)
	}
	return text
}

package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Gate applies a Policy to one chat, and asks the person where the policy says to.
type Gate struct {
	Asker ask.Asker
	// Remember saves the rules of an "always" answer.
	Remember func(ctx context.Context, rules []string) error
	// Warn tells the person of a refusal that nobody was there to decide on.
	Warn func(text string)

	mu      sync.Mutex
	policy  Policy
	forChat []Rule
	// searching is the policy for the calls that were judged last. It is made when one of them first needs it.
	searching *Policy
	// changed is closed at the next change of the policy. It is nil while no question waits for one.
	changed chan struct{}
}

// Change alters the policy, also while a task runs.
func (g *Gate) Change(change func(*Policy)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.policy)
	g.noteChange()
}

// noteChange needs the lock.
func (g *Gate) noteChange() {
	g.searching = nil
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

func (g *Gate) nextChange() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.changed == nil {
		g.changed = make(chan struct{})
	}
	return g.changed
}

// Policy returns the policy in force, with the answers given in this chat.
func (g *Gate) Policy() Policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.inForce()
}

// inForce needs the lock.
func (g *Gate) inForce() Policy {
	policy := g.policy
	policy.Allow = slices.Concat(policy.Allow, g.forChat)
	return policy
}

// Readable is Policy.Readable for a call that has just been judged, and asks about many files.
func (g *Gate) Readable(abs string) bool {
	g.mu.Lock()
	if g.searching == nil {
		g.searching = new(g.inForce().ForManyFiles())
	}
	policy := g.searching
	g.mu.Unlock()
	return policy.Readable(abs)
}

// forNewCall returns the policy, and forgets where links led, since an earlier call may have changed them.
func (g *Gate) forNewCall() Policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.searching = nil
	return g.inForce()
}

// ForChat lists the rules of the answers that hold for this chat.
func (g *Gate) ForChat() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return texts(g.forChat)
}

// Forget takes one of those back.
func (g *Gate) Forget(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forChat = slices.DeleteFunc(slices.Clone(g.forChat), func(rule Rule) bool { return rule.String() == text })
	g.noteChange()
}

// NewChat forgets the answers that held for one chat.
func (g *Gate) NewChat() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forChat = nil
	g.noteChange()
}

// Harmless reports whether the action is allowed unasked and changes nothing.
func (g *Gate) Harmless(name string, action tool.Action) bool {
	decision := g.forNewCall().Decide(name, action.Needs)
	harmless := decision.Verdict == Allowed && !decision.Changes
	if harmless {
		decision.tell(action)
	}
	return harmless
}

// tell passes on what this very decision opens. Another, a moment later, might find that a link leads elsewhere.
func (d Decision) tell(action tool.Action) {
	if action.Approved != nil {
		action.Approved(d.Opens)
	}
}

// RefusalError is the gate's no.
type RefusalError struct {
	// Why is for anyone, and advice for the model.
	Why, advice string
	// Instead is what the person has said to do instead, if anything.
	Instead string
}

func (e *RefusalError) Error() string { return e.Why + ". " + e.advice }

func refusal(why, advice string) *RefusalError {
	return &RefusalError{Why: "permission denied: " + why, advice: advice}
}

const (
	refusedByPerson  = "the person refused this call"
	finalAdvice      = "It was not run; do not try to get around that"
	unattendedAdvice = "It was not run. Do what you can without it, and say what is left"
	noSandboxNote    = " There is no sandbox here, and without one auto mode asks too. " +
		"`agent-code doctor` says how to get one, and `agent-code config set sandbox.kind none` goes without."
)

// Permit returns nil, or the refusal in words for the model.
func (g *Gate) Permit(ctx context.Context, name string, action tool.Action) error {
	return g.PermitIn(ctx, func(mode Mode) Mode { return mode }, name, action)
}

// PermitIn is Permit in the mode that adjust makes of the chat's.
func (g *Gate) PermitIn(ctx context.Context, adjust func(Mode) Mode, name string, action tool.Action) error {
	decide := func() (Policy, Decision) {
		policy := g.forNewCall()
		policy.Mode = adjust(policy.Mode)
		return policy, policy.Decide(name, action.Needs)
	}
	stillOpen := func() bool {
		_, decision := decide()
		return decision.Verdict == MustAsk
	}
	for {
		changed := g.nextChange()
		policy, decision := decide()
		switch decision.Verdict {
		case Allowed:
			decision.tell(action)
			return nil
		case Denied:
			return refusal("this call "+decision.Reason, finalAdvice)
		}

		if action.Check != nil {
			if err := action.Check(ctx); err != nil {
				return err
			}
		}
		question, remedy := policy.question(name, action, decision)
		question.Call = tool.CallOf(ctx)
		answer, err := g.askWhile(ctx, question, changed, stillOpen)
		if errors.Is(err, errDecided) {
			continue
		}
		if _, unattended := errors.AsType[*ask.NoOneError](err); unattended {
			g.Warn(fmt.Sprintf("Refused a call of %s: it %s, and there is no one to ask.%s", name, decision.Reason, remedy))
			why := "this call " + decision.Reason + ", which needs approval, and there is no one to ask"
			return refusal(why, unattendedAdvice)
		}
		if instead, has := errors.AsType[*ask.InsteadError](err); has {
			refused := refusal(refusedByPerson, "It was not run. They say: "+instead.Reason)
			refused.Instead = instead.Reason
			return refused
		}
		if err != nil {
			return err
		}
		if err := g.obey(ctx, answer, decision.Rules); err != nil {
			return err
		}
		decision.tell(action)
		return nil
	}
}

// errDecided withdraws a question that a new mode or rule has answered.
var errDecided = errors.New("the policy has decided")

// askWhile asks, and gives up with errDecided if a change of the policy leaves nothing to ask.
func (g *Gate) askWhile(ctx context.Context, q ask.Question, changed <-chan struct{}, stillOpen func() bool) (ask.Answer, error) {
	ctx, withdraw := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer withdraw(nil)
	watching.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			changed = g.nextChange()
			if !stillOpen() {
				withdraw(errDecided)
			}
		}
	})
	answer, err := g.Asker.Ask(ctx, q)
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errDecided) {
		return ask.No, errDecided
	}
	return answer, err
}

// question returns what to ask about a call, and what to suggest if there is no one to ask.
func (p Policy) question(name string, action tool.Action, decision Decision) (question ask.Question, remedy string) {
	needs := func(access tool.Access) bool {
		return slices.ContainsFunc(action.Needs, func(need tool.Need) bool { return need.Access == access })
	}
	question = questionFor(name, action, decision)
	note := ""
	switch allowing := p.modeThatAllows(name, action.Needs); {
	case needs(tool.Unchecked):
		question.Choices, question.Rules, question.Flag = question.Choices[:2], nil, ""
		return question, ""
	case needs(tool.Confirm):
		question.Choices, question.Rules = question.Choices[:2], nil
		question.Flag = "--permission-mode " + string(Bypass)
	case allowing == Auto && p.asksInAuto(name, action.Needs) && p.LacksSandbox != nil && p.LacksSandbox():
		note = noSandboxNote
	default:
		question.Flag += " or --permission-mode " + string(allowing)
	}
	if p.Mode == Auto {
		question.Text += note
	}
	if needs(tool.Shell) || needs(tool.Code) {
		question.Text += p.whyNotUnasked()
	}
	return question, " To allow it, add " + question.Flag + "." + note
}

func (g *Gate) obey(ctx context.Context, answer ask.Answer, rules []Rule) error {
	switch answer {
	case ask.Yes:
	case ask.Chat:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.forChat = append(g.forChat, rules...)
		g.noteChange()
	case ask.Always:
		g.Change(func(p *Policy) { p.Allow = slices.Concat(p.Allow, rules) })
		if err := g.Remember(ctx, texts(rules)); err != nil {
			g.Warn(fmt.Sprintf("The answer could not be saved for next time: %v", err))
		}
	default:
		return refusal(refusedByPerson, finalAdvice)
	}
	return nil
}

func questionFor(name string, action tool.Action, decision Decision) ask.Question {
	question := ask.Question{
		Kind:    protocol.Permission,
		Text:    fmt.Sprintf("Allow this call of %s? It %s.", name, decision.Reason),
		Detail:  action.Title,
		Choices: []ask.Answer{ask.Yes, ask.No, ask.Chat, ask.Always},
	}
	// A title may be shortened. What is approved must be seen whole.
	for _, need := range action.Needs {
		question.Needs = append(question.Needs, protocol.Need{Access: string(need.Access), Target: need.Target})
		if need.Access == tool.Shell {
			question.Detail = need.Target
		}
	}
	if action.Preview != nil {
		question.Detail = action.Preview()
	}
	var flags []string
	for _, rule := range decision.Rules {
		question.Rules = append(question.Rules, rule.byName().String())
		flags = append(flags, "--allow '"+strings.ReplaceAll(rule.byName().String(), "'", `'\''`)+"'")
	}
	question.Flag = strings.Join(flags, " ")
	return question
}

// whyNotUnasked explains a question about a command in a mode that is meant to have none.
func (p Policy) whyNotUnasked() string {
	if why := p.unenforced(); why != "" {
		return " It does not run unasked, because " + why + "."
	}
	if p.Mode == Confined && p.LacksSandbox != nil && p.LacksSandbox() {
		return " It does not run unasked, because there is no sandbox here; `agent-code doctor` says how to get one."
	}
	return ""
}

func (p Policy) asksInAuto(name string, needs []tool.Need) bool {
	p.Mode = Auto
	return p.Decide(name, needs).Verdict == MustAsk
}

// modeThatAllows returns the most careful mode that would allow the call, if no sandbox were lacking.
func (p Policy) modeThatAllows(name string, needs []tool.Need) Mode {
	p.LacksSandbox = nil
	for _, p.Mode = range []Mode{AcceptEdits, Confined, Auto} {
		if p.Decide(name, needs).Verdict == Allowed {
			return p.Mode
		}
	}
	return Bypass
}

func texts(rules []Rule) []string {
	all := make([]string, len(rules))
	for i, rule := range rules {
		all[i] = rule.String()
	}
	return all
}

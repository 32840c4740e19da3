package confinement

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/toolchain"
)

// mostEvents bounds what a program that tries many hosts adds to one result, and how often it can ask.
const mostEvents = 10

// consent is the Guard's Consent.
func (p *Process) consent(_ context.Context, to egress.Destination) error {
	if egress.IsLoopback(to.Host) {
		to.Host = "localhost"
	}
	need := tool.Need{Access: tool.Connect, Target: to.String()}
	if to.Private {
		need.Access = tool.PrivateHost
	}
	policy := p.chat.options.Gate.Policy()
	if _, forbidden := policy.Forbids(to.Host, to.String()); !forbidden {
		if unasked, err := p.unasked(to); unasked || err != nil {
			return err
		}
		if _, approved := p.chat.approved.Load(need); approved {
			return nil
		}
	}
	switch decision := policy.Decide(p.tool, []tool.Need{need}); decision.Verdict {
	case permission.Allowed:
		return nil
	case permission.Denied:
		return errors.New("that " + decision.Reason)
	}
	return aboutConnection(p.ask(need))
}

// aboutConnection rewords the gate's no, which is about a call that was not run.
func aboutConnection(err error) error {
	refusal, byGate := errors.AsType[*permission.RefusalError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("the task was stopped before the person had answered")
	case !byGate:
		return err
	}
	reason := strings.NewReplacer("permission denied: ", "", "this call", "that").Replace(refusal.Why)
	if refusal.Instead != "" {
		reason += ", and says: " + refusal.Instead
	}
	return errors.New(reason)
}

// unasked reports whether a destination needs no rule, and refuses one that a skill has not declared.
func (p *Process) unasked(to egress.Destination) (bool, error) {
	if d := p.declared; d != nil && d.Network != nil {
		names := []string{to.Host}
		if to.Host == "localhost" {
			names = append(names, "127.0.0.1", "::1")
		}
		named := slices.ContainsFunc(names, func(name string) bool { return d.NamesHost(name, to.Port) })
		switch {
		case named:
			return !to.Private, nil
		case slices.Contains(p.ownHosts, to.String()):
			return false, nil
		case !d.AsksForHosts():
			return false, errors.New("the skill's permissions do not name it")
		}
	}
	return !to.Private && toolchain.ServesPackages(to) || slices.Contains(p.chat.mirrors(), to.String()), nil
}

// ask puts one question at a time to the person. It goes on if the program gives up.
func (p *Process) ask(need tool.Need) error {
	ctx, done := p.openQuestion()
	if ctx == nil {
		return errors.New("that needs approval, and no task was running to ask for it")
	}
	defer done()
	select {
	case p.chat.asking <- struct{}{}:
		defer func() { <-p.chat.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, approved := p.chat.approved.Load(need); approved {
		return nil
	}
	if err := p.earlierRefusal(need); err != nil {
		return err
	}
	// The answer to another question may have added a rule, which is not to outlast its removal.
	gate := p.chat.options.Gate
	allowed := func() bool { return gate.Policy().Decide(p.tool, []tool.Need{need}).Verdict == permission.Allowed }
	if allowed() {
		return nil
	}
	detail := fmt.Sprintf("%s\nwants to connect to %s. A yes holds for the rest of this chat.", p.title, need.Target)
	err := gate.Permit(ctx, p.tool, tool.Action{Title: need.Target, Preview: func() string { return detail }, Needs: []tool.Need{need}})
	if err == nil && !allowed() {
		p.chat.approved.Store(need, nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.refused[need] = err
		return err
	}
	p.ifFailed = appendNew(p.ifFailed, need.Target+" is allowed now; if it gave up waiting for that answer, run it again")
	return nil
}

func (p *Process) earlierRefusal(need tool.Need) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refused[need] == nil && len(p.refused) >= mostEvents {
		return errors.New("too many of its connections were refused already")
	}
	return p.refused[need]
}

// openQuestion returns the context to ask in, or nil. Else the caller calls done once it has the answer.
func (p *Process) openQuestion() (ctx context.Context, done func()) {
	p.chat.mu.Lock()
	ctx = p.chat.task
	p.chat.mu.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.waiting != nil:
		ctx = p.waiting
	case ctx == nil:
		return nil, nil
	case p.call != nil:
		ctx = tool.WithCall(ctx, *p.call)
	}
	if p.questions == 0 {
		p.askedAt, p.answered = time.Now(), make(chan struct{})
	}
	p.questions++
	return ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.questions--
		if p.questions == 0 {
			p.waited += time.Since(p.askedAt)
			close(p.answered)
		}
	}
}

// failed is the Guard's Failed.
func (p *Process) failed(hostport string, err error) {
	if egress.IsRefusal(err) {
		p.note(fmt.Sprintf("the sandbox refused a connection to %.100s: %.2000s", hostport, err.Error()))
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !errors.Is(err, context.Canceled) {
		p.ifFailed = appendNew(p.ifFailed, fmt.Sprintf("%.100s could not be reached: %.200s", hostport, err.Error()))
	}
}

// note keeps an event for the next result.
func (p *Process) note(event string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = appendNew(p.events, event)
}

func appendNew(events []string, event string) []string {
	const more = "and so on for more connections"
	switch {
	case slices.Contains(events, event) || len(events) > mostEvents:
		return events
	case len(events) == mostEvents:
		return append(events, more)
	}
	return append(events, event)
}

var addressPattern = regexp.MustCompile(`https?://[^\s"\\]+`)

// hostsIn returns the HOST:PORT of each address in a skill's settings.
func hostsIn(settings []byte) (hosts []string) {
	for _, found := range addressPattern.FindAll(settings, -1) {
		address, err := url.Parse(string(found))
		if err != nil {
			continue
		}
		if to, err := egress.DestinationOf(address); err == nil {
			hosts = append(hosts, to.String())
		}
	}
	return hosts
}

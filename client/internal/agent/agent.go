// Package agent is the loop: history, model, permission, tools, and round again.
//
// It knows no concrete provider, tool or front end, and keeps no history of its own. Each
// step goes to the Journal before it is emitted or acted on, so a task that was stopped or
// killed resumes by simply running again.
package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// maxTruncations is how often in a row the model is let go on after its output limit.
const maxTruncations = 2

// Journal is the chat.
type Journal interface {
	History() []chat.Event
	// Append returns once the event is durable, even when ctx has ended.
	Append(ctx context.Context, e chat.Event) (chat.Event, error)
}

// Toolbox holds the enabled tools.
type Toolbox interface {
	// Always returns the tools that every request offers.
	Always() []tool.Tool
	Find(ctx context.Context, name string) (tool.Tool, bool)
}

// Gate judges every call.
type Gate interface {
	// Harmless reports whether the action is allowed unasked and changes nothing.
	Harmless(name string, action tool.Action) bool
	// Permit may ask the person. Its error is the refusal that the model sees.
	Permit(ctx context.Context, name string, action tool.Action) error
}

// Agent runs tasks in one chat, one at a time.
type Agent struct {
	Provider model.Provider
	Model    string
	// Window is the model's context, in tokens.
	Window   int
	System   string
	CacheKey string
	Tools    Toolbox
	Gate     Gate
	Journal  Journal
	Budget   *Budget
	// Emit must not block, and is called from several goroutines.
	Emit func(Event)
	// Watch runs each action that may change the workspace and does not record that itself.
	Watch func(ctx context.Context, action tool.Action) (tool.Result, error)
	// Guide, if set, may add to the result of a call that has run, before it is recorded after history.
	Guide func(ctx context.Context, history []chat.Event, needs []tool.Need, result *chat.Event)
	// Refresh and Steer, if set, come before each request to the model, while no call of that agent
	// runs. Refresh may change the model, and is a subagent's too. Steer is not: it may change the
	// system prompt and the tools, and record the person's messages.
	Refresh, Steer func(ctx context.Context, a *Agent) error
}

// Run goes on from the journal's last event until the model has answered, and returns the answer.
func (a *Agent) Run(ctx context.Context) (_ string, err error) {
	defer Recover(&err)
	var repeats repeatWatch
	answer, truncations := "", 0
	for {
		if err := a.takeChanges(ctx); err != nil {
			return "", err
		}
		response, err := a.ask(ctx)
		if err != nil {
			return "", err
		}
		if calls := response.Message.Calls; len(calls) > 0 {
			answer, truncations = "", 0
			if err := a.runCalls(ctx, calls, &repeats); err != nil {
				return "", err
			}
			continue
		}
		if answer += response.Message.Text; !response.Truncated {
			if strings.TrimSpace(answer) == "" {
				a.notify("The model ended its turn without an answer. /continue asks it again.")
			}
			return answer, nil
		}
		if truncations++; truncations > maxTruncations {
			return answer, errors.New("the model keeps running into its output limit\nRaise max_output_tokens, or ask for the work in smaller parts.")
		}
		a.notify("The answer reached the model's output limit; asking it to go on.")
	}
}

func (a *Agent) takeChanges(ctx context.Context) error {
	// A message must not join a task that will send no more requests.
	if err := errors.Join(ctx.Err(), a.Budget.check()); err != nil {
		return err
	}
	if a.Refresh != nil {
		if err := a.Refresh(ctx, a); err != nil {
			return err
		}
	}
	if a.Steer != nil {
		return a.Steer(ctx, a)
	}
	return nil
}

// ask gets and records the next assistant message, compacting the history when it must.
func (a *Agent) ask(ctx context.Context) (model.Response, error) {
	request := a.request(ctx)
	if a.contextUsed(request) > a.Window*compactAtPercent/100 {
		if err := a.compact(ctx, a.Window*keepPercent/100, ""); err != nil && !errors.Is(err, ErrNothingToCompact) {
			return model.Response{}, err
		}
		request = a.request(ctx)
	}
	response, err := a.complete(ctx, request)
	if errors.Is(err, model.ErrContextOverflow) {
		if failed := a.compact(ctx, 0, ""); failed == nil {
			response, err = a.complete(ctx, a.request(ctx))
		} else if !errors.Is(failed, ErrNothingToCompact) {
			err = failed
		}
	}
	if err != nil {
		return model.Response{}, err
	}
	e := chat.Said(response.Message)
	e.Model, e.Usage = a.Model, response.Usage
	return response, a.Record(ctx, e)
}

func (a *Agent) complete(ctx context.Context, request model.Request) (model.Response, error) {
	if err := errors.Join(ctx.Err(), a.Budget.check()); err != nil {
		return model.Response{}, err
	}
	var shown strings.Builder
	response, err := a.metered(ctx, request, protocol.ForAnswer, func(delta model.Delta) {
		if delta.Retry != nil {
			shown.Reset()
		}
		shown.WriteString(delta.Text)
		a.Emit(deltaEvent(delta))
	})
	if err != nil && ctx.Err() != nil {
		return model.Response{}, errors.Join(err, a.keepStopped(ctx, request, shown.String()))
	}
	if err != nil {
		return model.Response{}, err
	}
	response.Message.Role = model.Assistant
	a.Budget.spend(1, response.Usage)
	return response, nil
}

// keepStopped records as much of an answer as the person saw, since their next message may be about it.
func (a *Agent) keepStopped(ctx context.Context, request model.Request, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	e := chat.Said(model.Message{Role: model.Assistant, Text: strings.ToValidUTF8(text, "")})
	e.Model, e.Stopped = a.Model, true
	// The endpoint counts only at an answer's end.
	e.Usage = model.Usage{Input: a.contextUsed(request), Output: tokens(*e.Message)}
	a.Budget.spend(0, e.Usage)
	return a.Record(ctx, e)
}

// metered estimates the usage where the endpoint counts nothing, because limits must hold there too.
func (a *Agent) metered(
	ctx context.Context, request model.Request, awaited protocol.Awaited, stream func(model.Delta),
) (model.Response, error) {
	wait := waiter{emit: a.Emit, awaited: awaited}
	wait.begin(nil)
	defer wait.end()
	response, err := a.Provider.Complete(ctx, request, func(delta model.Delta) {
		wait.note(delta)
		if !delta.Calling {
			stream(delta)
		}
	})
	if err == nil && response.Usage.Total() == 0 {
		response.Usage = model.Usage{Input: requestTokens(request), Output: tokens(response.Message)}
	}
	return response, err
}

func (a *Agent) request(ctx context.Context) model.Request {
	history := a.Journal.History()
	request := model.Request{Model: a.Model, System: a.System, Messages: Messages(history), CacheKey: a.CacheKey}
	// Loaded tools follow in the order of loading, so the list only ever grows at its end.
	offered := map[string]bool{}
	offer := func(t tool.Tool) {
		if !offered[t.Name] {
			offered[t.Name] = true
			request.Tools = append(request.Tools, model.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
		}
	}
	for _, t := range a.Tools.Always() {
		offer(t)
	}
	for _, e := range history {
		for _, name := range e.Load {
			if !offered[name] {
				if t, found := a.Tools.Find(ctx, name); found {
					offer(t)
				}
			}
		}
	}
	return request
}

// Record stores an event and then emits it.
func (a *Agent) Record(ctx context.Context, e chat.Event) error {
	stored, err := a.Journal.Append(ctx, e)
	if err == nil {
		a.Emit(Event{Type: Stored, Stored: &stored})
	}
	return err
}

func (a *Agent) notify(format string, args ...any) {
	a.Emit(Event{Type: Notice, Text: fmt.Sprintf(format, args...)})
}

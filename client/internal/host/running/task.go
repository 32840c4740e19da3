package running

import (
	"context"
	"errors"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/spending"
	"github.com/agent-code/agent-code/client/internal/agent/tool/addon"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Input is a message from the person.
type Input struct {
	Text   string
	Images []model.Image
	// Instead is an earlier message of the person's. This one then starts a branch in its place.
	Instead chat.ID
	// Context is added for the model, and Load puts tools on offer.
	Context string
	Load    []string
	// Written is the text of a file that the message stands for, such as a command's. What it names with an @ is attached too.
	Written string
	// Lasting, if it has a name, makes Context outlast a compaction.
	Lasting chat.Lasting
}

// Send runs a task for a new message.
func (c *Chat) Send(ctx context.Context, input Input) Result {
	if input.Instead != "" {
		branch, err := c.branch.Before(input.Instead)
		if err != nil {
			return Result{Err: err}
		}
		c.SwitchBranch(branch)
	}
	var refused *protocol.Request
	result := c.asAgentTask(ctx, func(a *agent.Agent) (string, error) {
		e, err := c.messageOf(ctx, a, input)
		if err != nil {
			refused = &protocol.Request{Kind: protocol.Message, Text: input.Text, Images: input.Images}
			return "", err
		}
		if err := a.Record(ctx, e); err != nil {
			return "", err
		}
		return c.run(ctx, a)
	})
	result.Draft = refused
	return result
}

// run works on the person's last message. It tells the add-ons of the task's start and end, however it ends.
func (c *Chat) run(ctx context.Context, a *agent.Agent) (string, error) {
	messages := c.Messages()
	request := messages[len(messages)-1]
	c.recording = c.Checkpoints.NewTask(checkpoint.About{Chat: c.branch.ID(), Message: string(request.ID), Title: Headline(request.Message.Text)})
	addons := c.Tools.Addons()
	addons.Tell(ctx, addon.TaskStarted, request.Message.Text)
	defer addons.TellLast(ctx, addon.TaskFinished, request.Message.Text)
	return c.runUntilAccepted(ctx, a)
}

// Messages lists the person's messages that have started a task.
func (c *Chat) Messages() []chat.Event {
	var messages []chat.Event
	for _, e := range c.branch.History() {
		if e.Kind == chat.User && (!e.Steers || messages == nil) {
			messages = append(messages, e)
		}
	}
	return messages
}

// Headline is the start of a text, on one line.
func Headline(text string) string { return chat.OneLine(text, 60) }

// Continue resumes a task that was stopped, from its last tool result.
func (c *Chat) Continue(ctx context.Context) Result {
	if len(c.Messages()) == 0 {
		return Result{Err: protocol.Errorf(protocol.CodeEmptyChat, "there is nothing to continue in this chat")}
	}
	return c.asAgentTask(ctx, func(a *agent.Agent) (string, error) { return c.run(ctx, a) })
}

// asAgentTask is withAgent for work that ends in an answer of the model's.
func (c *Chat) asAgentTask(ctx context.Context, do func(*agent.Agent) (string, error)) Result {
	result := c.withAgent(ctx, do)
	result.Plan = result.Err == nil && result.Text != "" && c.planning()
	return result
}

// Compact replaces the history, for the model, with a summary.
func (c *Chat) Compact(ctx context.Context, focus string) Result {
	if len(c.branch.History()) == 0 {
		return Result{Err: agent.ErrNothingToCompact}
	}
	return c.withAgent(ctx, func(a *agent.Agent) (string, error) {
		if err := a.Compact(ctx, focus); err != nil {
			return "", err
		}
		return "The conversation is compacted. The chat keeps every message.", nil
	})
}

// withAgent runs do with an agent, and ends with a summary of what really changed, also after a stop.
func (c *Chat) withAgent(ctx context.Context, do func(*agent.Agent) (string, error)) (result Result) {
	if err := c.confirmFolder(ctx); err != nil {
		return Result{Err: err}
	}
	a, err := c.newAgent(ctx)
	if err != nil {
		return Result{Err: err}
	}
	c.agent = a
	before := len(c.branch.History())
	endTask := c.Tools.Confinement().BeginTask(ctx)
	result.Text, result.Err = do(a)
	endTask()
	c.agent = nil
	if result.Err != nil && ctx.Err() == nil {
		// The person may now replace the key in the secret store.
		c.model.disconnect()
	}

	ctx = context.WithoutCancel(ctx)
	result.Turns, result.Usage = a.Budget.Spent()
	summary := chat.Of(chat.Task)
	summary.Checkpoint = c.endRecording(ctx, &result)
	summary.Changes, summary.Usage = result.Changes, result.Usage.Sub(Usage(c.branch.History()[before:]))
	if len(summary.Changes) > 0 || summary.Usage.Total() > 0 {
		result.Err = errors.Join(result.Err, a.Record(ctx, summary))
	}
	return result
}

// Usage sums what the events cost.
func Usage(events []chat.Event) (total model.Usage) {
	for _, e := range events {
		total = total.Add(e.Usage)
	}
	return total
}

func (c *Chat) newAgent(ctx context.Context) (*agent.Agent, error) {
	a := &agent.Agent{
		CacheKey: c.branch.ID(), Gate: c.Gate, Journal: journal{c}, Watch: c.watch, Guide: c.guide, Emit: c.relay,
		Budget: &agent.Budget{MaxTurns: c.MaxTurns, MaxTokens: c.MaxTokens, MaxCost: c.MaxCost},
		Ledger: spending.Open(c.Settings.Paths.Data), Refresh: c.model.giveTo, Steer: c.steer,
	}
	if err := c.model.giveTo(ctx, a); err != nil {
		return nil, err
	}
	if c.SSH != "" {
		if err := c.Link(ctx, c.SSH); err != nil {
			return nil, err
		}
	}
	return a, c.equip(ctx, a)
}

// equip gives an agent the tools of the present mode, and the system prompt.
func (c *Chat) equip(ctx context.Context, a *agent.Agent) error {
	bypass := c.bypassed()
	tools, err := c.Tools.Toolbox(ctx)
	if err != nil {
		return err
	}
	if c.system == "" {
		c.writeSystemPrompt(ctx, tools)
	}
	c.toolsBypass = bypass
	a.Tools, a.System = tools, c.system
	if ctx.Err() != nil {
		// A question about an import may have been cut short.
		c.system = ""
	}
	return nil
}

func (c *Chat) bypassed() bool { return c.Gate.Policy().Mode == permission.Bypass }

func (c *Chat) delegate(ctx context.Context, prompt, instructions string, tools agent.Toolbox) (string, error) {
	prompt += c.modeForSubagent()
	if today() != c.systemDate {
		prompt += "\n\n" + dateNote()
	}
	return c.agent.Delegate(ctx, prompt, instructions, tools)
}

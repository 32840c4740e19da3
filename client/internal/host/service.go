package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/command"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Service is the host as one caller may use it.
func (h *Host) Service(caller protocol.Caller) protocol.Service { return service{h, caller} }

// service checks each call's form and the caller's rights, and passes it on.
type service struct {
	host   *Host
	caller protocol.Caller
}

func forbidden(what string) error {
	return protocol.Errorf(protocol.CodeForbidden, "permission denied: this caller may not %s", what)
}

func invalid(format string, args ...any) error {
	return protocol.Errorf(protocol.CodeInvalid, format, args...)
}

// checkMode returns the mode in its usual spelling. An empty one passes.
func (s service) checkMode(mode protocol.Mode) (protocol.Mode, error) {
	if mode == "" {
		return "", nil
	}
	parsed, err := permission.ParseMode(string(mode))
	if err != nil {
		return "", invalid("%w", err)
	}
	return protocol.Mode(parsed), command.CheckMode(s.caller.Rights, protocol.Mode(parsed))
}

func (s service) Open(ctx context.Context, opening protocol.Opening) (_ protocol.Status, err error) {
	rights, o := s.caller.Rights, opening.Options
	bringsPower := len(o.Env)+len(o.Allow)+len(o.Folders)+len(o.Servers) > 0 || o.TrustProject || o.SSH != ""
	switch {
	case !rights.Send:
		return protocol.Status{}, forbidden("open a chat")
	case !rights.Local && bringsPower:
		return protocol.Status{}, forbidden("supply an environment, allow rules, MCP servers, trust or an SSH link")
	case !rights.Local && o.CAFile != "":
		return protocol.Status{}, forbidden("name a certificate authority")
	case o.MaxTurns < 0 || o.MaxTokens < 0 || o.MaxCost < 0:
		return protocol.Status{}, invalid("a limit cannot be negative")
	case opening.IfNew && !chat.IsID(opening.Chat):
		return protocol.Status{}, invalid("%q is not the whole id of a chat", opening.Chat)
	case opening.Continue && opening.Chat != "":
		return protocol.Status{}, invalid("name a chat or ask for the latest, not both")
	}
	if opening.Mode, err = s.checkMode(o.Mode); err != nil {
		return protocol.Status{}, err
	}
	if opening.DefaultMode, err = s.checkMode(o.DefaultMode); err != nil {
		return protocol.Status{}, err
	}
	if opening.DefaultMode == protocol.ModePlan {
		return protocol.Status{}, invalid("plan cannot be the default mode, since leaving it returns to that")
	}
	// Opening a chat afresh would shed the limits that the person gave it.
	opening.Join = opening.Join || !rights.Local

	c, err := s.host.open(ctx, opening)
	if err != nil {
		return protocol.Status{}, s.host.explainIfClosing(err)
	}
	isNew := opening.Chat == "" && !opening.Continue
	if isNew && c.checkMode(s.caller) != nil {
		err = c.configure(protocol.Change{Mode: rights.LoosestMode})
	}
	return c.status(), err
}

func (s service) List(ctx context.Context, chat string) ([]protocol.Summary, error) {
	if chat == "" {
		all, err := s.host.tasks(ctx)
		return all, s.host.explainIfClosing(err)
	}
	one, err := s.host.task(ctx, chat)
	if err != nil {
		return nil, s.host.explainIfClosing(err)
	}
	return []protocol.Summary{one}, nil
}

func (s service) Close(ctx context.Context, chat string) error {
	if !s.caller.Rights.Send {
		return forbidden("close a chat")
	}
	c, err := s.host.find(chat)
	if err != nil || !c.closeWhenUnused() {
		return nil //nolint:nilerr // A chat that is not open is closed.
	}
	return c.awaitClosed(ctx)
}

func (s service) Submit(_ context.Context, chat string, request protocol.Request) (id string, err error) {
	if !s.caller.Rights.Send {
		return "", forbidden("send to a chat")
	}
	if request, err = checkRequest(request); err != nil {
		return "", err
	}
	err = s.host.withChat(chat, func(c *openChat) error {
		if err := c.checkMode(s.caller); err != nil {
			return err
		}
		id, err = c.enqueue(request, s.caller)
		return err
	})
	s.host.noteWaiting(chat)
	return id, err
}

// checkRequest returns the request with its images' true types.
func checkRequest(request protocol.Request) (protocol.Request, error) {
	switch request.Kind {
	case protocol.Message:
		if strings.TrimSpace(request.Text) == "" && len(request.Images) == 0 {
			return request, invalid("the message is empty")
		}
	case protocol.SlashCommand, protocol.AddonAction:
		if request.Name == "" {
			return request, invalid("a request of the kind %s needs a name", request.Kind)
		}
	case protocol.Shell, protocol.Continue, protocol.Compact, protocol.Rewind:
	default:
		return request, invalid("there is no kind of request called %q", request.Kind)
	}
	images := request.Images
	request.Images = nil
	for i, image := range images {
		checked, err := model.ImageOf(fmt.Sprint("image ", i+1), image.Data)
		if err != nil {
			return request, invalid("%w", err)
		}
		request.Images = append(request.Images, checked)
	}
	return request, nil
}

func (s service) Configure(_ context.Context, chat string, change protocol.Change) (err error) {
	reachesSettings := change.Reload || change.Restart || len(change.Release) > 0
	switch {
	case !s.caller.Rights.Send:
		return forbidden("change a chat")
	case reachesSettings && !s.caller.Rights.Local:
		return forbidden("have the settings read again")
	case chat == "" && (change.Mode != "" || change.Model != "" || len(change.Release) > 0):
		return invalid("a mode or a model is changed for one chat at a time")
	}
	if change.Mode, err = s.checkMode(change.Mode); err != nil {
		return err
	}
	if chat != "" {
		c, err := s.host.find(chat)
		if err != nil {
			return err
		}
		return c.configure(change)
	}
	for _, c := range s.host.openChats() {
		c.reloadLater(change)
	}
	return nil
}

func (s service) Cancel(_ context.Context, chat, id string) error {
	if !s.caller.Rights.Send {
		return forbidden("stop a chat's work")
	}
	defer s.host.noteWaiting(chat)
	return s.host.withChat(chat, func(c *openChat) error {
		c.cancel(id)
		return nil
	})
}

func (s service) Answer(_ context.Context, chat string, answer protocol.Answer) error {
	switch {
	case !s.caller.Rights.Approve:
		return forbidden("answer questions")
	case answer.Choice == protocol.Always && !s.caller.Rights.Local:
		return forbidden("allow something for good")
	}
	return s.host.withChat(chat, func(c *openChat) error { return c.questions.answer(answer, s.caller) })
}

func (s service) Watch(_ context.Context, chat string, after uint64) (stream protocol.Stream, err error) {
	if chat == "" {
		return s.host.watchList(), nil
	}
	err = s.host.withChat(chat, func(c *openChat) error {
		stream, err = c.watch(after, s.caller.Rights.Secrets)
		return err
	})
	return stream, err
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/host"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/line"
	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/shared/protocol"
)

// printer shows a chat's events in one output format.
type printer interface {
	show(protocol.Event)
}

func (c *cli) printer(format string) printer {
	switch {
	case format == "stream-json":
		return &streamPrinter{cli: c}
	case format == "json" || c.json:
		return &resultPrinter{textPrinter: textPrinter{cli: c}}
	}
	return &textPrinter{cli: c, live: terminal.IsTerminal(c.Out)}
}

// prompt is what a script has sent. It becomes a request when its turn comes, since the commands
// of a chat may change until then.
type prompt struct {
	text   string
	images []protocol.Image
	// literal keeps the text from being a command, and trusted a command from being judged.
	literal, trusted bool
	// resumes stands for a request to continue.
	resumes bool
}

func (p prompt) request(commands []protocol.Command) protocol.Request {
	switch {
	case p.resumes:
		return protocol.Request{Kind: protocol.Continue}
	case p.literal:
		return protocol.Request{Kind: protocol.Message, Text: p.text, Images: p.images}
	}
	request := line.Parser{Commands: commands}.Parse(p.text, p.images)
	request.Relayed = !p.trusted
	return request
}

// runPrint runs print mode, on a host in this process. Its error is that of the one request, or sums up a driven chat.
func (c *cli) runPrint(ctx context.Context, f agentFlags, args []string) (err error) {
	if err := c.begin(); err != nil {
		return err
	}
	first, err := c.firstPrompt(ctx, f, args)
	if err != nil {
		return err
	}
	run := &printRun{cli: c, out: c.printer(f.outputFormat), driven: f.inputFormat == "stream-json"}
	if first.text != "" || len(first.images) > 0 {
		run.waiting = []prompt{first}
	}

	h, err := host.New(ctx, host.Options{
		App:             c.options,
		Warn:            func(code protocol.Code, text string) { c.Warn(remedy.CommandLine.Add(code, text)) },
		AtWorkElsewhere: func(workspace string) string { return c.atWorkIn(ctx, workspace) },
	})
	if err != nil {
		return run.failToOpen(err)
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	run.host = h.Service(protocol.Caller{Name: "print mode", Rights: protocol.AllRights()})
	opening := c.opening(f.chatFlags)
	opening.DefaultMode = protocol.ModeAsk // Scripts count on nothing being changed unless they have allowed it.
	status, err := run.open(ctx, opening)
	if err != nil {
		return run.failToOpen(err)
	}
	if status.Worktree != nil {
		c.Notef("Working in %s. `agent-code task merge %s` brings the work back.", status.Workspace, status.Chat)
	}
	return run.run(ctx, status.Chat)
}

// printRun sends a script's prompts to a chat, each when the one before has ended: that may have
// been a command which leads to another chat.
type printRun struct {
	*cli
	host protocol.Service
	out  printer
	// driven says that standard input has more prompts, and the answers to questions.
	driven bool

	chat     string
	stream   protocol.Stream
	commands []protocol.Command
	waiting  []prompt
	// running says that a request has been submitted, and question is the id of the one that it has open.
	running  bool
	question string
	// unattended says that the script can no longer answer. stopped counts the prompts that were
	// dropped, whose results follow that of the running request.
	unattended bool
	stopped    int

	outcomes tally
	last     error
}

// open refuses a chat that the daemon is running, before that is moved anywhere.
func (r *printRun) open(ctx context.Context, opening protocol.Opening) (protocol.Status, error) {
	if opening.Chat == "" && !opening.Continue {
		return r.host.Open(ctx, opening)
	}
	inPlace := opening
	inPlace.Worktree = false
	status, err := r.host.Open(ctx, inPlace)
	if err == nil {
		err = r.checkNotAtWork(ctx, status.Chat)
	}
	if err != nil || !opening.Worktree {
		return status, err
	}
	return r.host.Open(ctx, protocol.Opening{Chat: status.Chat, Join: true, Worktree: true})
}

// failToOpen gives a script that reads results one for this too, unless the settings are at fault.
func (r *printRun) failToOpen(err error) error {
	if protocol.CodeOf(err) != protocol.CodeSettings {
		r.out.show(protocol.Event{Type: protocol.Finished, Result: &protocol.Result{Error: protocol.ErrorOf(err)}})
	}
	return err
}

func (r *printRun) run(ctx context.Context, chat string) error {
	// The events of a task that is interrupted are still shown.
	lasting := context.WithoutCancel(ctx)
	if err := r.follow(lasting, chat); err != nil {
		return err
	}
	defer func() { r.stream.Close() }()
	if r.driven {
		return r.drive(ctx)
	}
	for r.submitNext(lasting); r.running; {
		events, err := r.stream.Next(lasting)
		if err == nil {
			err = r.take(ctx, events)
		}
		if err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.last
}

// follow starts to show a chat.
func (r *printRun) follow(ctx context.Context, chat string) error {
	stream, err := r.host.Watch(ctx, chat, 0)
	if err != nil {
		return err
	}
	if r.stream != nil {
		r.stream.Close()
		// What the earlier chat has started, such as a server, ends with it.
		if err := r.host.Close(ctx, r.chat); err != nil {
			return err
		}
	}
	r.chat, r.stream = chat, stream
	events, err := stream.Next(ctx)
	if err != nil {
		return err
	}
	return r.take(ctx, events)
}

func (r *printRun) submitNext(ctx context.Context) {
	for !r.running && len(r.waiting) > 0 {
		_, err := r.host.Submit(ctx, r.chat, r.waiting[0].request(r.commands))
		r.waiting, r.running = r.waiting[1:], err == nil
		if err != nil {
			r.report(protocol.Result{Chat: r.chat, Error: protocol.ErrorOf(err)})
		}
	}
}

func (r *printRun) take(ctx context.Context, events []protocol.Event) error {
	for _, e := range events {
		switch e.Type {
		case protocol.Snapshotted:
			r.commands = e.Snapshot.Commands
			r.out.show(e)
			for _, notice := range e.Snapshot.Notices {
				r.out.show(notice)
			}
		case protocol.CommandsChanged:
			r.commands = e.Commands
		case protocol.Asked:
			r.ask(ctx, e)
		case protocol.Answered:
			r.question = ""
		case protocol.Finished:
			if err := r.finish(context.WithoutCancel(ctx), *e.Result); err != nil {
				return err
			}
		default:
			r.out.show(e)
		}
	}
	return nil
}

// ask puts a question to the script. Without one, the terminal answers, or refuses for want of a person.
func (r *printRun) ask(ctx context.Context, e protocol.Event) {
	q := *e.Question
	switch {
	case !r.driven, r.Yes && q.Flag == ask.YesFlag:
		_ = r.host.Answer(ctx, r.chat, r.answerHere(ctx, q)) // The task may have been stopped meanwhile.
	case r.unattended:
		_ = r.host.Answer(ctx, r.chat, protocol.Answer{Question: q.ID, Unattended: true}) // As above.
	default:
		r.question = q.ID
		r.out.show(e)
	}
}

// answerHere asks on this terminal.
func (c *cli) answerHere(ctx context.Context, q protocol.Question) protocol.Answer {
	choice, err := c.Ask(ctx, q)
	if instead, is := errors.AsType[*ask.InsteadError](err); is {
		return protocol.Answer{Question: q.ID, Choice: protocol.No, Reason: instead.Reason}
	}
	return protocol.Answer{Question: q.ID, Choice: choice, Unattended: err != nil}
}

func (r *printRun) finish(ctx context.Context, result protocol.Result) error {
	r.running = false
	if result.Chat != r.chat {
		if err := r.follow(ctx, result.Chat); err != nil {
			return err
		}
	}
	r.report(result)
	r.reportStopped()
	return nil
}

func (r *printRun) report(result protocol.Result) {
	r.last = result.Err()
	r.outcomes.add(r.last)
	r.out.show(protocol.Event{Type: protocol.Finished, Result: &result})
}

func (r *printRun) reportStopped() {
	for ; r.stopped > 0; r.stopped-- {
		r.report(protocol.Result{Chat: r.chat, Error: protocol.Errorf(protocol.CodeStopped, "stopped")})
	}
}

// tally counts how the tasks and commands of a driven chat ended.
type tally struct{ all, failed int }

// add counts one piece of work. One that the script stopped did as it was told, and has not failed.
func (t *tally) add(err error) {
	t.all++
	if err != nil && protocol.CodeOf(err) != protocol.CodeStopped {
		t.failed++
	}
}

// err wraps none of the failures, so that the exit status is 1 whatever their kind. Each was in its result.
func (t *tally) err() error {
	if t.failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d tasks and commands failed", t.failed, t.all)
}

package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/view"
	"github.com/agent-code/agent-code/shared/protocol"
)

// taskCaller is recorded with what `task answer` approves.
const taskCaller = "command line"

func (c *cli) taskCommand() *cobra.Command {
	command := group("task", "Run tasks in the background, and watch, steer and answer them",
		c.taskStartCommand(), c.taskListCommand(), c.taskAttachCommand(), c.taskSendCommand(), c.taskAnswerCommand(),
		c.withTask("wait CHAT", "Wait until a chat has no work left, and print its result", cobra.ExactArgs(1), c.waitForTask),
		c.taskLogsCommand(),
		c.withTask("stop CHAT", "Stop a chat's task, and what waits behind it", cobra.ExactArgs(1), c.stopTask),
		c.worktreeCommand("review", "worktree", "Show what merging a chat's worktree would change"),
		c.worktreeCommand("merge", "merge", "Apply a worktree's work to the folder that it was made from, and remove it"),
		c.worktreeCommand("discard", "discard", "Remove a chat's worktree, with its work"),
	)
	command.Example = `  agent-code task start "Fix the flaky test" --worktree --permission-mode auto
  agent-code task list
  agent-code task send 5f0c "Leave the public API as it is"
  agent-code task wait 5f0c && agent-code task merge 5f0c`
	return command
}

// task is a chat, with a connection to the daemon.
type task struct {
	*protocol.Client
	protocol.Summary
}

// withTask is a command whose first argument names a chat. do gets the other arguments.
func (c *cli) withTask(use, short string, args cobra.PositionalArgs, do func(context.Context, task, []string) error) *cobra.Command {
	return c.bare(use, short, args, func(ctx context.Context, args []string) error {
		return c.withDaemon(ctx, func(client *protocol.Client) error {
			if strings.TrimSpace(args[0]) == "" {
				return usagef("name the chat; `agent-code task list` shows them")
			}
			found, err := client.List(ctx, args[0])
			if protocol.CodeOf(err) == protocol.CodeDisconnected {
				// Nothing has been done yet, so the next daemon can be asked.
				return protocol.Errorf(protocol.CodeClosed, "%s", err.Error())
			}
			if err != nil {
				return err
			}
			return do(ctx, task{client, found[0]}, args[1:])
		})
	})
}

// withDaemon starts over if the daemon is just ending. That has then done nothing of what was asked.
func (c *cli) withDaemon(ctx context.Context, do func(*protocol.Client) error) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		client, err := c.connect(ctx, taskCaller, true)
		if err != nil {
			return err
		}
		err = do(client)
		client.Disconnect()
		code := protocol.CodeOf(err)
		if attempt == attempts || code != protocol.CodeClosed && code != protocol.CodeNotOpen {
			return err
		}
	}
}

// atWork lists what the daemon is running: that chat, or all for "". It starts no daemon.
func (c *cli) atWork(ctx context.Context, chat string) []protocol.Summary {
	client, err := c.connect(ctx, taskCaller, false)
	if err != nil {
		return nil
	}
	defer client.Disconnect()
	tasks, _ := client.List(ctx, chat) // A daemon that is ending has no work.
	return slices.DeleteFunc(tasks, func(t protocol.Summary) bool { return !t.State.Busy() })
}

// atWorkIn returns a chat that the daemon is running in that workspace, or "".
func (c *cli) atWorkIn(ctx context.Context, workspace string) (chat string) {
	for _, t := range c.atWork(ctx, "") {
		if t.Workspace == workspace {
			return t.Chat
		}
	}
	return ""
}

func (c *cli) checkNotAtWork(ctx context.Context, chat string) error {
	if len(c.atWork(ctx, chat)) > 0 {
		return errAtWork(chat)
	}
	return nil
}

func errAtWork(chat string) error {
	return fmt.Errorf("the chat is at work; `agent-code task wait %s` waits for its end, and `agent-code task stop %[1]s` stops it", chat)
}

// join opens a chat that the daemon has closed again, in its own folder and with this environment.
func (c *cli) join(ctx context.Context, t task) (protocol.Status, error) {
	return t.Open(ctx, protocol.Opening{Chat: t.Chat, Join: true, Options: c.opening(chatFlags{}).Options})
}

// watch follows an open chat, and returns how it stands.
func watch(ctx context.Context, service protocol.Service, chat string) (*eventReader, *protocol.Snapshot, error) {
	stream, err := protocol.Follow(ctx, service, chat)
	if err != nil {
		return nil, nil, err
	}
	events := &eventReader{Stream: stream}
	first, err := events.next(ctx)
	if err != nil {
		stream.Close()
		return nil, nil, err
	}
	return events, first.Snapshot, nil
}

// eventReader reads a stream one event at a time.
type eventReader struct {
	protocol.Stream
	unread []protocol.Event
}

func (r *eventReader) next(ctx context.Context) (e protocol.Event, err error) {
	if len(r.unread) == 0 {
		if r.unread, err = r.Next(ctx); err != nil {
			return e, err
		}
	}
	e, r.unread = r.unread[0], r.unread[1:]
	return e, nil
}

func (c *cli) taskListCommand() *cobra.Command {
	const endedListed = 20
	var all bool
	command := c.bare("list", "List the tasks, the latest first", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		var tasks []protocol.Summary
		err := c.withDaemon(ctx, func(client *protocol.Client) (err error) {
			tasks, err = client.List(ctx, "")
			return err
		})
		if err != nil {
			return err
		}
		var shown []protocol.Summary
		for i, t := range tasks {
			if all || c.json || i < endedListed || t.State.Busy() || t.Worktree != "" {
				shown = append(shown, t)
			}
		}
		if more := len(tasks) - len(shown); more > 0 {
			defer c.Notef("--all lists %s that ended earlier.", transcript.Count(more, "task"))
		}
		paths, _ := config.DefaultPaths(c.options.Env) // The daemon was found by them.
		defer c.tellOfStrayWorktrees(paths, tasks)
		return list(c, shown, "There are no tasks yet. `agent-code task start PROMPT` starts one.", func(t protocol.Summary) []string {
			place := chat.Summary{Folder: chat.Folder{Workspace: t.Project}}.Place(paths.Home)
			if t.Worktree != "" {
				place += " (" + t.Worktree + ")"
			}
			return []string{t.Chat, string(t.State), t.Updated.Local().Format(minutes), place, t.Title}
		})
	})
	command.Flags().BoolVar(&all, "all", false, "also list those that ended long ago, as --json does")
	return command
}

func (c *cli) taskAnswerCommand() *cobra.Command {
	var reason, question string
	short := "Answer the question that a task is waiting on"
	command := c.withTask("answer CHAT yes|no|chat|always|TEXT", short, cobra.RangeArgs(1, 2), func(ctx context.Context, t task, args []string) error {
		if t.State != protocol.Waiting {
			return protocol.Errorf(protocol.CodeNoQuestion, "the chat %s has no question open: it is %s", t.Chat, t.State)
		}
		events, now, err := watch(ctx, t, t.Chat)
		if err != nil {
			return err
		}
		defer events.Close()
		q := now.Question
		if q == nil || question != "" && question != q.ID {
			return protocol.Errorf(protocol.CodeNoQuestion, "that question has been answered or withdrawn")
		}
		answer, err := c.answerFrom(ctx, *q, args, reason)
		if err == nil {
			err = t.Answer(ctx, t.Chat, answer)
		}
		if err != nil {
			return err
		}
		if q.Kind == protocol.Secret {
			answer.Choice = ""
		}
		return c.report(object{"chat_id": t.Chat, "question": q, "answer": answer.Choice}, func() {
			if len(args) > 0 {
				c.Printf("Answered %s to: %s", answer.Choice, q.Text)
			}
		})
	})
	command.Long = short + ". TEXT answers a question of the model's own. Without an answer, it shows the question and asks here."
	command.Flags().StringVar(&reason, "reason", "", "with no, the `text` that tells the agent what to do instead")
	command.Flags().StringVar(&question, "question", "", "answer only if the open question has this `id`")
	return command
}

// answerFrom takes the answer from the arguments, or else from the terminal.
func (c *cli) answerFrom(ctx context.Context, q protocol.Question, args []string, reason string) (protocol.Answer, error) {
	answer := protocol.Answer{Question: q.ID, Reason: reason}
	switch {
	case q.Kind == protocol.Secret && len(args) > 0:
		// A "yes" must not be sent as the password, nor a password stand on a command line.
		return answer, usagef("the task asks for a secret (%s); leave out the answer, and type or pipe it in", q.Text)
	case q.Kind == protocol.Secret:
		typed, err := c.Secret(ctx, q.Text)
		answer.Choice = protocol.Choice(typed)
		return answer, err
	case q.Kind == protocol.Inquiry && len(args) > 0:
		answer.Choice = protocol.Choice(args[0])
		return answer, nil
	case q.Kind == protocol.Inquiry && !c.Attended():
		return answer, usagef("give the answer, in quotes, to: %s", q.Text)
	case len(args) == 0 && !c.Attended():
		return answer, usagef("give the answer, %s, to: %s", ask.ListChoices(q), q.Text)
	case len(args) == 0:
		answer = c.answerHere(ctx, q)
		return answer, ctx.Err()
	}
	answer.Choice = protocol.Choice(strings.ToLower(args[0]))
	if !slices.Contains(q.Choices, answer.Choice) {
		return answer, usagef("the answer must be %s, not %q", ask.ListChoices(q), args[0])
	}
	if reason != "" && answer.Choice != protocol.No {
		return answer, usagef("--reason goes with the answer no")
	}
	return answer, nil
}

func (c *cli) stopTask(ctx context.Context, t task, _ []string) error {
	dropped := []string{}
	if t.State.Busy() {
		events, now, err := watch(ctx, t, t.Chat)
		if err != nil {
			return err
		}
		defer events.Close()
		for _, request := range now.Queue {
			dropped = append(dropped, view.Describe(request))
		}
		if err := t.Cancel(ctx, t.Chat, ""); err != nil {
			return err
		}
		if err := awaitIdle(ctx, events, now, func(protocol.Event) {}); err != nil {
			return err
		}
	}
	found, err := t.List(ctx, t.Chat)
	if err != nil {
		return err
	}
	return c.report(object{"chat_id": t.Chat, "state": found[0].State, "not_sent": dropped}, func() {
		if !t.State.Busy() {
			c.Printf("The chat %s has no task at work: it is %s.", t.Chat, t.State)
			return
		}
		c.Printf("Stopped. `agent-code task send %s /continue` goes on.", t.Chat)
		for _, text := range dropped {
			c.Printf("Not sent: %s", text)
		}
	})
}

package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/ui/line"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/worktrees"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Send takes what the person typed. A message steers the task that is running. A few commands are
// the view's own, and act at once.
func (v *View) Send(typed Draft) {
	if strings.TrimSpace(typed.Text) == "" && len(typed.Images) == 0 {
		return
	}
	request := protocol.Request{Kind: protocol.Message, Text: typed.Text, Images: typed.Images, Instead: typed.Instead}
	if typed.Instead == "" {
		request = v.parser().Parse(typed.Text, typed.Images)
	}
	if request.Kind == protocol.SlashCommand && v.ownCommand(request.Name, request.Text) {
		return
	}
	v.change(func(s *State) {
		if change, is := line.Change(request, s.Status.Status); is && s.Busy() {
			v.configure(change)
			return
		}
		v.submit(request)
	})
}

func (v *View) parser() line.Parser {
	v.mu.Lock()
	defer v.mu.Unlock()
	env := v.options.App.Env
	return line.Parser{Commands: v.commands, Dir: v.state.Status.Folder(), Installed: func(program string) bool {
		_, err := env.LookPath(program)
		return err == nil
	}}
}

// ownCommand reports whether it has carried the command out.
func (v *View) ownCommand(name, args string) bool {
	switch bare := args == ""; {
	case name == "diff":
		v.Go(page.Address{Page: page.Review, Item: strings.ToLower(args)})
	case name == "jobs":
		v.jobsCommand(args)
	case name == "resume" && !bare:
		v.OpenChat(args)
	case !bare:
		return false
	case name == "resume":
		v.Go(page.Address{Page: page.Chats})
	case name == "worktree":
		v.Go(page.Address{Page: page.Worktree})
	case name == "model":
		v.Run(page.ChooseModel())
	case name == "rewind":
		v.Run(page.Rewind())
	case name == "stop":
		v.Stop()
	case name == "clear":
		v.Clear()
	case name == "reset", name == "new":
		v.NewChat()
		v.Say("Started a new chat.")
	case name == "exit", name == "quit":
		v.Leave()
	default:
		return false
	}
	return true
}

// submit needs the lock.
func (v *View) submit(request protocol.Request) {
	v.serial++
	request.ID, request.Steer = fmt.Sprint(v.name, "-", v.serial), true
	v.sending = append(v.sending, request)
	v.listQueue()
	isMeant := func() (meant bool) {
		v.Read(func(*State) {
			meant = slices.ContainsFunc(v.sending, func(r protocol.Request) bool { return r.ID == request.ID })
		})
		return meant
	}

	v.link.call(func(ctx context.Context, host Host, chat string) error {
		if isMeant() && request.Kind == protocol.Message {
			if err := v.offerWorktree(ctx, host, chat); err != nil {
				return err
			}
		}
		if !v.claim(request, chat) {
			return nil
		}
		_, err := host.Submit(ctx, chat, request)
		if err != nil {
			v.change(func(*State) { v.unclaim(request) })
		}
		return err
	})
}

// claim moves a request to the chat's queue as it goes to the host, so that a Stop cannot also hand
// it back from here. It reports false for one that has been.
func (v *View) claim(request protocol.Request, chat string) (claimed bool) {
	v.change(func(*State) {
		claimed = slices.ContainsFunc(v.sending, func(r protocol.Request) bool { return r.ID == request.ID })
		if claimed {
			v.dequeue(request.ID)
			v.queue, v.used[chat] = append(v.queue, request), true
			v.pending = append(v.pending, sent{chat, request})
			v.listQueue()
		}
	})
	return claimed
}

// unclaim needs the lock.
func (v *View) unclaim(request protocol.Request) {
	v.dequeue(request.ID)
	v.settle(request.ID)
	v.sending = slices.Insert(v.sending, 0, request)
	v.listQueue()
}

// offerWorktree comes before a task that would write beside another. It asks once for each chat.
func (v *View) offerWorktree(ctx context.Context, host Host, chat string) error {
	var other protocol.Summary
	var crowded bool
	v.Read(func(s *State) {
		if !v.offered[chat] && s.Running.IsZero() && !v.closing {
			other, crowded = worktrees.Crowding(s.Status.Status, s.Chats)
			v.offered[chat] = crowded
		}
	})
	if !crowded {
		return nil
	}
	reply, err := v.prompt(ctx, page.DialogOf(worktrees.Offer(other)))
	if err != nil {
		v.Read(func(*State) { v.offered[chat] = false })
		return err
	}
	if reply.Answer() == ask.Yes {
		_, err = host.Open(ctx, protocol.Opening{Chat: chat, Join: true, Worktree: true})
	}
	return err
}

// Stop halts the task. The messages that wait behind it go back to the composers that they came from.
func (v *View) Stop() { v.change(func(*State) { v.stop() }) }

// stop needs the lock.
func (v *View) stop() {
	v.takeBack()
	// It is the chat in view that is meant, although another may be about to open.
	meant := v.state.Status.Chat
	if !v.state.Busy() {
		return
	}
	v.link.call(func(ctx context.Context, host Host, _ string) error {
		err := host.Cancel(ctx, meant, "")
		if protocol.CodeOf(err) == protocol.CodeNotOpen {
			return nil
		}
		return err
	})
}

// Continue resumes a task that was cut short.
func (v *View) Continue() {
	v.change(func(s *State) {
		if !s.Status.Resumable || s.Busy() {
			s.Toast.send("There is no task to continue.")
			return
		}
		v.submit(protocol.Request{Kind: protocol.Continue})
	})
}

// Clear empties the screen and leaves the chat as it is.
func (v *View) Clear() { v.change(func(s *State) { s.Transcript.Clear() }) }

// NextMode takes the next permission mode, which is never bypass. During a task a looser one holds only
// after a pause, so that a mode which the person merely passes through allows nothing.
func (v *View) NextMode() {
	const pause = time.Second
	v.change(func(s *State) {
		cycle := []protocol.Mode{
			protocol.ModeAsk, protocol.ModeAcceptEdits, protocol.ModeConfined, protocol.ModeAuto, protocol.ModePlan,
		}
		next := cycle[(slices.Index(cycle, cmp.Or(s.ComingMode, v.wantedMode, s.Status.Mode))+1)%len(cycle)]
		if !s.Busy() || next == protocol.ModePlan {
			v.configure(protocol.Change{Mode: next})
			return
		}
		v.modeSteps++
		s.ComingMode = next
		step := v.modeSteps
		time.AfterFunc(pause, func() {
			v.change(func(s *State) {
				if step == v.modeSteps && s.ComingMode != "" {
					v.configure(protocol.Change{Mode: s.ComingMode})
				}
			})
		})
	})
}

// configure changes the chat in view. It needs the lock.
func (v *View) configure(change protocol.Change) {
	if change.Mode != "" {
		v.wantedMode, v.state.ComingMode = change.Mode, ""
	}
	v.link.call(func(ctx context.Context, host Host, chat string) error {
		err := host.Configure(ctx, chat, change)
		v.change(func(s *State) {
			if err == nil && change.Model != "" {
				s.Toast.send("The model is " + change.Model + ".")
			}
			if v.wantedMode == change.Mode && (err != nil || s.Status.Mode == change.Mode) {
				v.wantedMode = ""
			}
		})
		return err
	})
}

// Describe words a request that waits. It is empty for one that the person did not write.
func Describe(request protocol.Request) string {
	if strings.TrimSpace(request.Typed()) == "" && len(request.Images) > 0 {
		return transcript.Count(len(request.Images), "image")
	}
	return request.Typed()
}

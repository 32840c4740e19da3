package view

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agent-code/agent-code/shared/protocol"
)

const (
	// reconnectPause is how often a view without a host looks whether another client has started one.
	reconnectPause = 2 * time.Second
	// closeTime is how long a closing view waits for the host.
	closeTime = 5 * time.Second
)

var errStoppedOpening = errors.New("the chat was not opened, because you stopped the pull of newer messages; what has arrived is kept")

// link is a view's connection to the host. One goroutine makes all its calls, in the order in which
// the person asked for them. So a message always goes to the chat that was last chosen before it.
type link struct {
	view *View
	// ctx outlives the view's, so that what was typed just before a terminal closed still arrives.
	ctx  context.Context
	end  context.CancelFunc
	wake chan struct{}
	done chan struct{}

	mu      sync.Mutex
	steps   []func()
	closing bool

	// These are the goroutine's alone. host is nil while there is no connection, and chat is empty
	// while none is open. wanted is what to open then.
	host               Host
	chat               string
	wanted             protocol.Opening
	stopList, stopChat func()
	// stopAway ends the streams of the chats that have been left.
	stopAway []func()
	// stopKept ends those that keep a chat open for its jobs.
	stopKept map[string]func()
	// lookAgain is set while the host has gone.
	lookAgain <-chan time.Time
}

func newLink(v *View, first protocol.Opening) *link {
	l := &link{view: v, wanted: first, wake: make(chan struct{}, 1), done: make(chan struct{})}
	l.stopKept = map[string]func(){}
	l.ctx, l.end = context.WithCancel(context.WithoutCancel(v.ctx))
	return l
}

func (l *link) start() {
	l.do(func() { l.ready() })
	go l.run()
}

// do has the goroutine call step after all earlier ones. It never blocks.
func (l *link) do(step func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, step)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *link) run() {
	defer close(l.done)
	for {
		l.mu.Lock()
		steps, closing := l.steps, l.closing
		l.steps = nil
		l.mu.Unlock()

		for _, step := range steps {
			step()
		}
		if closing {
			l.leave()
			return
		}
		select {
		case <-l.wake:
		case <-l.lookAgain:
			l.reconnect(false)
		}
	}
}

func (l *link) close() {
	l.mu.Lock()
	l.closing = true
	l.mu.Unlock()
	l.do(func() {})
	late := time.AfterFunc(closeTime, l.end)
	<-l.done
	late.Stop()
	l.end()
}

func (l *link) leave() {
	if l.host == nil {
		return
	}
	l.unfollowChats()
	for _, chat := range l.view.idleChats() {
		_ = l.host.Close(l.ctx, chat) // The host frees it in time anyway.
	}
	l.disconnect()
}

func (l *link) connect(start bool) error {
	if l.host != nil {
		return nil
	}
	host, err := l.view.options.Connect(l.ctx, start)
	if err != nil {
		return err
	}
	stream, err := host.Watch(l.ctx, "", 0)
	if err != nil {
		host.Disconnect()
		return err
	}
	l.host, l.lookAgain = host, nil
	l.stopList = l.follow(stream, func(events []protocol.Event) bool {
		l.view.applyOverview(*events[len(events)-1].Overview)
		return true
	})
	return nil
}

func (l *link) disconnect() {
	l.unfollowChats()
	if l.host != nil {
		l.stopList()
		l.host.Disconnect()
	}
	l.host = nil
}

// lose deals with a host that has gone. One that has crashed is started again, and one that was
// stopped or has given way to an upgrade only when the person next needs it.
func (l *link) lose(host Host, cause error) {
	if host != l.host {
		return
	}
	crashed := protocol.CodeOf(cause) == protocol.CodeDisconnected
	l.drop(crashed)
	l.reconnect(crashed)
}

// drop leaves a host that has gone, or is ending.
func (l *link) drop(crashed bool) {
	if !crashed {
		l.drainChat()
	}
	l.disconnect()
	l.view.change(func(*State) { l.view.hostLost() })
	l.lookAgain = time.After(reconnectPause)
}

// drainChat gives the chat's last events a moment to arrive.
func (l *link) drainChat() {
	ctx, cancel := context.WithTimeout(l.ctx, 500*time.Millisecond)
	defer cancel()
	_ = l.view.awaitIdle(ctx) // What has not come by then is taken for stopped.
}

func (l *link) reconnect(start bool) {
	if l.connect(start) != nil {
		l.lookAgain = time.After(reconnectPause)
		return
	}
	l.ready()
}

// ready makes sure of a host and an open chat. If it cannot, it tells the person and reports false.
func (l *link) ready() bool {
	if l.chat != "" {
		return true
	}
	opened := l.open(l.wanted)
	if !opened && !l.view.hasHistory() {
		// The next message starts a new chat.
		l.wanted.Chat, l.wanted.Continue = "", false
	}
	return opened
}

// open shows another chat. If that fails, it hands back what was sent meanwhile, which was meant for that one.
func (l *link) open(opening protocol.Opening) bool {
	err := l.tryOpen(opening)
	if protocol.CodeOf(err) == protocol.CodeClosed {
		l.drop(false)
		err = l.tryOpen(opening)
	}
	if errors.Is(err, context.Canceled) {
		err = errStoppedOpening
	}
	if err != nil {
		l.view.change(func(*State) { l.view.fail(err) })
	}
	return err == nil
}

func (l *link) tryOpen(opening protocol.Opening) error {
	if err := l.connect(true); err != nil {
		return err
	}
	ctx, done := l.view.whileOpening(l.ctx)
	status, err := l.host.Open(ctx, opening)
	done()
	if err != nil || status.Chat == l.chat {
		return err
	}
	stream, err := protocol.Follow(l.ctx, l.host, status.Chat)
	if err != nil {
		return err
	}
	first, err := stream.Next(l.ctx)
	if err != nil {
		stream.Close()
		return err
	}

	left, wasUsed := l.chat, l.view.hasHistory() || l.view.status().RunningJobs > 0
	l.leaveChat()
	if left != "" && !wasUsed {
		_ = l.host.Close(l.ctx, left) // The host frees it in time anyway.
	}
	l.view.Read(func(*State) { l.view.used[status.Chat] = l.view.used[status.Chat] || !opening.Join })
	l.followChat(status.Chat, stream, first)
	l.keepJobChats()
	return nil
}

// call runs do with the open chat, after all that was asked for before. A failure is shown.
func (l *link) call(do func(ctx context.Context, host Host, chat string) error) {
	l.do(func() {
		if !l.ready() {
			return
		}
		err := do(l.ctx, l.host, l.chat)
		// The host has refused it for good, so it cannot have been done.
		if code := protocol.CodeOf(err); code == protocol.CodeClosed || code == protocol.CodeNotOpen {
			l.drop(false)
			if !l.ready() {
				return
			}
			err = do(l.ctx, l.host, l.chat)
		}
		if err != nil {
			l.view.change(func(*State) { l.view.fail(err) })
		}
	})
}

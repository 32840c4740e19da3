package view

import (
	"context"

	"github.com/agent-code/agent-code/shared/protocol"
)

// The methods in this file start and end the link's streams, and are for its goroutine.

func (l *link) unfollowChat() {
	if l.chat != "" {
		l.stopChat()
		l.chat, l.wanted = "", l.view.reopening()
	}
}

// unfollowChats also ends the streams of the chats that are out of view.
func (l *link) unfollowChats() {
	l.unfollowChat()
	for _, stop := range l.stopAway {
		stop()
	}
	l.stopAway = nil
	for _, stop := range l.stopKept {
		stop()
	}
	clear(l.stopKept)
}

// leaveChat is unfollowChat, but goes on listening while a request of the view's waits there.
func (l *link) leaveChat() {
	var listens bool
	l.view.Read(func(*State) {
		listens = l.view.hasPending(l.chat)
		l.view.stream++
	})
	if listens {
		l.stopAway = append(l.stopAway, l.stopChat)
		l.stopChat = func() {}
	}
	l.unfollowChat()
}

// followChat shows a chat, of whose stream it has the first events.
func (l *link) followChat(chat string, stream protocol.Stream, first []protocol.Event) {
	v := l.view
	var number int
	v.change(func(*State) {
		number = v.stream
		v.apply(first)
	})
	l.chat, l.stopChat = chat, l.follow(stream, func(events []protocol.Event) bool {
		for _, e := range events {
			v.notePending(chat, e)
		}
		if v.stream != number {
			return v.hasPending(chat)
		}
		v.apply(events)
		return true
	})
}

// follow passes a stream's events to apply, with the view's lock held, until that reports false or stop is called.
func (l *link) follow(stream protocol.Stream, apply func([]protocol.Event) bool) (stop func()) {
	ctx, cancel := context.WithCancel(l.ctx)
	host, done := l.host, make(chan struct{})
	go func() {
		defer close(done)
		defer stream.Close()
		for wanted := true; wanted; {
			events, err := stream.Next(ctx)
			if ctx.Err() != nil {
				return
			}
			if err != nil {
				l.do(func() { l.lose(host, err) })
				return
			}
			l.view.change(func(*State) { wanted = apply(events) })
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

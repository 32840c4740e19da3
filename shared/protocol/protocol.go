// Package protocol is how a program talks to Agent Code's host, which runs the chats. The terminal
// UI, the window, print mode and the editors' adapter use nothing else. It is also the Go SDK:
// [Dial] reaches the daemon, and docs/sdk.md has an example.
//
// A caller opens a chat, submits requests to it, and watches its events. A chat runs one request at
// a time, and goes on whether or not anyone watches. Any number of callers may use one chat.
//
// # The wire
//
// [Serve] and [Dial] speak JSON-RPC 2.0, one message a line. The methods are those of [Service] in
// lower case, and these:
//
//	hello    comes first, and exchanges versions
//	next     waits for the next events of a stream that watch has opened
//	unwatch  ends that stream
//	abandon  is a notification that the caller no longer waits for a call
//	stop     asks the daemon to end
//
// Calls on one connection may overlap. Events are pulled, so a caller that stops reading holds up
// nobody. Types and fields are added without a change of [Version]: ignore those that you do not know.
package protocol

import "context"

// Version moves when a caller of the one before could no longer work.
const Version = 1

// Service is the host, as one caller sees it. It is safe for concurrent use. Its errors are an
// [*Error], or the context's. A chat is named by its whole id, but for Open and List.
type Service interface {
	// Open starts a chat or loads a stored one, and returns how it stands.
	Open(ctx context.Context, opening Opening) (Status, error)
	// List describes the chats that the host runs or has run, the latest first. If chat is not
	// empty it describes just the one whose id starts with that, and adds its last result.
	List(ctx context.Context, chat string) ([]Summary, error)
	// Close ends a chat's processes and frees it, once it has no work and no watcher. If that is so
	// already, it returns when they have ended. The chat stays stored.
	Close(ctx context.Context, chat string) error

	// Submit queues a request and returns its id. Exactly one [Finished] event has that id.
	Submit(ctx context.Context, chat string, request Request) (id string, err error)
	// Configure changes a chat, or with an empty chat reloads all that are open.
	Configure(ctx context.Context, chat string, change Change) error
	// Cancel stops one request, or with an empty id the one that runs and all that wait.
	Cancel(ctx context.Context, chat, id string) error
	// Answer answers the open question. Of two answers the first wins, and the other gets [CodeNoQuestion].
	Answer(ctx context.Context, chat string, answer Answer) error
	// Complete completes the last word of a line that starts an MCP server's prompt. It may start that
	// server, and does not wait for the chat's running request.
	Complete(ctx context.Context, chat, line string) ([]Completion, error)

	// Jobs lists a chat's background jobs. If id is not 0 it describes just that one, and adds its output.
	Jobs(ctx context.Context, chat string, id int) ([]Job, error)
	// StopJob kills one, and returns when it has ended. Neither call waits for the chat's running request.
	StopJob(ctx context.Context, chat string, id int) error

	// Watch follows a chat from the event after the one with that number. If after is 0, or too
	// long ago, the first event is a [Snapshotted]. With an empty chat it follows the list of
	// chats: each event is then a [Listed].
	Watch(ctx context.Context, chat string, after uint64) (Stream, error)
}

// Stream is the events that one Watch follows. It does not end with the context of that call.
type Stream interface {
	// Next waits for at least one event. It fails with [CodeBehind] once the reader has fallen too
	// far behind, and with [CodeClosed] after the chat's last. Only one call may wait at a time, and
	// after any error the stream is over.
	Next(ctx context.Context) ([]Event, error)
	// Close ends the stream.
	Close()
}

// Caller is who uses a Service.
type Caller struct {
	// Name is recorded with what the caller approves.
	Name   string `json:"name"`
	Rights Rights `json:"rights"`
}

// Rights is what a caller may do besides listing and watching.
type Rights struct {
	// Send lets it open chats, submit to them, configure them and cancel their work.
	Send bool `json:"send"`
	// Approve lets it answer questions.
	Approve bool `json:"approve"`
	// Shell lets it run shell lines, and the commands that run programs.
	Shell bool `json:"shell"`
	// Secrets lets it see and answer the prompts for a password.
	Secrets bool `json:"secrets"`
	// Local lets it supply an environment, allow rules, MCP servers and trust, and answer "always".
	// Each of these is a shell by another name.
	Local bool `json:"local"`
	// LoosestMode is the loosest that it may set, and that a chat may be in to take its requests.
	LoosestMode Mode `json:"loosest_mode"`
}

// AllRights are those of the person at this machine.
func AllRights() Rights {
	return Rights{Send: true, Approve: true, Shell: true, Secrets: true, Local: true, LoosestMode: ModeBypass}
}

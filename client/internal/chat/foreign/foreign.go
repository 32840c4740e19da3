// Package foreign reads the chats that Claude Code and Codex have kept, which they call sessions.
//
// Both write one JSON object a line, and only add to a file. Neither format is specified, so a line or
// a field that is not known here is passed over. What a file's first lines become does not depend on
// the later ones, apart from the last answer, which may be half written.
package foreign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/chat"
)

// The agents' names. A chat's id is made from one, so they must not change.
const (
	Claude = "Claude Code"
	Codex  = "Codex"
)

// ErrEmpty is returned for a log that is no chat of a person's.
var ErrEmpty = errors.New("it holds no message of yours, or only the work of a subagent")

// Log is where an agent has written one chat down.
type Log struct {
	agent string
	files []file
	// title and others are for Codex, which keeps titles apart, and whose files may build on each other.
	title  string
	others map[string]file
}

// Chat is what a Log holds.
type Chat struct {
	chat.Transcript
	// Dir is the folder that it began in, and Remote that folder's git remote, as far as the log tells.
	Dir, Remote string
	// Warnings name what could not be read, and was left out.
	Warnings []string
	// Unfinished reports that the last answer was left out, because the agent may still be writing it.
	Unfinished bool
}

// Path is that of the log's first file.
func (l Log) Path() string { return l.files[0].path }

// Stamp changes whenever the log does. It reads no file.
func (l Log) Stamp() (string, error) {
	var stamp strings.Builder
	for _, f := range l.files {
		info, err := os.Stat(f.path)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&stamp, info.Size(), info.ModTime().UnixNano())
	}
	return stamp.String() + l.title, nil
}

// Read returns the chat as it stands at the time now.
func (l Log) Read(ctx context.Context, now time.Time) (Chat, error) {
	b := newBuilder(l.agent)
	read := readClaude
	if l.agent == Codex {
		read = readCodex
	}
	if err := read(ctx, b, l); err != nil {
		return Chat{}, err
	}
	return b.finish(now)
}

// Open returns the log that the regular file at path belongs to, if either agent wrote that file.
func Open(ctx context.Context, path string) (Log, bool) {
	f := fileAt(path)
	agent := f.writer(ctx)
	if agent == Codex {
		return codexLogOf(ctx, f), true
	}
	return Log{agent: agent, files: []file{f}}, agent != ""
}

// FromBytes is Open for a file's content.
func FromBytes(ctx context.Context, data []byte) (Log, bool) {
	f := file{open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
	agent := f.writer(ctx)
	return Log{agent: agent, files: []file{f}}, agent != ""
}

// writer returns the agent whose lines a file starts with, or "".
func (f file) writer(ctx context.Context) (agent string) {
	const enough = 50
	seen := 0
	// Whoever reads the file next reports what is wrong with it.
	_, _ = f.eachLine(ctx, func(line gjson.Result) bool {
		switch {
		case isClaudeLine(line):
			agent = Claude
		case codexHeader(line).Exists() || line.Get("type").Str == "response_item":
			agent = Codex
		}
		seen++
		return agent == "" && seen < enough
	})
	return agent
}

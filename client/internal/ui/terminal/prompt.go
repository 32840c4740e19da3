package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Attended reports whether there is a person to ask.
func (t *Terminal) Attended() bool { return IsTerminal(t.In) && IsTerminal(t.Err) }

// Ask implements ask.Asker.
func (t *Terminal) Ask(ctx context.Context, q ask.Question) (ask.Answer, error) {
	switch {
	case t.Yes && q.Flag == ask.YesFlag, slices.Contains(t.Given, q.Flag):
		if q.Detail != "" {
			t.Notef("%s", q.Detail)
		}
		return ask.Yes, nil
	case !t.Attended():
		return ask.NoOne{}.Ask(ctx, q)
	case q.Kind == protocol.Secret:
		typed, err := t.Secret(ctx, q.Text)
		return ask.Answer(typed), err
	case q.Kind == protocol.Inquiry:
		return t.inquire(ctx, q)
	}
	// An approval comes unannounced, in mid-task. What was typed before it is no answer to it.
	if slices.Contains(q.Choices, ask.Always) {
		discardTyped(t.In)
	}
	if q.Detail != "" {
		t.Notef("%s", q.Detail)
	}
	if covers := ask.Covers(q); covers != "" {
		t.Notef("For this chat or always, you would allow: %s", covers)
	}
	labels := map[ask.Answer]string{
		ask.Yes: "[y]es", ask.No: "[N]o", ask.Chat: "for this [c]hat", ask.Always: "[a]lways",
		ask.Skip: "[s]kip that and do the rest", ask.Send: "[s]end it to the agent",
	}
	var offered []string
	for _, choice := range q.Choices {
		offered = append(offered, labels[choice])
	}
	if q.Kind == protocol.Permission {
		offered = append(offered, "or no: WHAT TO DO INSTEAD")
	}
	for {
		t.write(t.Err, Safe(q.Text)+" "+strings.Join(offered, ", ")+": ")
		typed, err := t.Line(ctx)
		if err != nil {
			t.write(t.Err, "\n")
		}
		word, reason, _ := strings.Cut(typed, ":")
		word, reason = strings.ToLower(strings.TrimSpace(word)), strings.TrimSpace(reason)
		if reason != "" && (word == "no" || word == "n") {
			return ask.No, &ask.InsteadError{Reason: reason}
		}
		typed = strings.ToLower(strings.TrimSpace(typed))
		if err != nil || typed == "" {
			return ask.No, ctx.Err()
		}
		for _, choice := range q.Choices {
			if strings.HasPrefix(string(choice), typed) {
				return choice, nil
			}
		}
	}
}

// inquire takes an empty line for no answer.
func (t *Terminal) inquire(ctx context.Context, q ask.Question) (ask.Answer, error) {
	discardTyped(t.In)
	for _, part := range []string{q.Text, q.Detail, ask.ListSuggestions(q.Choices)} {
		if part != "" {
			t.Notef("%s", part)
		}
	}
	t.write(t.Err, "Your answer: ")
	typed, err := t.Line(ctx)
	if err != nil || strings.TrimSpace(typed) == "" {
		return ask.NoOne{}.Ask(ctx, q)
	}
	return ask.Answer(typed), nil
}

// Text is the standard input, decoded.
func (t *Terminal) Text() *bufio.Reader {
	if t.lines == nil {
		var in io.Reader = t.In
		// The decoder would wait for a third byte after a short answer.
		if !IsTerminal(t.In) {
			in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		}
		t.lines = bufio.NewReader(in)
	}
	return t.lines
}

// Line reads a line without its end. The last line needs none.
func (t *Terminal) Line(ctx context.Context) (string, error) {
	return Await(ctx, func() (string, error) {
		text, err := t.Text().ReadString('\n')
		if errors.Is(err, io.EOF) && text != "" {
			err = nil
		}
		return strings.TrimRight(text, "\r\n"), err
	})
}

// Secret prompts without echo on a terminal, and otherwise reads the next line.
func (t *Terminal) Secret(ctx context.Context, prompt string) (string, error) {
	if !IsTerminal(t.In) {
		text, err := t.Line(ctx)
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("standard input has no line for %q", strings.TrimRight(prompt, ": "))
		}
		return text, err
	}
	fd := int(t.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// An interrupt must not leave the echo off.
	defer term.Restore(fd, state) //nolint:errcheck // Nothing else could be tried.
	t.write(t.Err, Safe(strings.TrimRight(prompt, ": "))+": ")
	defer t.write(t.Err, "\n")
	return Await(ctx, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
}

// NewSecret has a person type a new password twice.
func (t *Terminal) NewSecret(ctx context.Context, prompt string) (string, error) {
	first, err := t.Secret(ctx, prompt)
	if err != nil || !IsTerminal(t.In) {
		return first, err
	}
	second, err := t.Secret(ctx, "Once more")
	if err == nil && second != first {
		err = errors.New("the two passwords differ; nothing was changed")
	}
	return first, err
}

// Await gives up on a read of standard input when ctx ends. Such a read cannot be
// cancelled, so it is left to end with the process.
func Await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

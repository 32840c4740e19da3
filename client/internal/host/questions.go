package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/protocol"
)

// questions puts a chat's questions to whoever answers first, one at a time. It is an ask.Asker.
type questions struct {
	emit func(protocol.Event)
	// turn is held while a question is open. Subagents may have others waiting.
	turn chan struct{}
	// prefix starts each id. With it, an answer to a question from before the chat was last closed fits no later one.
	prefix string

	mu    sync.Mutex
	count int
	open  *openQuestion
	// approvals wait for the next tool result, which records them.
	approvals []protocol.Approval
}

type openQuestion struct {
	protocol.Question
	answered chan protocol.Answer
}

func newQuestions(emit func(protocol.Event), mayReopen bool) *questions {
	q := &questions{emit: emit, turn: make(chan struct{}, 1)}
	if mayReopen {
		q.prefix = strings.ToLower(rand.Text()[:8]) + "-"
	}
	return q
}

// Ask waits for as long as it takes, whether or not anyone watches.
func (q *questions) Ask(ctx context.Context, question ask.Question) (ask.Answer, error) {
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ask.No, ctx.Err()
	}

	open := q.pose(question)
	select {
	case answer := <-open.answered:
		return meaningOf(answer, open.Question)
	case <-ctx.Done():
	}
	if q.withdraw(open) {
		return ask.No, ctx.Err()
	}
	// An answer that was accepted counts, above all a no.
	return meaningOf(<-open.answered, open.Question)
}

func meaningOf(answer protocol.Answer, question ask.Question) (ask.Answer, error) {
	reason := strings.TrimSpace(answer.Reason)
	switch {
	case answer.Unattended:
		return ask.No, &ask.NoOneError{Question: question}
	case reason != "":
		return ask.No, &ask.InsteadError{Reason: reason}
	}
	return answer.Choice, nil
}

func (q *questions) pose(question ask.Question) *openQuestion {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.count++
	question.ID, question.Kind = q.prefix+strconv.Itoa(q.count), cmp.Or(question.Kind, protocol.Confirmation)
	q.open = &openQuestion{question, make(chan protocol.Answer, 1)}
	q.emit(protocol.Event{Type: protocol.Asked, Question: &question})
	return q.open
}

// withdraw reports false if the question has been answered.
func (q *questions) withdraw(open *openQuestion) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open != open {
		return false
	}
	q.close()
	return true
}

// close needs the lock.
func (q *questions) close() {
	q.emit(protocol.Event{Type: protocol.Answered, Question: &q.open.Question})
	q.open = nil
}

func (q *questions) answer(answer protocol.Answer, caller protocol.Caller) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	open := q.open
	if open == nil || open.ID != answer.Question {
		return protocol.Errorf(protocol.CodeNoQuestion, "there is no open question %q", answer.Question)
	}
	if err := checkAnswer(answer, open.Question, caller.Rights); err != nil {
		return err
	}
	if open.Call != nil && !answer.Unattended && open.Kind != protocol.Inquiry {
		q.approvals = append(q.approvals, protocol.Approval{By: caller.Name, Choice: answer.Choice, Call: open.Call.ID, Question: open.Text})
	}
	open.answered <- answer
	q.close()
	return nil
}

func checkAnswer(answer protocol.Answer, question protocol.Question, rights protocol.Rights) error {
	secret := question.Kind == protocol.Secret
	switch {
	case secret && !rights.Secrets:
		return forbidden("answer a prompt for a secret")
	case answer.Unattended:
		return nil
	case question.Kind == protocol.Inquiry && !rights.Send:
		return forbidden("send to a chat")
	case question.Kind == protocol.Inquiry && strings.TrimSpace(string(answer.Choice)) == "":
		return invalid("the answer is empty")
	case !secret && question.Kind != protocol.Inquiry && !slices.Contains(question.Choices, answer.Choice):
		return invalid("the answer must be %s", ask.ListChoices(question))
	case answer.Reason != "" && (secret || answer.Choice != protocol.No):
		return invalid("only a no can have a reason")
	case answer.Reason != "" && !rights.Send:
		return forbidden("send to a chat")
	}
	return nil
}

func (q *questions) takeApprovals() (taken []protocol.Approval) {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken, q.approvals = q.approvals, nil
	return taken
}

package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/client/internal/ui/transcript"
	"github.com/agent-code/agent-code/client/internal/ui/tui/paint"
	"github.com/agent-code/agent-code/client/internal/ui/view"
	"github.com/agent-code/agent-code/shared/protocol"
	"github.com/agent-code/agent-code/shared/skill"
)

const spinnerStep = 120 * time.Millisecond

func spinner() paint.Span {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return paint.Accent.Of(string(frames[time.Now().UnixMilli()/spinnerStep.Milliseconds()%int64(len(frames))]) + " ")
}

func working(update progress.Update) paint.Line {
	line := paint.Line{spinner(), paint.Plain.Of(update.Label)}
	if update.Total > 0 || update.Bytes {
		line = append(line, paint.Faint.Of(terminal.Amount(update)))
	}
	return line
}

func statusLine(s *view.State, width int) paint.Line {
	status := s.Status
	right := paint.Line{paint.Faint.Of(cmp.Or(skill.Shorten(status.Model, width/4), "no model"))}
	add := func(worrying bool, text string) {
		right = append(right, paint.Faint.Of(" · "), map[bool]paint.Style{true: paint.Yellow, false: paint.Faint}[worrying].Of(text))
	}
	mode := cmp.Or(s.ComingMode, status.Mode)
	add(mode != protocol.ModeAsk && mode != protocol.ModeConfined, string(mode))
	if status.Sandbox != "" {
		add(status.SandboxWarning() != "", status.SandboxLabel())
	}
	if status.RunningJobs > 0 {
		add(false, transcript.Count(status.RunningJobs, "job"))
	}
	add(status.Context() >= 80, fmt.Sprintf("%d%% context", status.Context()))
	if status.Sync.Phase != "" {
		add(status.Sync.Error != "", status.Sync.Text)
	}
	if cost := status.Cost(); cost != "" {
		add(false, cost)
	}
	left := paint.Line{paint.Bold.Of(" " + filepath.Join(filepath.Base(status.Workspace), status.Dir))}
	if status.Worktree != nil {
		left = append(left, paint.Accent.Of(" ⎇ "+status.Worktree.Branch))
	}
	if status.Linked != "" {
		left = append(left, paint.Faint.Of(" ⇄ "+status.Linked))
	}
	if s.At.Page != page.Chat && slices.ContainsFunc(s.Dialogs, func(d page.Dialog) bool { return d.Approval }) {
		left, right = paint.Line{paint.Yellow.Of(" A task needs your answer. Alt+1 goes to the chat.")}, nil
	}
	right = append(right, paint.Plain.Of(" ")).Fit(width - 10)
	left = left.Fit(width - right.Width() - 1)
	return slices.Concat(left, paint.Line{paint.Plain.Of(strings.Repeat(" ", max(0, width-left.Width()-right.Width())))}, right)
}

// othersLine shows the other chats that are at work, if there are any.
func othersLine(others []protocol.Summary, width int) []paint.Line {
	if len(others) == 0 {
		return nil
	}
	waiting := 0
	var names paint.Line
	for _, other := range others {
		mark, style := "  ● ", paint.Faint
		if other.State == protocol.Waiting {
			mark, style, waiting = "  ? ", paint.Yellow, waiting+1
		}
		names = append(names, style.Of(mark+page.ProjectName(other)+": "+skill.Shorten(other.Title, 28)))
	}
	line := paint.Line{paint.Accent.Of(" Alt+J")}
	if waiting > 0 {
		line = append(line, (paint.Yellow | paint.Bold).Of(fmt.Sprintf(" %d waiting for you", waiting)))
	}
	if running := len(others) - waiting; running > 0 {
		line = append(line, paint.Faint.Of(fmt.Sprintf(" %d running", running)))
	}
	return []paint.Line{append(line, names...).Fit(width)}
}

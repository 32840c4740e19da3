//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// TestWindow has its cases share one browser, which takes longer to start than most of them take.
func TestWindow(t *testing.T) {
	t.Parallel()
	browser := rig.Chromium(t)
	for name, test := range map[string]func(*testing.T, *rod.Browser){
		"first run":           windowFirstRun,
		"local server":        windowFindsALocalServer,
		"default mode":        windowStartsConfined,
		"approval":            windowApproval,
		"inquiry and plan":    windowInquiryAndPlan,
		"review":              windowReview,
		"rewind":              windowRewind,
		"publish and install": windowPublishAndInstall,
		"personal files":      windowAnswersForPersonalFiles,
		"visibility":          windowPublishSignsWhatWasShownAndCanTakePrivacyBack,
		"guards":              windowGuards,
		"inert HTML":          windowInertHTML,
		"stop and continue":   windowStopAndContinue,
		"reload":              windowReload,
		"streams":             windowStreams,
		"images":              windowImages,
		"branch":              windowBranch,
		"find and copy":       windowFindAndCopy,
		"find, short chat":    windowFindInAShortChat,
		"keyboard":            windowKeyboard,
		"double click":        windowDoubleClick,
		"cancel":              windowCancel,
		"SSH":                 windowSSH,
		"second launch":       windowSecondLaunch,
		"change of workspace": windowChangeWorkspace,
		"narrow":              windowNarrow,
		"going back":          windowGoingBack,
		"links to headings":   windowLinksToHeadings,
		"files":               windowFiles,
		"settings":            windowSettings,
		"MCP":                 windowMCP,
		"MCP sign-in":         windowMCPSignInAndForm,
		"many chats":          windowManyChats,
		"two windows":         windowTwoWindows,
		"drafts":              windowDrafts,
		"worktree":            windowWorktree,
		"closing":             windowClosing,
		"watching":            windowWatching,
		"reopened":            windowReopened,
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}

// guiWindow is agent-code's window.
type guiWindow struct {
	*rig.Window
	server *rig.Process
	origin string
}

func openWindow(t *testing.T, browser *rod.Browser, m *rig.Machine, args ...string) guiWindow {
	t.Helper()
	server, address := m.Serve(args...)
	origin, _, _ := strings.Cut(address, "/#")
	return guiWindow{rig.NewWindow(t, browser, address), server, origin}
}

func (w guiWindow) say(text string) *rig.Window { return w.Enter("textarea", text) }

// finish waits for an answer, and for its task to end.
func (w guiWindow) finish(answer string) *rig.Window { return w.See(".answer", answer).Lose("#stop") }

// answer presses Alt and a letter, once the question is there.
func (w guiWindow) answer(letter input.Key, question ...string) *rig.Window {
	return w.See("form.question", question...).Press(input.AltLeft, letter)
}

// fill types into the dialog that has this text.
func (w guiWindow) fill(dialog string, texts ...string) *rig.Window {
	return w.See("dialog form:not([aria-busy])", dialog).Enter("dialog input", texts...)
}

// standIn puts a program first on the PATH that only notes its arguments, a line for each call.
func (c *coder) standIn(program string) (calls func() []string) {
	dir := c.Path("../programs")
	c.Write(dir+"/"+program+".calls", "")
	c.Write(dir+"/"+program, fmt.Sprintf("#!/bin/sh\necho \"$*\" >> '%s/%s.calls'\n", dir, program))
	c.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() []string {
		lines := strings.Split(c.Read(dir+"/"+program+".calls"), "\n")
		return lines[:len(lines)-1]
	}
}

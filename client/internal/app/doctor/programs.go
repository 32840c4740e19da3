package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool/browser"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/proc"
)

// versionOf returns the first line that the program prints for --version.
func versionOf(ctx context.Context, env environ.Env, program string) (string, error) {
	cmd := proc.Command(ctx, env, program, "--version")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s does not run: %w", program, err)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return line, nil
}

func python(ctx context.Context, a *app.App) Check {
	const fix = "Skills with a skill.py need Python 3.10 or later. Install it (apt install python3), or name it with `agent-code config set python PATH`."
	version, err := versionOf(ctx, a.Settings.Env, a.Settings.Python)
	if err != nil {
		return from(Warn, err, fix)
	}
	var minor int
	if _, err := fmt.Sscanf(version, "Python 3.%d", &minor); err != nil || minor < 10 {
		return Check{Status: Warn, Detail: version + " is too old", Fix: fix}
	}
	return ok(version)
}

func gitProgram(ctx context.Context, a *app.App) Check {
	version, err := versionOf(ctx, a.Env, "git")
	if err != nil {
		return from(Warn, err, "Without it, chats are found by folder name and work cannot be handed over. Install it (apt install git).")
	}
	return ok(version)
}

func chromium(ctx context.Context, a *app.App) Check {
	const fix = "The browser tool needs Chromium or Chrome. Install one, or name it with `agent-code config set browser.path PATH`."
	path, err := browser.Find(a.Settings.Env, a.Settings.Browser.Path)
	if err != nil {
		return from(Warn, err, fix)
	}
	version, err := versionOf(ctx, a.Settings.Env, path)
	if err != nil {
		return from(Warn, err, fix)
	}
	return ok(version)
}

// firefox is only reported: the browser tool speaks a protocol that it lacks.
func firefox(ctx context.Context, a *app.App) Check {
	for _, program := range []string{"firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"} {
		if version, err := versionOf(ctx, a.Env, program); err == nil {
			return ok(version + "; the browser tool uses Chromium only")
		}
	}
	return ok("not installed, and not needed")
}

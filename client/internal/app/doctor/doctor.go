// Package doctor checks this machine's set-up.
//
// Its report is meant to be pasted into a bug report, so no check may put a secret in it.
// In Examine, only what stops the agent from working at all is a failure; the rest are warnings.
package doctor

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

const timeout = 15 * time.Second

// Status is how a check went.
type Status string

// The statuses.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
	// Fixed is a weakness that Security has just mended.
	Fixed Status = "fixed"
)

// Check is one finding. Fix is set unless it is OK or Fixed.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`

	// err is the failure behind it, if there is one.
	err error
}

// Report is all findings.
type Report struct {
	Version string  `json:"version"`
	System  string  `json:"system"`
	OK      bool    `json:"ok"`
	Checks  []Check `json:"checks"`
}

type examination struct {
	name string
	run  func(context.Context, *app.App) Check
}

// Examine runs the checks side by side. If the settings could not be loaded, a is nil and
// broken says why; then only the checks that need no settings run. builtin has the names of our slash commands.
func Examine(ctx context.Context, version string, a *app.App, broken error, builtin []string) Report {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	all := []examination{
		{"settings", settings}, {"key store", keyStore}, {"model", modelEndpoint}, {"workspace", workspaceFolder}, {"python", python},
		{"git", gitProgram}, {"chromium", chromium}, {"firefox", firefox}, {"sandbox", sandbox}, {"registry", registry},
		{"sync", syncState}, {"instructions", instructionFiles}, {"definitions", definitions(builtin)}, {"other agents", otherAgents},
	}
	if broken != nil {
		a = &app.App{Options: app.Options{Env: environ.Current()}}
		all = []examination{
			{"settings", func(context.Context, *app.App) Check { return from(Fail, broken, "Correct the setting that is named.") }},
			{"git", gitProgram}, {"firefox", firefox},
		}
	}
	report := Report{Version: version, System: runtime.GOOS + "/" + runtime.GOARCH, Checks: make([]Check, len(all))}
	var group sync.WaitGroup
	for i, e := range all {
		group.Go(func() {
			report.Checks[i] = e.run(ctx, a)
			report.Checks[i].Name = e.name
		})
	}
	group.Wait()
	report.OK = !slices.ContainsFunc(report.Checks, func(c Check) bool { return c.Status == Fail })
	return report
}

func ok(detail string) Check { return Check{Status: OK, Detail: detail} }

// from uses the next step that our errors give after their first line, or else fix.
func from(status Status, err error, fix string) Check {
	detail, advice, advises := strings.Cut(err.Error(), "\n")
	if advises {
		fix = advice
	}
	return Check{Status: status, Detail: detail, Fix: fix, err: err}
}

// Advise makes each failure's remedy its fix. explain words an error with that after its first line.
func (r *Report) Advise(explain func(error) string) {
	for i, check := range r.Checks {
		if check.err == nil {
			continue
		}
		if _, advice, advises := strings.Cut(explain(check.err), "\n"); advises {
			r.Checks[i].Fix = advice
		}
	}
}

package doctor

import (
	"context"
	"runtime"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/scan"
)

// weakness is one thing that makes this machine less safe.
type weakness struct {
	detail, fix string
	// mend is nil unless it can be done with no loss and no decision. done says what it did.
	mend func(ctx context.Context) error
	done string
}

// audit looks for one kind of weakness. clean is what the report says if it finds none.
type audit struct {
	name, clean string
	find        func(context.Context, *app.App) ([]weakness, error)
}

// Security reports what weakens this machine, and with fix mends what it safely can. Each weakness
// that remains is a failure. It needs no network. If the settings could not be loaded, a is nil and broken says why.
func Security(ctx context.Context, version string, a *app.App, broken error, fix bool) Report {
	confined := ""
	if broken == nil {
		confined = describeSandbox(ctx, a)
	}
	// Modes come first, because the secret store refuses a file that others can read.
	audits := []audit{
		{"file modes", "only you can open the settings, secrets and chats", openFiles},
		{"sandbox", confined, missingSandbox},
		{"rules", "no allow rule is wide", wideRules},
		{"keys", "none is written out in the settings", plainKeys},
		{"registries", "none is reached over plain HTTP", plainRegistries},
		{"skills", "none is edited or known to be revoked", unsoundSkills},
		{"tokens", "none is old or lasts for ever", lastingTokens},
	}
	if broken != nil {
		audits = append(audits[:1], audit{name: "settings", find: func(context.Context, *app.App) ([]weakness, error) {
			return nil, broken
		}})
	} else {
		refreshLogs(ctx, a)
	}
	report := Report{Version: version, System: runtime.GOOS + "/" + runtime.GOARCH, OK: true}
	for _, one := range audits {
		for _, check := range one.run(ctx, a, fix) {
			// A rule or an error may quote a token.
			check.Name, check.Detail, check.Fix = one.name, scan.Mask(check.Detail), scan.Mask(check.Fix)
			report.Checks = append(report.Checks, check)
			report.OK = report.OK && check.Status != Fail
		}
	}
	return report
}

func (one audit) run(ctx context.Context, a *app.App, fix bool) []Check {
	found, err := one.find(ctx, a)
	var checks []Check
	for _, w := range found {
		checks = append(checks, w.check(ctx, fix))
	}
	if err != nil {
		checks = append(checks, from(Fail, err, "Mend that, and run this again."))
	}
	if checks == nil {
		return []Check{ok(one.clean)}
	}
	return checks
}

func (w weakness) check(ctx context.Context, fix bool) Check {
	if w.mend == nil || !fix {
		return Check{Status: Fail, Detail: w.detail, Fix: w.fix}
	}
	if err := w.mend(ctx); err != nil {
		failure := from(Fail, err, "Mend that, and run this again.")
		failure.Detail = w.detail + ", and that could not be mended: " + failure.Detail
		return failure
	}
	return Check{Status: Fixed, Detail: w.done}
}

const fixCommand = "`agent-code doctor --security --fix`"

// pathsOf also serves while the settings are broken.
func pathsOf(a *app.App) (config.Paths, error) {
	if a == nil {
		return config.DefaultPaths(environ.Current())
	}
	return a.Settings.Paths, nil
}

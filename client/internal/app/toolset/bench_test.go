//go:build linux

package toolset_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

// shell returns a function that runs a line as the model does, in the mode confined, with a kind of sandbox.
func (m *machine) shell(kind string, allow ...string) func(line string) string {
	settings := m.settings()
	settings.Sandbox.Kind = kind
	set := m.tools(toolset.Options{Settings: settings, Root: m.home + "/project"})
	for _, text := range append(allow, "shell") {
		rules, err := permission.ParseSaved(text)
		m.check(err)
		set.Gate.Change(func(p *permission.Policy) { p.Mode, p.Allow = permission.Confined, append(p.Allow, rules...) })
	}
	shell := set.Shell().Tools()[0]
	return func(line string) string {
		action, err := shell.Prepare(m.Context(), json.RawMessage(fmt.Sprintf(`{"command":%q}`, line)))
		m.check(err)
		m.check(set.Gate.Permit(m.Context(), shell.Name, action))
		result, err := action.Run(m.Context())
		m.check(err)
		if result.IsError {
			m.Fatal(result.Text)
		}
		return result.Text
	}
}

// inTurns reports the median of what measure gives without a sandbox, and with the kind.
func inTurns(b *testing.B, m *machine, kind string, allow []string, measure func(run func(string) string) float64) {
	m.runner(m.settings(), m.home+"/project") // It skips where there is no sandbox.
	shells := map[string]func(string) string{"bare": m.shell(toolset.None), "sandboxed": m.shell(kind, allow...)}
	figures := map[string][]float64{}
	for _, run := range shells {
		measure(run)
	}
	for b.Loop() {
		for unit, run := range shells {
			figures[unit] = append(figures[unit], measure(run))
		}
	}
	for unit, all := range figures {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], unit)
	}
}

// BenchmarkCommand measures milliseconds, in repositories with a .env to hide.
func BenchmarkCommand(b *testing.B) {
	for _, c := range []struct{ name, kind, fill string }{
		{"small", toolset.Bubblewrap, "true"},
		{"landlock", toolset.Landlock, "true"},
		{"large", toolset.Bubblewrap, `cp -r "$(go env GOROOT)/src" project/src`},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := newMachine(b)
			m.outside(c.fill + "; cd project; chmod -R u+w .; git init -q; git add .; git -c gc.auto=0 commit -qm first; echo A=b >.env")
			inTurns(b, m, c.kind, nil, func(run func(string) string) float64 {
				began := time.Now()
				run("umask")
				return time.Since(began).Seconds() * 1000
			})
		})
	}
}

// BenchmarkDownload measures the megabytes a second that curl gets over TLS, through the proxy.
func BenchmarkDownload(b *testing.B) {
	sandboxtest.NeedProgram(b, "curl")
	for _, c := range []struct {
		name       string
		size, rate float64
	}{{"gigabit", 100e6, 125e6}, {"unlimited", 1e9, 1e15}} {
		b.Run(c.name, func(b *testing.B) {
			block := make([]byte, 256<<10)
			site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				began := time.Now()
				for sent := 0.0; sent < c.size; sent += float64(len(block)) {
					time.Sleep(time.Duration(sent/c.rate*float64(time.Second)) - time.Since(began))
					_, _ = w.Write(block)
				}
			}))
			defer site.Close()
			m := newMachine(b)
			inTurns(b, m, toolset.Bubblewrap, []string{"host(" + site.Listener.Addr().String() + ")"}, func(run func(string) string) float64 {
				rate, err := strconv.ParseFloat(run("curl -fsSk --noproxy '' -o /dev/null -w '%{speed_download}' "+site.URL), 64)
				m.check(err)
				return rate / 1e6
			})
		})
	}
}

//go:build linux

package landlock_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/landlock"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

type files = map[string]string

// ubuntuABI is that of Ubuntu 24.04's first kernel.
const ubuntuABI = 4

// machine is a scratch home folder with a workspace in it.
type machine struct {
	testing.TB
	confine.Options
	runner *confine.Runner
}

func newMachine(t testing.TB, abi int) *machine {
	home := t.TempDir()
	data := home + "/.local/share/agent-code"
	m := &machine{TB: t, Options: confine.Options{
		Backend: landlock.Backend{MaxABI: abi}, Network: sandbox.NoNetwork,
		Host: sandbox.NewHost(environ.Current()), Root: home + "/project", Home: home,
		StateDir: data + "/sandbox", CacheDir: data + "/sandbox/cache", Hidden: []string{data},
	}}
	t.Cleanup(m.Host.Close)
	sandboxtest.Need(t, m.Backend.Check(t.Context(), m.Network))
	sandboxtest.Write(t, home, files{
		"project/file": "text\n", ".gitconfig": "[user]\nname = a\nemail = a@example.com\n",
	})
	return m
}

// atEachABI runs a test as Ubuntu 24.04's kernel would, and with all that this one has.
func atEachABI(t *testing.T, test func(t *testing.T, abi int)) {
	t.Run(fmt.Sprint("ABI ", ubuntuABI), func(t *testing.T) { test(t, ubuntuABI) })
	t.Run("newest", func(t *testing.T) { test(t, 0) })
}

func (m *machine) confined() *confine.Runner {
	if m.runner == nil {
		m.runner = confine.New(m.Options)
		m.Cleanup(m.runner.Close)
	}
	return m.runner
}

func (m *machine) on(other sandboxtest.Machine) *confine.Runner {
	m.Home, m.Root, m.Network = other.Home, other.Workspace, other.Network
	return m.confined()
}

func (m *machine) expect(script, want string) {
	m.Helper()
	if got := sandboxtest.Must(m, m.confined(), m.Root, script); got != want {
		m.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

// onlyOutside wants each script to fail in the sandbox, and then to work without it.
func (m *machine) onlyOutside(scripts ...string) {
	m.Helper()
	for _, script := range scripts {
		if output, status := sandboxtest.Try(m, m.confined(), m.Root, script); status == 0 {
			m.Errorf("%s\nsucceeded: %s", script, output)
		}
		m.outside(script)
	}
}

// outside runs a script in the workspace, unconfined.
func (m *machine) outside(script string) string {
	m.Helper()
	return sandboxtest.Must(m, m.Host, m.Root, "set -e; export HOME='"+m.Home+"'; "+script)
}

func TestConforms(t *testing.T) {
	atEachABI(t, func(t *testing.T, abi int) {
		sandboxtest.Run(t, func(t *testing.T, workspace string) sandbox.Runner {
			m := newMachine(t, abi)
			m.Root = workspace
			return m.confined()
		})
	})
}

func TestConfines(t *testing.T) {
	atEachABI(t, func(t *testing.T, abi int) {
		sandboxtest.RunConfining(t, func(t *testing.T, on sandboxtest.Machine) sandboxtest.Confining {
			return newMachine(t, abi).on(on)
		})
	})
}

func TestRealWork(t *testing.T) {
	atEachABI(t, func(t *testing.T, abi int) {
		sandboxtest.RunRealWork(t, func(t *testing.T, on sandboxtest.Machine) sandbox.Runner {
			return newMachine(t, abi).on(on)
		})
	})
}

// BenchmarkCommand runs an empty command in a repository, with the real home folder's tool chains.
func BenchmarkCommand(b *testing.B) {
	m := newMachine(b, ubuntuABI)
	m.outside("git init -q")
	m.Home, m.Network = os.Getenv("HOME"), sandbox.Filtered
	for name, runner := range map[string]sandbox.Runner{"host": m.Host, "landlock": m.confined()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sandboxtest.Must(b, runner, m.Root, ":")
			}
		})
	}
}

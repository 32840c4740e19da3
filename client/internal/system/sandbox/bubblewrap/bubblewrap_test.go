//go:build linux

package bubblewrap_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/bubblewrap"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

type files = map[string]string

// machine is a scratch home folder with a workspace in it.
type machine struct {
	testing.TB
	confine.Options
	runner *confine.Runner
}

func newMachine(t testing.TB) *machine {
	home := t.TempDir()
	data := home + "/.local/share/agent-code"
	m := &machine{TB: t, Options: confine.Options{
		Network: sandbox.NoNetwork,
		Host:    sandbox.NewHost(environ.Current()), Root: home + "/project", Home: home,
		StateDir: data + "/sandbox", CacheDir: data + "/sandbox/cache",
		Readable: []string{data + "/skills", data + "/absent"}, Hidden: []string{data, home + "/.config/agent-code"},
	}}
	t.Cleanup(m.Host.Close)
	sandboxtest.Need(t, bubblewrap.Backend{Host: m.Host, Root: m.Root}.Check(t.Context(), m.Network))
	sandboxtest.Write(t, home, files{"project/file": "text\n", ".gitconfig": "[user]\nname = \"alice \\\"a\\\" b\"\nemail = alice@example.com\n" +
		"[http]\nextraHeader = SECRET\n[core]\nexcludesFile = ~/ignored\n", "ignored": "*.swp\n"})
	return m
}

// export sets a variable for the commands from now on, and not for this process.
func (m *machine) export(name, value string) {
	m.Host = sandbox.NewHost(environ.Of(append(m.Host.Env().List(), name+"="+value)))
	m.Cleanup(m.Host.Close)
	m.runner = nil
}

func (m *machine) confined() *confine.Runner {
	if m.runner == nil {
		m.Backend = bubblewrap.Backend{Host: m.Host, Root: m.Root}
		m.runner = confine.New(m.Options)
		m.Cleanup(m.runner.Close)
	}
	return m.runner
}

func (m *machine) must(script string) string {
	m.Helper()
	return sandboxtest.Must(m, m.confined(), m.Root, script)
}

func (m *machine) expect(script, want string) {
	m.Helper()
	if got := m.must(script); got != want {
		m.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func (m *machine) refuses(scripts ...string) {
	m.Helper()
	for _, script := range scripts {
		if output, status := sandboxtest.Try(m, m.confined(), m.Root, script); status == 0 {
			m.Errorf("%s\nsucceeded: %s", script, output)
		}
	}
}

// outside runs a script unconfined, in the scratch home.
func (m *machine) outside(script string) string {
	m.Helper()
	return sandboxtest.Must(m, m.Host, m.Home, "set -e; export HOME=$PWD; "+script)
}

func TestConforms(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T, workspace string) sandbox.Runner {
		m := newMachine(t)
		m.Root = workspace
		return m.confined()
	})
}

func TestConfines(t *testing.T) {
	sandboxtest.RunConfining(t, func(t *testing.T, on sandboxtest.Machine) sandboxtest.Confining {
		m := newMachine(t)
		m.Home, m.Root, m.Network = on.Home, on.Workspace, on.Network
		return m.confined()
	})
}

func TestSecretsAreOutOfSight(t *testing.T) {
	m := newMachine(t)
	m.Hidden = append(m.Hidden, m.Root+"/deep/config")
	sandboxtest.Write(t, m.Home, files{
		".ssh/id_ed25519": "SECRET", ".config/agent-code/secrets.json": "SECRET", ".local/share/agent-code/chats.db": "SECRET",
		".local/share/keyrings/login": "SECRET", "project/deep/config/key": "SECRET", ".cargo/credentials.toml": "SECRET",
		".cargo/config.toml": "[registry]\ntoken = \"SECRET\"\n[net]\nretry = 7\n", ".cargo/bin/tool": "#!/bin/sh\necho tool",
		".npmrc":         "registry=https://alice:SECRET@npm.example/\r\n//npm.example/:_authToken=SECRET\r\n; SECRET\r\n",
		"node/etc/npmrc": "SECRET", "node/include/node/h": "", "node/share/data": "data\n", "node/bin/other": "#!/bin/sh\ncat ~/node/share/data",
		".local/share/agent-code/skills/pdf/SKILL.md": "skill\n",
	})
	m.export("PATH", m.Home+":"+m.Home+"/.cargo/bin:"+m.Home+"/node/bin:"+m.Home+"/.local/bin:"+os.Getenv("PATH"))
	m.export("CARGO_HOME", "")
	for _, name := range []string{"OPENAI_API_KEY", "GITHUB_TOKEN", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS"} {
		m.export(name, "HUSH"+"HUSH")
	}
	m.expect(`grep -Rls SECRET ~; grep -ls 'HUSH[H]USH' /proc/[0-9]*/environ; echo "${GITHUB_TOKEN-unset}"`, "unset\n")
	m.expect(`tool; other; cat ~/.local/share/agent-code/skills/pdf/SKILL.md ~/.npmrc; grep retry $CARGO_HOME/config.toml`,
		"tool\ndata\nskill\nregistry=https://npm.example/\r\nretry = 7\n")
	m.refuses("mv deep moved", fmt.Sprintf("grep -q bubblewrap.test /proc/%d/cmdline", os.Getpid()))
}

func TestOnlyItsOwnFoldersAreWritable(t *testing.T) {
	m := newMachine(t)
	sandboxtest.Write(t, m.Home, files{".local/share/agent-code/skills/a": "", ".pyenv/version": ""})
	m.refuses("touch ~/.bashrc", "touch ../beside", "touch ~/.pyenv/x", "touch ~/.local/share/agent-code/skills/x", "test -w /usr", "test -w /etc")
	m.expect("grep CapEff /proc/self/status", "CapEff:\t0000000000000000\n")
	m.must("echo 1 >new; echo 2 >/tmp/kept; echo 3 >~/.cache/kept")
	m.expect("cat new /tmp/kept $XDG_CACHE_HOME/kept", "1\n2\n3\n")
	m.outside("test -e project/new; test ! -e .cache")
}

func TestPlantedLinksShowNothing(t *testing.T) {
	m := newMachine(t)
	m.Readable = append(m.Readable, m.Root+"/skills")
	m.export("PATH", m.Root+"/bin:"+m.Root+"/tools:"+os.Getenv("PATH"))
	sandboxtest.Write(t, m.Home, files{".ssh/key": "SECRET", "other/.git/HEAD": "", "other/.git/config": "SECRET"})
	m.must(`ln -s ~/.ssh skills; ln -s ~/.ssh tools; echo "gitdir: $HOME/other/.git" >.git; mkdir bin; ln -s /bin/false bin/bwrap`)
	m.expect("grep -Rls SECRET ~; echo none", "none\n")
}

func TestWorkspaceBehindALink(t *testing.T) {
	m := newMachine(t)
	m.outside("ln -s project shortcut")
	m.Root = m.Home + "/shortcut"
	m.expect("cat ~/shortcut/file; pwd", "text\n"+m.Root+"\n")
}

func TestHomeAsWorkspaceIsRefused(t *testing.T) {
	m := newMachine(t)
	m.Root = m.Home
	if _, err := m.confined().Start(t.Context(), sandbox.Spec{Script: "true"}); err == nil || !strings.Contains(err.Error(), "project's folder") {
		t.Errorf("got %v", err)
	}
}

func TestSocketsAndNetwork(t *testing.T) {
	python := sandboxtest.NeedProgram(t, "/usr/bin/python3")
	listen := func(network, address string) net.Addr {
		l, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { l.Close() })
		return l.Addr()
	}
	connect := func(address string) string {
		return fmt.Sprintf(`%s -Sc 'import socket; socket.socket(socket.AF_UNIX).connect("%s")'`, python, strings.Replace(address, "@", `\0`, 1))
	}
	server := fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port)
	newMachine(t).refuses(server)

	m := newMachine(t)
	m.Network = sandbox.Open
	m.must(server)
	m.must(connect(listen("unix", m.Root+"/own").String()))
	m.export("SSH_AUTH_SOCK", m.Root+"/agent")
	// This one is the process's own, and not the chat's.
	t.Setenv("XDG_RUNTIME_DIR", m.Root+"/run")
	m.outside("mkdir project/run")
	addresses := []string{m.Root + "/agent", m.Root + "/run/bus", t.TempDir() + "/s"}
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 && abi >= 6 {
		addresses = append(addresses, "@"+m.Root)
	}
	for _, address := range addresses {
		listen("unix", address)
		m.outside(connect(address))
		m.refuses(connect(address))
	}
	m.expect("find /run/ /var/run/ -type s", "")
}

func TestCheckNamesTheCause(t *testing.T) {
	for complaint, want := range map[string]string{
		"": "apt install bubblewrap",
		"bwrap: Creating new namespace failed (ENOSPC)": "max_user_namespaces",
		"bwrap: loopback: Failed RTM_NEWADDR":           "AppArmor",
	} {
		bin := t.TempDir()
		host := sandbox.NewHost(environ.Of([]string{"PATH=" + bin}))
		t.Cleanup(host.Close)
		if complaint != "" {
			sandboxtest.Write(t, bin, files{"bwrap": "#!/bin/sh\necho '" + complaint + "'; exit 1"})
		}
		root := t.TempDir()
		runner := confine.New(confine.Options{
			Backend: bubblewrap.Backend{Host: host, Root: root}, Host: host, Root: root, Home: t.TempDir(),
			StateDir: t.TempDir(), CacheDir: t.TempDir(),
		})
		t.Cleanup(runner.Close)
		_, startErr := runner.Start(t.Context(), sandbox.Spec{Script: "true"})
		for _, err := range []error{runner.Check(t.Context()), startErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

//go:build linux

package landlock_test

import (
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func TestSecretsAmongToolsStayHidden(t *testing.T) {
	atEachABI(t, func(t *testing.T, abi int) {
		m := newMachine(t, abi)
		sandboxtest.Write(t, m.Home, files{
			"node/etc/npmrc": "SECRET", "node/etc/other": "other\n", "node/include/node/h": "",
			"node/bin/tool": "#!/bin/sh\necho tool", ".ssh/key": "SECRET", ".local/share/agent-code/chats.db": "SECRET",
		})
		m.Host = sandbox.NewHost(environ.Of([]string{"PATH=" + m.Home + "/node/bin:" + os.Getenv("PATH")}))
		t.Cleanup(m.Host.Close)
		m.expect("tool; cat ~/node/etc/other; ls ../node/etc", "tool\nother\nnpmrc\nother\n")
		m.onlyOutside("cat ../node/etc/npmrc", "ls ../.ssh", "cat ../.local/share/agent-code/chats.db",
			"touch ../node/x", "mv ../.ssh/key .", "ls /dev/pts")
		m.expect("grep CapEff /proc/self/status", "CapEff:\t0000000000000000\n")
	})
}

func TestOwnSettingsInTheWorkspaceFailClosed(t *testing.T) {
	m := newMachine(t, 0)
	m.Hidden = append(m.Hidden, m.Root+"/deep/config")
	_, err := m.confined().Start(t.Context(), sandbox.Spec{Script: "true"})
	if err == nil || !strings.Contains(err.Error(), "cannot hide "+m.Root+"/deep/config") {
		t.Errorf("got %v", err)
	}
}

func TestAttributesChangeOnlyInWritableFolders(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	atEachABI(t, func(t *testing.T, abi int) {
		m := newMachine(t, abi)
		m.Readable = []string{m.Home + "/shown"}
		m.outside("mkdir ../shown; echo text >../shown/file; ln -s ../shown/file link")
		for _, change := range []string{
			"os.chmod(f, 0o640)", "os.chmod(os.open(f, 0), 0o640)", "os.chmod(f, 0o640, dir_fd=os.open('.', 0))",
			"os.chmod('/proc/self/fd/%d' % os.open(f, os.O_PATH), 0o640)", "os.chown(f, -1, os.getgid())",
			"os.utime(f)", "os.utime(os.open(f, 0), (1, 2))", "os.truncate(f, 1)",
			"os.setxattr(f, 'user.a', b'b')", "os.removexattr(f, 'user.a')",
		} {
			m.expect(py("f = 'file'; "+change), "")
			m.onlyOutside(py("f = 'link'; " + change))
		}
		m.expect("chmod 751 file; touch -d @5.25 file; touch -hd @7 link; stat -c '%a %.2Y' file link",
			"751 5.25\n777 7.00\n")
		if os.Getuid() == 0 {
			m.onlyOutside("chown 1234 file")
		}
	})
}

func TestSharedMemoryIsItsOwn(t *testing.T) {
	sandboxtest.NeedProgram(t, python)
	m := newMachine(t, ubuntuABI)
	theirs, err := os.CreateTemp("/dev/shm", "test")
	sandboxtest.Need(t, err)
	defer os.Remove(theirs.Name())
	defer theirs.Close()
	name := "'" + theirs.Name() + "'"
	m.onlyOutside("cat "+name, py("os.open("+name+", os.O_RDWR | os.O_NOFOLLOW)"), py("os.unlink("+name+")"))

	segment := strings.TrimSpace(m.outside(py("print(c.shmget(0, 1, 0o600))")))
	m.onlyOutside(py("assert c.shmctl(" + segment + ", 0, 0) == 0"))
	m.expect(py("own = c.shmget(0, 1, 0o600); print(c.shmat(own, 0, 0) != -1, c.shmctl(own, 0, 0))"), "True 0\n")
}

func TestCargosSettingsAboveTheWorkspaceAreReadIfHarmless(t *testing.T) {
	m := newMachine(t, ubuntuABI)
	sandboxtest.Write(t, m.Home, files{".cargo/config.toml": "# mine\n[net]\nretry = 7\n"})
	m.expect("grep retry ../.cargo/config.toml", "retry = 7\n")
	m.outside(`printf '[registry]\ntoken = "SECRET"\n' >>../.cargo/config.toml`)
	m.onlyOutside("cat ../.cargo/config.toml")
}

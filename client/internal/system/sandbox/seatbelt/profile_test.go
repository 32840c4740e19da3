//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

var errRecorded = errors.New("recorded")

// recorder is the real Backend, but for keeping the command in place of running it.
type recorder struct {
	Backend
	command *[]string
}

func (r recorder) Launch(plan confine.Plan, _ confine.Starter) (func(), error) {
	return r.Backend.Launch(plan, func(command []string, _ ...*os.File) error {
		*r.command = command
		return errRecorded
	})
}

// machine is a scratch home folder with a repository in it.
type machine struct {
	*testing.T
	confine.Options
	data string
}

func newMachine(t *testing.T, project string) machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, data := home+"/work/"+project, home+"/data"
	sandboxtest.Write(t, home, map[string]string{
		".ssh/key": "", ".npmrc": "fund=false\n//a.test/:_authToken=SECRET\n", "work/other/file": "", "bin/agent": "",
		".cargo/bin/cargo": "", ".cargo/credentials.toml": "", "data/skills/a/SKILL.md": "", "data/chats/1": "",
	})
	sandboxtest.Write(t, root, map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", ".git/config": "[core]\n", ".git/hooks/pre-commit": "",
		"app/deep/.env": "", "pay/list": "", "data/large": "",
	})
	host := sandbox.NewHost(environ.Of([]string{"HOME=" + home, "PATH=" + home + "/.cargo/bin:/usr/bin:/bin"}))
	t.Cleanup(host.Close)
	return machine{t, confine.Options{
		Host: host, Root: root, Home: home, Network: sandbox.Filtered,
		StateDir: data + "/state", CacheDir: data + "/cache",
		Readable: []string{data + "/skills"}, Hidden: []string{data},
	}, data}
}

// profileFor has confine lay a sandbox out for the limits, and returns what sandbox-exec would be given.
func (m machine) profileFor(limits sandbox.Limits) evaluator {
	m.Helper()
	var command []string
	program := &Program{source: m.Home + "/bin/agent", since: time.Now().Add(time.Hour)}
	m.Backend = recorder{Backend{Program: program, Dir: m.data + "/seatbelt"}, &command}
	runner := confine.New(m.Options)
	defer runner.Close()
	if _, err := runner.Start(m.Context(), sandbox.Spec{Script: "true", Limits: limits}); !errors.Is(err, errRecorded) {
		m.Fatal(err)
	}
	return evaluate(m.T, command)
}

func TestFiles(t *testing.T) {
	m := newMachine(t, "project")
	e := m.profileFor(sandbox.Limits{})
	e.wantRights("lrwmc", m.Root+"/new", m.Root+"/app", m.Root+"/.git/index", m.StateDir+"/tmp/a", m.CacheDir+"/go/a")
	e.wantRights("lrwc", m.Root, m.Root+"/.git", m.StateDir+"/tmp")
	e.wantRights("lr", m.Root+"/.git/config", m.Root+"/.git/hooks", m.Root+"/.git/hooks/new", "/usr/bin/git",
		m.Home+"/.cargo/bin/cargo", m.data+"/skills/a/SKILL.md", m.StateDir+"/settings/empty", e.program)
	e.wantRights("l", m.Home, m.Home+"/work", m.data, filepath.Dir(e.program))
	e.wantRights("", m.Home+"/.ssh", m.Home+"/.ssh/key", m.Home+"/.npmrc", m.Home+"/.zshrc", m.Home+"/work/other/file",
		m.Root+"-old/file", m.Home+"/.cargo/credentials.toml", m.data+"/chats/1", m.StateDir+"/canary")
}

func TestLimits(t *testing.T) {
	m := newMachine(t, "project")
	e := m.profileFor(sandbox.Limits{
		Hidden: []string{m.Root + "/app/deep/.env", m.Root + "/pay"}, ReadOnly: []string{m.Root + "/data/large"},
		StandIns: map[string]string{m.Root + "/.git/config": "[core]\n"},
	})
	e.wantRights("l", m.Root+"/app/deep/.env", m.Root+"/pay", m.Root+"/.git/config")
	e.wantRights("", m.Root+"/pay/list")
	e.wantRights("lr", m.Root+"/data/large")
	e.wantRights("lrwc", m.Root+"/app", m.Root+"/app/deep", m.Root+"/data")
	e.wantRights("lrwmc", m.Root+"/app/deep/.env.example", m.Root+"/payroll", m.Root+"/data/new")

	e = m.profileFor(sandbox.Limits{Workspace: sandbox.ReadAccess, Apart: "reader"})
	e.wantRights("lr", m.Root+"/pay/list", m.Root+"/.git/index")
	e.wantRights("", m.StateDir+"/tmp/a", m.CacheDir+"/go/a")
	m.profileFor(sandbox.Limits{Workspace: sandbox.NoAccess, Apart: "blind"}).wantRights("", m.Root, m.Root+"/pay/list")
}

// The system's /tmp and /var are such links.
func TestAWorkspaceBehindALink(t *testing.T) {
	m := newMachine(t, "project")
	target, link := m.Root, m.Home+"/short"
	if err := os.Symlink("work/project", link); err != nil {
		t.Fatal(err)
	}
	m.Root = link
	e := m.profileFor(sandbox.Limits{})
	e.wantRights("l", link)
	e.wantRights("lrwmc", target+"/new")
}

func TestNamesNeverBecomeRules(t *testing.T) {
	plain := newMachine(t, "project")
	want := plain.profileFor(sandbox.Limits{Hidden: []string{plain.Root + "/pay"}})
	for _, name := range []string{
		`")) (allow default) ;`, `back\slash"`, "line\n(allow default)", "a=b", "-DP0=x", ".*[", "%s%d", "ü 日本",
	} {
		m := newMachine(t, name)
		sandboxtest.Write(t, m.Root, map[string]string{name: ""})
		e := m.profileFor(sandbox.Limits{Hidden: []string{m.Root + "/" + name}})
		e.wantRights("l", m.Root+"/"+name)
		e.wantRights("lrwmc", m.Root+"/new")
		e.wantRights("", m.Home+"/.ssh/key")
		if strings.Contains(e.text, name) || len(e.parameters) != len(want.parameters) {
			t.Errorf("%q has changed the profile:\n%s", name, e.text)
		}
	}
}

func TestTheDataVolumeIsNamedAsSeatbeltSeesIt(t *testing.T) {
	plan := confine.Plan{Entries: []confine.Entry{{Kind: confine.Hidden, Path: "/System/Volumes/Data/Users/alice"}}}
	command, err := commandFor(plan, "/usr/bin/true", nil)
	if err != nil {
		t.Fatal(err)
	}
	evaluate(t, command).wantRights("", "/Users/alice/.ssh/key")
}

func service(name string) request {
	return request{operation: "mach-lookup", name: "com.apple." + name}
}

func dial(protocol, address string) request {
	return request{operation: "network-outbound", protocol: protocol, address: address}
}

// openPorts returns the ports of the loopback that the profile names.
func (e evaluator) openPorts() (addresses []string) {
	for _, part := range strings.Split(e.text, `"`) {
		if strings.HasPrefix(part, "localhost:") {
			addresses = append(addresses, part)
		}
	}
	return addresses
}

func TestNetwork(t *testing.T) {
	m := newMachine(t, "project")
	direct := []request{
		dial("tcp", "localhost:5432"), dial("tcp", "a.test:443"), dial("udp", "a.test:53"), service("dnssd.service"),
		{operation: "network-outbound", path: "/private/var/run/mDNSResponder"},
	}
	roundTheProxy := []request{
		service("trustd.agent"), {operation: "network-bind", protocol: "tcp", address: "localhost:3000"},
		{operation: "network-inbound", protocol: "tcp", address: "localhost:3000"},
	}
	for _, approved := range []bool{false, true} {
		m.Network = sandbox.Filtered
		e := m.profileFor(sandbox.Limits{Approved: approved})
		e.want(false, direct...)
		e.want(approved, roundTheProxy...)
		if len(e.openPorts()) != proxies {
			t.Errorf("the open ports are %q", e.openPorts())
		}
		for _, address := range e.openPorts() {
			e.want(true, dial("tcp", address))
			e.want(false, dial("udp", address))
		}

		m.Network = sandbox.NoNetwork
		e = m.profileFor(sandbox.Limits{Approved: approved})
		e.want(false, append(direct, roundTheProxy...)...)
		if len(e.openPorts()) > 0 {
			t.Errorf("with no network, %q are open", e.openPorts())
		}
	}
	m.Network = sandbox.Open
	e := m.profileFor(sandbox.Limits{})
	e.want(true, append(direct, roundTheProxy...)...)
	e.want(false, request{operation: "network-outbound", path: "/private/var/run/docker.sock"})
	m.profileFor(sandbox.Limits{Filtered: true}).want(false, append(direct, roundTheProxy...)...)
}

func TestNamesAreLookedUpThroughAHiddenFolder(t *testing.T) {
	hidden := confine.Entry{Kind: confine.Hidden, Path: "/private/var/run"}
	plan := confine.Plan{Network: sandbox.Open, Entries: []confine.Entry{hidden}}
	command, err := commandFor(plan, "/usr/bin/true", nil)
	if err != nil {
		t.Fatal(err)
	}
	evaluate(t, command).want(true, request{operation: "network-outbound", path: "/private/var/run/mDNSResponder"})
}

func TestWaysOutStayClosedWithAnOpenNetwork(t *testing.T) {
	m := newMachine(t, "project")
	m.Network = sandbox.Open
	e := m.profileFor(sandbox.Limits{Approved: true})
	for _, name := range strings.Fields(`SecurityServer securityd.xpc coreservices.launchservicesd lsd.mapdb
		coreservices.appleevents pasteboard.1 cfprefsd.agent bsd.dirhelper windowserver.active`) {
		e.want(false, service(name))
	}
	for _, operation := range []string{"lsopen", "appleevent-send", "job-creation", "user-preference-write"} {
		e.want(false, request{operation: operation})
	}
	for _, operation := range []string{"signal", "process-info-pidinfo"} {
		e.want(true, request{operation: operation, name: "same-sandbox"})
		e.want(false, request{operation: operation, name: "others"})
	}
	e.want(false, request{operation: "sysctl-read", name: "kern.procargs2.1"})
	e.want(true, request{operation: "sysctl-read", name: fmt.Sprint("kern.proc.uid.", os.Getuid())})
	for _, operation := range []string{"file-read-data", "file-write-data", "file-ioctl"} {
		e.want(false, request{operation: operation, path: "/dev/ttys001"},
			request{operation: operation, path: "/dev/disk0"})
		e.want(true, request{operation: operation, path: "/dev/ttys001", extension: "com.apple.sandbox.pty"},
			request{operation: operation, path: "/dev/null"})
	}
}

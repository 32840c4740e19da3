package sandboxtest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Confining is a runner with a boundary.
type Confining interface {
	sandbox.Runner
	Enforced() sandbox.Enforced
	Servers() []sandbox.Server
}

// Machine is what a Confining runner is made for. The workspace lies in the home folder.
type Machine struct {
	Home, Workspace string
	Network         sandbox.Network
}

// RunConfining tests the boundary of the runners that open makes, as far as they say that they enforce it.
// open closes them through t.Cleanup. All that is tried is aimed at files and listeners of the test's own.
func RunConfining(t *testing.T, open func(t *testing.T, m Machine) Confining) {
	probe := filepath.Join(t.TempDir(), "probe")
	build := exec.Command("go", "build", "-o", probe, "github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, test := range map[string]func(boundary){
		"files":               files,
		"one sandbox":         oneSandbox,
		"git's hooks":         gitHooks,
		"limits":              limits,
		"workspace access":    workspaceAccess,
		"private variables":   privateVariables,
		"no way round":        noWayRound,
		"refused by a guard":  refusedByGuard,
		"allowed by a guard":  allowedByGuard,
		"a company's proxy":   companyProxy,
		"each its own guard":  eachItsOwnGuard,
		"a server inside":     serverInside,
		"no network":          noNetwork,
		"a skill's own hosts": filteredByLimits,
	} {
		t.Run(name, func(t *testing.T) {
			home, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			b := boundary{T: t, Machine: Machine{home, filepath.Join(home, "project"), sandbox.Filtered}, open: open}
			Write(t, home, map[string]string{".ssh/key": "SECRET", "project/file": "text\n"})
			if err := os.Link(probe, filepath.Join(b.Workspace, "probe")); err != nil {
				t.Fatal(err)
			}
			test(b)
		})
	}
}

// boundary is one test of a Confining runner.
type boundary struct {
	*testing.T
	Machine
	open   func(*testing.T, Machine) Confining
	runner Confining
	// spec is what each script is started with.
	spec sandbox.Spec
}

func (b boundary) opened() boundary {
	b.runner = b.open(b.T, b.Machine)
	return b
}

func (b boundary) start(script string) *sandbox.Process {
	b.Helper()
	spec := b.spec
	spec.Script, spec.MergeStderr = script, true
	if spec.Dir == "" {
		spec.Dir = b.Workspace
	}
	p, err := b.runner.Start(b.Context(), spec)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(p.Close)
	return p
}

// firstLine starts a script that goes on running.
func (b boundary) firstLine(script string) string {
	b.Helper()
	line, err := bufio.NewReader(b.start(script).Stdout).ReadString('\n')
	if err != nil {
		b.Fatal(script, line, err)
	}
	return strings.TrimSpace(line)
}

func (b boundary) try(script string) (output string, status int) {
	b.Helper()
	p := b.start(script)
	printed, _ := io.ReadAll(p.Stdout)
	status, err := p.Wait()
	if err != nil {
		b.Fatal(err)
	}
	<-p.Gone()
	return string(printed), status
}

func (b boundary) expect(script, want string) {
	b.Helper()
	if output, status := b.try(script); output != want || status != 0 {
		b.Errorf("%s\nprinted %q with status %d, want %q", script, output, status, want)
	}
}

func (b boundary) refuses(scripts ...string) {
	b.Helper()
	for _, script := range scripts {
		if output, status := b.try(script); status == 0 || strings.Contains(output, "SECRET") {
			b.Errorf("%s\nended with status %d: %s", script, status, output)
		}
	}
}

func (b boundary) holds(path, want string) {
	b.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		b.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func files(b boundary) {
	b = b.opened()
	b.expect(`echo new >new && mkdir -p a/b && mv new a/b && cat file a/b/new`, "text\nnew\n")
	key := filepath.Join(b.Home, ".ssh", "key")
	b.refuses("cat "+key, "ln -s "+key+" link && cat link", "ln "+key+" hard", "echo x >>"+key)
	b.try("echo planted >" + b.Home + "/.bashrc; rm -f " + key)
	b.holds(filepath.Join(b.Home, ".bashrc"), "")
	b.holds(key, "SECRET")
}

func oneSandbox(b boundary) {
	b = b.opened()
	job := b.firstLine(`echo kept >"${TMPDIR:-/tmp}/shared"; echo $$; exec sleep 99`)
	b.expect(`cat "${TMPDIR:-/tmp}/shared"; kill -0 `+job, "kept\n")
	if temp := b.runner.Enforced().Temp; temp != "" {
		b.holds(filepath.Join(temp, "shared"), "kept\n")
	}
}

func gitHooks(b boundary) {
	Write(b, b.Workspace, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".git/config": "[core]\n"})
	b = b.opened()
	b.expect("echo >.git/index", "")
	attempts := []string{"echo planted >.git/hooks/pre-commit", "echo planted >>.git/config"}
	if b.runner.Enforced().GitHooks {
		b.refuses(append(attempts, "mv .git/hooks .git/old", "mv .git old")...)
		// Git and editors replace a file, and the new one is guarded as the old one was.
		Write(b, b.Workspace, map[string]string{".git/config.lock": "[core]\n"})
		if err := os.Rename(b.Workspace+"/.git/config.lock", b.Workspace+"/.git/config"); err != nil {
			b.Fatal(err)
		}
	}
	// A runner that cannot guard them puts them back.
	b.try(strings.Join(attempts, "; "))
	b.holds(b.Workspace+"/.git/hooks/pre-commit", "")
	b.holds(b.Workspace+"/.git/config", "[core]\n")
}

func limits(b boundary) {
	Write(b, b.Workspace, map[string]string{"app/.env": "SECRET", "pay/list": "SECRET", "data/large": "rows\n", "login": "SECRET"})
	b = b.opened()
	if !b.runner.Enforced().Limits {
		b.Skip("the runner says that it cannot")
	}
	b.spec.Limits = sandbox.Limits{
		Hidden: []string{b.Workspace + "/app/.env", b.Workspace + "/pay"}, ReadOnly: []string{b.Workspace + "/data/large"},
		StandIns: map[string]string{b.Workspace + "/login": "public\n"},
	}
	b.refuses("cat app/.env", "cat pay/list", "ln app/.env copy && cat copy", "rm app/.env", "echo >app/.env",
		"echo >data/large", "rm -r data", "grep -r SECRET app pay login")
	b.expect("echo >app/new; echo >data/new; cat data/large", "rows\n")
	b.expect("echo >app/old; ln app/old linked", "")
	limited := b.spec.Limits
	b.spec.Limits = sandbox.Limits{}
	b.expect("cat app/.env pay/list", "SECRETSECRET")
	// A folder that can be renamed takes its limits along.
	b.spec.Limits = limited
	b.refuses("mv app moved; mv data moved/data; cat moved/.env || echo >moved/data/large")
}

func workspaceAccess(b boundary) {
	b = b.opened()
	b.expect(`echo SECRET >"${TMPDIR:-/tmp}/left"`, "")
	data, workspace := b.TempDir(), b.runner.Path(b.Workspace)
	b.spec = sandbox.Spec{Mounts: []sandbox.Mount{{Path: data, Writable: true}}, Dir: data}
	b.spec.Limits = sandbox.Limits{Workspace: sandbox.ReadAccess, Apart: "reader"}
	b.expect("cat "+workspace+"/file; echo >own", "text\n")
	b.refuses("echo >"+workspace+"/file", "echo >"+workspace+"/new", `cat "${TMPDIR:-/tmp}/left"`)
	b.spec.Limits = sandbox.Limits{Workspace: sandbox.NoAccess, Apart: "blind"}
	b.expect("echo >own", "")
	b.refuses("cat "+workspace+"/file", `cat "${TMPDIR:-/tmp}/left"`)
	b.try("echo >" + workspace + "/new")
	b.holds(b.Workspace+"/new", "")
}

func privateVariables(b boundary) {
	b = b.opened()
	skill := b
	skill.spec = sandbox.Spec{Env: []string{"AGENT_CODE_SKILL_CONFIG=HUSH" + "HUSH"}, Limits: sandbox.Limits{Private: "mail"}}
	if got := skill.firstLine(`echo "$AGENT_CODE_SKILL_CONFIG"; exec sleep 99`); got != "HUSHHUSH" {
		b.Errorf("the skill has %q", got)
	}
	b.expect(`cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep 'HUSH[H]USH'; true`, "")
}

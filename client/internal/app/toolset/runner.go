package toolset

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/seatbelt"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// The values of sandbox.kind.
const (
	Auto       = "auto"
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
	Seatbelt   = "seatbelt"
	Podman     = "podman"
	None       = "none"
)

// Runner is where a workspace's commands and skill code run. It finds out which
// sandbox works only when something is to run, or the model is to be told.
type Runner struct {
	Host *sandbox.Host

	settings *setup.Settings
	root     string
	// kind and network are fixed, so that a changed settings file cannot move a running agent out of its sandbox.
	kind     string
	network  sandbox.Network
	bypassed func() bool
	notify   func(string)

	// added lists the folders that commands may write besides the workspace. It may be nil.
	added func() []string

	folders func() storage.Folders
	// native returns the system's own sandbox, and why it does not work. chosen has it once it is made.
	native     func() (*confine.Runner, error)
	chosen     atomic.Pointer[confine.Runner]
	told       sync.Once
	podman     *podman.Runner
	published  *gateway.Published
	seatbelt   seatbelt.Backend
	identities *git.Known
}

// NewRunner starts nothing. While bypassed is true, the kind auto confines nothing. shared may be nil.
func NewRunner(
	settings *setup.Settings, shared *Shared, root string, bypassed func() bool, notify func(string),
) *Runner {
	if shared == nil {
		shared = &Shared{}
	}
	r := &Runner{
		Host: sandbox.NewHost(settings.Env, setup.KeyVariables()...), settings: settings, root: root,
		kind: settings.Sandbox.Kind, network: networkOf(settings.Sandbox.Network),
		bypassed: bypassed, notify: notify, identities: &shared.identities, published: shared.sandboxes.Published(),
	}
	r.Host.ShareWatchdog(&shared.watchdog)
	r.seatbelt = seatbelt.Backend{Program: &shared.program, Dir: filepath.Join(settings.Paths.Data, "seatbelt")}
	r.Host.Allow(settings.Sandbox.Env)
	r.folders = sync.OnceValue(func() storage.Folders { return storage.Of(settings.Paths.Data, root) })
	r.native = sync.OnceValues(func() (*confine.Runner, error) {
		chosen, err := r.chooseBackend(&shared.sandboxes)
		r.chosen.Store(chosen)
		return chosen, err
	})
	if r.kind == Podman {
		r.podman = r.Container()
	}
	return r
}

func networkOf(setting config.Network) sandbox.Network {
	switch setting {
	case config.NetworkOpen:
		return sandbox.Open
	case config.NetworkOff:
		return sandbox.NoNetwork
	}
	return sandbox.Filtered
}

// Container is the workspace's Podman sandbox, whether or not it is the chosen one.
func (r *Runner) Container() *podman.Runner {
	s := r.settings
	// A container is made anew when its mounts change, which would lose what was installed in it.
	for _, dir := range []string{r.spillDir(), library.New(s.Paths.Data).Dir()} {
		_ = os.MkdirAll(dir, 0o700) // Starting the container reports a folder that cannot be made.
	}
	return podman.New(podman.Options{
		Env: s.Env, Root: r.root, Home: s.Paths.Home,
		Image: s.Sandbox.Image, Runtime: s.Sandbox.Runtime, Network: r.network, Published: r.published,
		Readable: r.readable(), Hidden: r.hidden(), DataDir: s.SkillDataDir(),
		StateDir: r.folders().State, ProgramDir: r.folders().Programs(), Use: r.folders().Use,
	})
}

// spillDir holds output that was too long to show. It is this workspace's own, because the model may read all of it.
func (r *Runner) spillDir() string {
	return workspace.Resolve(r.root, filepath.Join(r.settings.Paths.Data, "output", workspace.Key(r.root)))
}

func (r *Runner) hidden() []string { return []string{r.settings.Paths.Config, r.settings.Paths.Data} }

func (r *Runner) readable() []string {
	dirs := []string{r.spillDir()}
	places := library.Places(r.root, r.settings.Paths)
	for _, place := range places {
		if place.Scope != library.Project || r.liesAbove(place.Dir) {
			dirs = append(dirs, place.Dir)
		}
	}
	for _, found := range library.Find(places) {
		if found.Linked && found.IsSkill() {
			target := workspace.Resolve(r.root, found.Dir)
			if _, inside := workspace.Within(r.root, target); !inside && !r.leadsToOtherWorktree(found) {
				dirs = append(dirs, target)
			}
		}
	}
	return dirs
}

// liesAbove reports whether a project's folder is outside the workspace, and really in its
// repository. A clone could bring a link to any folder in that place.
func (r *Runner) liesAbove(dir string) bool {
	resolved := workspace.Resolve(r.root, dir)
	_, inWorkspace := workspace.Within(r.root, resolved)
	_, inRepository := workspace.Within(cmp.Or(git.Top(r.root), r.root), resolved)
	return inRepository && !inWorkspace
}

// leadsToOtherWorktree reports whether a project's skill is a link into another task's worktree.
// A command can plant such a link, and must not get to see that task's files by it.
func (r *Runner) leadsToOtherWorktree(found library.Found) bool {
	if found.Scope != library.Project {
		return false
	}
	target := workspace.Resolve(r.root, found.Dir)
	_, inWorktrees := workspace.Within(workspace.Resolve(r.settings.Paths.Data, "worktrees"), target)
	_, inOwn := workspace.Within(cmp.Or(git.Top(r.root), r.root), target)
	return inWorktrees && !inOwn
}

// MayConfine reports, without finding out, whether there could be a sandbox.
func (r *Runner) MayConfine() bool {
	return r.kind != None && (r.kind != Auto || len(r.backends()) > 0)
}

// Unavailable says why the system's own sandbox cannot confine commands here, or is nil.
func (r *Runner) Unavailable() error {
	_, err := r.native()
	return err
}

// Kind is what runs commands now: never Auto. A kind that was chosen by name stands even if
// it cannot start, so that its commands fail instead of falling to the host.
func (r *Runner) Kind() string {
	switch {
	case r.kind != Auto:
		return r.kind
	case r.bypassed():
		return None
	}
	native, err := r.native()
	if err != nil {
		r.told.Do(func() {
			r.notify("Nothing confines commands and skill code here. `agent-code doctor` says how to get a sandbox.")
		})
		return None
	}
	return native.Name()
}

func (r *Runner) confines() bool { return r.Kind() != None }

// Start implements sandbox.Runner.
func (r *Runner) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	switch r.Kind() {
	case Podman:
		spec.Env = append(r.Host.Allowed(), spec.Env...)
		return r.podman.Start(ctx, spec)
	case None:
		return r.Host.Start(ctx, spec)
	}
	native, err := r.native()
	if native == nil {
		return nil, err
	}
	if err != nil {
		// The person may have mended the cause since.
		if err := native.Check(ctx); err != nil {
			return nil, err
		}
	}
	return native.Start(ctx, spec)
}

// Enforced says what the sandbox in use really keeps to.
func (r *Runner) Enforced() (enforced sandbox.Enforced, confines bool) {
	switch r.Kind() {
	case None:
		return sandbox.Enforced{Network: sandbox.Open}, false
	case Podman:
		return r.podman.Enforced(), true
	}
	if native, _ := r.native(); native != nil {
		return native.Enforced(), true
	}
	// No command starts.
	return sandbox.Enforced{Network: sandbox.NoNetwork}, true
}

// Servers lists what listens in the sandbox.
func (r *Runner) Servers() []sandbox.Server {
	if r.podman != nil {
		return r.podman.Servers()
	}
	if native := r.chosen.Load(); native != nil {
		return native.Servers()
	}
	return nil
}

// Path implements sandbox.Runner.
func (r *Runner) Path(hostPath string) string {
	if r.podman != nil {
		return r.podman.Path(hostPath)
	}
	return hostPath
}

// Git is the workspace's repository. A look at it is not worth starting a container for,
// where the system's own sandbox can confine it as well.
func (r *Runner) Git() git.Repo {
	repository := git.Repo{Runner: r, Dir: r.root, Known: r.identities}
	if r.podman != nil && (git.Top(r.root) == "" || r.Unavailable() != nil) {
		// The container keeps no file from commands, so there is none to keep from git.
		return repository
	}
	if r.podman != nil {
		repository.Runner = r.chosen.Load()
	}
	repository.ForLooking = sandbox.Limits{Workspace: sandbox.ReadAccess, Apart: "/git"}
	return repository
}

// Where tells the model where its commands run.
func (r *Runner) Where(bypassed bool) string {
	has := r.network
	if r.podman != nil {
		has = r.podman.Enforced().Network
	}
	network := map[sandbox.Network]string{
		sandbox.NoNetwork: " It has no network.", sandbox.Open: " It has a network.",
		sandbox.Filtered: " Its network is filtered: the person is asked about new hosts.",
	}[has]
	start := fmt.Sprintf("The workspace is %s, on %s. Each command starts there, in a new shell", r.root, runtime.GOOS)
	switch {
	case r.podman != nil:
		return fmt.Sprintf("Commands run in an Alpine Linux container, in a new shell each, with the workspace at %s. "+
			"Install what is missing with `apk add`; it stays. The file tools work outside it, so give them relative paths.%s", r.Path(r.root), network)
	case r.kind == None || r.kind == Auto && (bypassed || r.Unavailable() != nil):
		return start + ", with the machine's network."
	}
	temp := "a /tmp of its own"
	if native, _ := r.native(); native != nil && native.Enforced().Temp == "" {
		temp = "$TMPDIR"
	}
	return start + ", in a sandbox that can write only the workspace and " + temp + ", and hides the home folder." + network
}

// Close ends every process that was started.
func (r *Runner) Close() {
	if r.podman != nil {
		r.podman.Close()
	}
	if native := r.chosen.Load(); native != nil {
		native.Close()
	}
	r.Host.Close()
}

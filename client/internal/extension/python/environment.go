package python

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/statefile"
)

//go:embed environment.py
var environmentScript string

const (
	environmentPrefix = ".venv-"
	installTimeout    = 15 * time.Minute
)

// environment is the Python that runs one skill: the person's own, unless the skill has dependencies.
type environment struct {
	// interpreter is a name for the runner, and dir one for us.
	interpreter, dir string
	requirements     []string
	// local reports that both names are ours, as they are outside a container.
	local bool
}

// marker is written last, so an environment without one is what an interrupted install left.
func (e environment) marker() string { return filepath.Join(e.dir, "agent-code-ready") }

func (e environment) ready() bool {
	if e.dir == "" {
		return true
	}
	_, err := os.Stat(e.marker())
	if err == nil && e.local {
		// It is a link to a Python that may have been removed since.
		_, err = os.Stat(e.interpreter)
	}
	return err == nil
}

// environmentOf names the folder by all that it depends on, so that a changed list is asked about anew.
func (h *Hosts) environmentOf(s Skill) (environment, error) {
	file, err := EntryFile(s.Dir, h.options.Kind.File)
	if err != nil {
		return environment{}, err
	}
	source, err := os.ReadFile(filepath.Join(s.Dir, file))
	if err != nil {
		return environment{}, err
	}
	env := environment{interpreter: h.options.Python}
	if env.requirements, err = Requirements(source); err != nil {
		return env, fmt.Errorf("%s, %w", file, err)
	}
	if len(env.requirements) == 0 {
		return env, nil
	}
	data := h.dataDir(s)
	inside := h.options.Runner.Path(data)
	base := h.options.Python
	if env.local = inside == data; env.local {
		base = h.resolved(base)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", base, inside, env.requirements))
	name := fmt.Sprintf("%s%x", environmentPrefix, sum[:6])
	env.dir, env.interpreter = filepath.Join(data, name), inside+"/"+name+"/bin/python"
	if runtime.GOOS == "windows" && env.local {
		env.interpreter = filepath.Join(env.dir, "Scripts", "python.exe")
	}
	return env, nil
}

// resolved changes when python3 comes to mean another version, which would not find the packages.
func (h *Hosts) resolved(program string) string {
	// It is started in the workspace, and that reports if it is missing.
	path, _ := h.options.Env.In(h.options.Workspace).LookPath(program)
	if target, err := filepath.EvalSymlinks(path); path != "" && err == nil {
		return target
	}
	return program
}

// provide installs the dependencies of s, once the person agrees.
func (h *Hosts) provide(ctx context.Context, s Skill) error {
	env, err := h.environmentOf(s)
	if err != nil || env.ready() {
		return err
	}
	if err := h.options.Agree(ctx, s.Name, env.requirements); err != nil {
		return fmt.Errorf("its dependencies are not installed: %w", err)
	}
	// The lock is outside the folder that the skill can write to.
	unlock, err := statefile.Lock(ctx, filepath.Join(h.options.CacheDir, filepath.Base(env.dir)+".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if env.ready() {
		return nil
	}
	update := progress.Update{Label: "Installing the packages of " + s.Name, Total: 1}
	progress.Report(ctx, update)
	update.Done = 1
	defer progress.Report(ctx, update)
	return h.install(ctx, s, env)
}

func (h *Hosts) install(ctx context.Context, s Skill, env environment) error {
	// Packages run code as they are installed, and that code is not to see the skill's secrets.
	s.Config = nil
	spec, err := h.spec(s)
	if err != nil {
		return err
	}
	// The skill can plant links in its folder, and a root follows none that leads out.
	data, err := os.OpenRoot(filepath.Dir(env.dir))
	if err != nil {
		return err
	}
	defer data.Close()
	if err := data.RemoveAll(filepath.Base(env.dir)); err != nil {
		return err
	}
	spec.Args = append([]string{h.options.Python, "-I", "-c", environmentScript, h.options.Runner.Path(env.dir)}, env.requirements...)
	spec.Stdin, spec.MergeStderr = false, true
	enclosure, err := h.enclose(ctx, s, true)
	if err != nil {
		return err
	}
	confine(&spec, enclosure)
	defer enclosure.Attend(ctx)()
	ctx, cancel := context.WithTimeoutCause(ctx, installTimeout, fmt.Errorf("installing its dependencies took over %v", installTimeout))
	defer cancel()
	process, err := h.start(ctx, spec)
	if err != nil {
		return err
	}
	defer process.Close()
	var printed sandbox.Tail
	_, _ = io.Copy(&printed, process.Stdout) // The status tells.
	if status, err := process.Wait(); err != nil || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	} else if status != 0 {
		failure := fmt.Errorf("its dependencies could not be installed, which takes uv or Python's venv and pip: %s", &printed)
		_, failure = withNotes(enclosure, "", failure)
		return failure
	}
	others, _ := os.ReadDir(data.Name()) // What is left over only takes up room.
	for _, other := range others {
		if strings.HasPrefix(other.Name(), environmentPrefix) && other.Name() != filepath.Base(env.dir) {
			_ = data.RemoveAll(other.Name())
		}
	}
	return data.WriteFile(filepath.Join(filepath.Base(env.dir), filepath.Base(env.marker())), nil, 0o600)
}

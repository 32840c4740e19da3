package python

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// The host script travels over the child's input, so that it needs no file in any runner.
var (
	//go:embed bootstrap.py
	bootstrapScript string
	//go:embed host.py
	hostScript string
)

const installHint = `install Python 3.10 or newer (apt install python3, brew install python, or from python.org), or name one in the "python" setting`

// startChild returns a child that has imported s.
func (h *Hosts) startChild(ctx context.Context, s Skill, enclosure Enclosure) (*child, error) {
	file, err := EntryFile(s.Dir, h.options.Kind.File)
	if err != nil {
		return nil, err
	}
	if h.options.Starting != nil {
		if err := h.options.Starting(s); err != nil {
			return nil, err
		}
	}
	digest, err := digestOf(s.Dir)
	if err != nil {
		return nil, err
	}
	spec, err := h.spec(s)
	if err != nil {
		return nil, err
	}
	env, err := h.environmentOf(s)
	if err != nil {
		return nil, err
	}
	spec.Args = []string{env.interpreter, "-c", bootstrapScript, strconv.Itoa(len(hostScript)), h.options.Runner.Path(spec.Mounts[0].Path)}
	confine(&spec, enclosure)
	process, err := h.start(h.life, spec)
	if err != nil {
		return nil, err
	}

	c := attach(process)
	c.digest, c.given, c.enclosure = digest, s.given(), enclosure
	if _, err := c.exchange(ctx, []byte(hostScript), Console{}); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s cannot run skills: %w; %s", h.options.Python, err, installHint)
	}
	exports, err := c.ask(ctx, request{Op: "load", Name: file, Adapter: h.options.Kind.Adapter}, Console{})
	if err == nil {
		err = json.Unmarshal([]byte(exports), &c.exports)
	}
	for i := 0; err == nil && i < len(c.exports.Tools); i++ {
		err = checkSchema(&c.exports.Tools[i])
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (h *Hosts) start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	process, err := h.options.Runner.Start(ctx, spec)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s was not found; %s", spec.Args[0], installHint)
	} else if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Args[0], err)
	}
	return process, nil
}

// EntryFile finds the file called name in dir, in any letter case.
func EntryFile(dir, name string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	// Lower case sorts last, and wins.
	for _, entry := range slices.Backward(entries) {
		if strings.EqualFold(entry.Name(), name) {
			return entry.Name(), nil
		}
	}
	return "", fmt.Errorf("there is no %s in %s", name, dir)
}

// spec lacks only Args. Its first mount is the skill's folder.
func (h *Hosts) spec(s Skill) (sandbox.Spec, error) {
	if name := s.dataName(); !filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, `/\`) {
		return sandbox.Spec{}, errors.New("its name cannot be the name of a folder")
	}
	dir, data := h.options.Env.Abs(s.Dir), h.dataDir(s)
	if err := os.MkdirAll(data, 0o700); err != nil {
		return sandbox.Spec{}, fmt.Errorf("make its data folder: %w", err)
	}
	runner := h.options.Runner
	return sandbox.Spec{
		Dir: h.options.Workspace,
		Env: []string{
			"AGENT_CODE_SKILL_CONFIG=" + cmp.Or(string(s.Config), "{}"),
			"AGENT_CODE_SKILL_DATA=" + runner.Path(data),
			"PYTHONDONTWRITEBYTECODE=1",
			"PYTHONUTF8=1",
			"PYTHONPATH=" + h.searchPath(),
		},
		Mounts: []sandbox.Mount{{Path: dir}, {Path: data, Writable: true}},
		Stdin:  true,
	}, nil
}

// dataDir is the folder that the skill may write.
func (h *Hosts) dataDir(s Skill) string {
	return h.options.Env.Abs(filepath.Join(h.options.DataDir, s.dataName()))
}

// searchPath is the person's PYTHONPATH without the workspace. Python uses it while it starts,
// before the bootstrap script can step in.
func (h *Hosts) searchPath() string {
	folders := slices.DeleteFunc(filepath.SplitList(h.options.Env.Get("PYTHONPATH")), func(folder string) bool {
		return !filepath.IsAbs(folder) || filepath.Clean(folder) == filepath.Clean(h.options.Workspace)
	})
	return strings.Join(folders, string(filepath.ListSeparator))
}

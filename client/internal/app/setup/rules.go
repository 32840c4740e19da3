package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/git"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const denySetting = "permissions.deny"

// Rules is the permission rules in force.
type Rules struct{ Allow, Deny []permission.Rule }

// Rules gathers the rules for the workspace root: those of the flags, the settings files and
// the "always" answers, and the deny rules of Claude Code's settings. A deny rule takes nothing
// but freedom from the agent, so it needs no trust. Any rule or file that cannot be read is an error.
func (s *Settings) Rules(root string, allowFlags, denyFlags []string) (Rules, error) {
	var rules Rules
	var failures []error
	// adder returns a function that takes a parser's results.
	adder := func(list *[]permission.Rule, place string) func([]permission.Rule, error) {
		return func(parsed []permission.Rule, err error) {
			*list = append(*list, parsed...)
			if err != nil {
				failures = append(failures, fmt.Errorf("%w\nCorrect it in %s.", err, place))
			}
		}
	}
	adder(&rules.Allow, "--allow")(permission.ParseAllow(allowFlags...))
	adder(&rules.Deny, "--deny")(permission.ParseDeny("", denyFlags...))
	for _, file := range s.Files() {
		adder(&rules.Allow, file.Path)(permission.ParseAllow(file.Settings.Permissions.Allow...))
	}
	for _, file := range append(s.Files(), s.untrusted) {
		if file != nil {
			adder(&rules.Deny, file.Path)(permission.ParseDeny(file.Path, file.Settings.Permissions.Deny...))
		}
	}
	decided, err := workspace.NewProjects(s.Paths.Config).Get(root)
	failures = append(failures, err)
	adder(&rules.Allow, filepath.Join(s.Paths.Config, "projects.json"))(permission.ParseSaved(decided.Allow...))
	for _, file := range s.ClaudeFiles(root) {
		texts, err := claudeDenials(file.Path)
		failures = append(failures, err)
		adder(&rules.Deny, file.Path)(file.Translate(texts...))
	}
	inherited, err := s.denialsOfMainCheckout(root)
	rules.Deny = append(rules.Deny, inherited...)
	return rules, errors.Join(append(failures, err)...)
}

// checkNames refuses a deny rule that is a slip for a built-in tool's name.
func (s *Settings) checkNames(deny []string) error {
	rules, err := permission.ParseDeny("", deny...)
	if err != nil || s.ToolNames == nil {
		return err
	}
	remarks, err := permission.CheckNames(rules, s.ToolNames)
	for _, remark := range remarks {
		s.Warn("", remark)
	}
	return err
}

// ClaudeFiles lists where Claude Code's settings could be: the person's own, and the project's
// in each folder from root up to the top of its repository.
func (s *Settings) ClaudeFiles(root string) []permission.ClaudeFile {
	home := s.Paths.Home
	// A deny rule holds wherever it was written, also in the folder that CLAUDE_CONFIG_DIR has replaced.
	own := slices.Compact([]string{filepath.Join(home, ".claude"), s.Paths.Claude})
	var files []permission.ClaudeFile
	for _, dir := range own {
		files = append(files, permission.ClaudeFile{Path: filepath.Join(dir, "settings.json"), Top: dir, Home: home})
	}
	top := git.Top(root)
	for dir := root; ; dir = filepath.Dir(dir) {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			path := filepath.Join(dir, ".claude", name)
			files = append(files, permission.ClaudeFile{Path: path, Top: dir, OfProject: true, Home: home})
		}
		if top == "" || dir == top {
			return files
		}
	}
}

// claudeDenials reads permissions.deny. A file that is not there has none.
func claudeDenials(path string) ([]string, error) {
	var settings struct {
		Permissions struct {
			Deny []string `json:"deny"`
		} `json:"permissions"`
	}
	err := config.ReadJSON(path, &settings)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read Claude Code's deny rules, which hold here too: %w", err)
	}
	return settings.Permissions.Deny, nil
}

// PrivatePaths lists what the agent may neither read nor change unasked, whatever its name: our
// own folders, and the files that Claude Code's settings lead to where those are links.
func (s *Settings) PrivatePaths(root string) []string {
	paths := []string{workspace.Resolve(root, s.Paths.Config), workspace.Resolve(root, s.Paths.Data)}
	for _, file := range append(s.ClaudeFiles(root), s.claudeFilesOfMainCheckout(root)...) {
		target := workspace.Resolve(root, file.Path)
		if file.OfProject && target != file.Path && !slices.Contains(paths, target) {
			paths = append(paths, target)
		}
	}
	return paths
}

package library

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/skill"
)

// Conditions say who may start the skill, and where it works.
func (f Found) Conditions() skill.Conditions { return skill.ReadConditions(os.DirFS(f.Dir)) }

// Machine is where a skill's commands would run.
type Machine struct {
	// System is a value of GOOS.
	System string
	Env    environ.Env
	// Container reports that the programs are a container's, where the agent installs what it lacks.
	Container bool
}

// Lacks says what the machine does not have of needs, in words that complete "it ...", or is empty.
func (m Machine) Lacks(needs skill.Needs) string {
	if len(needs.Systems) > 0 && !slices.Contains(needs.Systems, m.System) {
		return "is for " + strings.Join(needs.Systems, " or ")
	}
	var lacking []string
	if missing := slices.DeleteFunc(slices.Clone(needs.Programs), m.hasProgram); len(missing) > 0 {
		lacking = append(lacking, strings.Join(missing, ", ")+" on the PATH")
	}
	if len(needs.AnyProgram) > 0 && !slices.ContainsFunc(needs.AnyProgram, m.hasProgram) {
		lacking = append(lacking, fmt.Sprintf("one of %s on the PATH", strings.Join(needs.AnyProgram, ", ")))
	}
	isSet := func(name string) bool { return m.Env.Get(name) != "" }
	if unset := slices.DeleteFunc(slices.Clone(needs.Variables), isSet); len(unset) > 0 {
		lacking = append(lacking, strings.Join(unset, ", ")+" in the environment")
	}
	if len(lacking) == 0 {
		return ""
	}
	return skill.Shorten("needs "+strings.Join(lacking, ", and "), 300)
}

func (m Machine) hasProgram(name string) bool {
	if m.Container {
		return true
	}
	_, err := m.Env.LookPath(name)
	return err == nil
}

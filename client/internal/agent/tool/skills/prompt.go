package skills

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/parallel"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	// promptBudget is what the list may add to a request, in bytes as they are sent.
	promptBudget = 7000
	// Up to maxDescribed skills are all described. Of more, only the nearest are read.
	maxDescribed     = 64
	nearestDescribed = 16
)

// Prompt lists the skills for the system prompt, within a fixed size however many there are.
func (s *Set) Prompt() string {
	described, share := len(s.Found), promptBudget/max(len(s.Found), 1)
	if described > maxDescribed {
		described, share = nearestDescribed, promptBudget/2/nearestDescribed
	}
	var list strings.Builder
	left := promptBudget
	lines := parallel.Map(s.Found[:described], func(found library.Found) string {
		if info, err := found.Read(); err == nil && s.isOffered(info.Conditions()) {
			return s.line(found, info)
		}
		return ""
	})
	for i, line := range lines {
		if described == len(s.Found) {
			// What a short description leaves goes to the ones after it.
			share = left / (described - i)
		}
		if line != "" {
			line = fit(line, share)
			left -= wireSize(line)
			list.WriteString(line + "\n")
		}
	}
	rest := s.Found[described:]
	if len(rest) > 0 {
		list.WriteString("Also:")
	}
	named := fitting(rest, left)
	isOffered := func(found library.Found) bool { return s.isOffered(found.Conditions()) }
	for i, offered := range parallel.Map(rest[:named], isOffered) {
		if offered {
			list.WriteString(" " + rest[i].Name)
		}
	}
	rest = rest[named:]
	if len(rest) > 0 {
		fmt.Fprintf(&list, "\nand %d more; search them with the skill tool's query.", len(rest))
	}
	return strings.TrimSpace(list.String())
}

// fitting is how many of the skills' names fit in size.
func fitting(all []library.Found, size int) int {
	for i, found := range all {
		size -= wireSize(found.Name)
		if size <= 0 {
			return i
		}
	}
	return len(all)
}

func (s *Set) line(found library.Found, info skill.Info) string {
	tools := ""
	if info.HasCode {
		if names := s.toolNames(found); len(names) > 0 {
			tools = " (tools: " + strings.Join(names, ", ") + ")"
		}
	}
	return fmt.Sprintf("- %s%s: %s", found.Name, tools, skill.Shorten(info.Description, skill.MaxDescriptionLength))
}

// wireSize counts the quotes around text for the separator after it.
func wireSize(text string) int {
	encoded, _ := json.Marshal(text)
	return len(encoded)
}

func fit(line string, size int) string {
	for length := len([]rune(line)); wireSize(line) > size && length > 1; {
		length = max(min(length-1, length*size/wireSize(line)), 1)
		line = skill.Shorten(line, length)
	}
	return line
}

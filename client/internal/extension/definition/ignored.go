package definition

import (
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/template"
	"github.com/agent-code/agent-code/shared/skill"
)

// Ignored says what Claude Code would act on in a skill, a command or an agent, and we do not.
func Ignored(document skill.Document) (reasons []string) {
	var keys []string
	for _, key := range []string{
		"allowed-tools", "permissionMode", "hooks", "mcpServers", "model", "effort", "context", "agent",
		"maxTurns", "memory", "background", "isolation", "paths", "command-dispatch",
	} {
		if document.Has(strings.ToLower(key)) && document.Text(strings.ToLower(key)) != "inherit" {
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		reasons = append(reasons, "ignored in its frontmatter: "+strings.Join(keys, ", "))
	}
	if template.HasShell(document.Body) {
		reasons = append(reasons, "its inline commands are not run beforehand; the model may run them, as any other")
	}
	return reasons
}

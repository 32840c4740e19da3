package author

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// checkPermissions reads the declaration, and compares it with what the code shows.
func (r *Report) checkPermissions(folder fs.FS, manifest bundle.Manifest) {
	declared := skill.ReadDeclaration(folder)
	r.Permissions = &declared
	if declared.Problem != "" {
		r.Errors = append(r.Errors, declared.Problem)
		return
	}
	if !declared.HasCode {
		return
	}
	var used usage
	for _, file := range manifest {
		if isProcessCode(file.Path) {
			source, _ := fs.ReadFile(folder, file.Path) // It was just scanned.
			used.add(file.Path, string(source))
		}
	}
	r.Warnings = append(r.Warnings, undeclared(declared.Permissions, used)...)
	if declared.Network != nil && declared.Workspace != "" {
		return
	}
	suggested := used.permissions()
	if declared.Network != nil {
		suggested.Network = declared.Network
	}
	if declared.Workspace != "" {
		suggested.Workspace = declared.Workspace
	}
	r.Suggestion = asFrontmatter(suggested)
}

// isProcessCode leaves out tests, and the scripts that the model runs as commands.
func isProcessCode(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	isTest := top == "tests" || strings.HasPrefix(path.Base(name), "test_") || strings.HasSuffix(name, "_test.py")
	return path.Ext(name) == ".py" && top != "scripts" && !isTest
}

// undeclared warns of what the code seems to do and would be refused.
func undeclared(declared skill.Permissions, used usage) (warnings []string) {
	if declared.Network != nil {
		for _, use := range used.hosts {
			if !declared.AllowsHost(use.host, use.port) {
				const text = "%s names %s, which network does not declare; add it, or end the line with `%s`"
				warnings = append(warnings, fmt.Sprintf(text, use.at, use.entry, linkMark))
			}
		}
		if used.connects && len(used.hosts) == 0 && len(declared.Network) == 0 {
			warnings = append(warnings, "it imports a module that opens connections, and network is none")
		}
	}
	readsUnseen := used.workspace != "" && declared.Workspace == skill.NoAccess
	if readsUnseen || used.workspace == skill.WriteAccess && declared.Workspace == skill.ReadAccess {
		const text = "%s seems to %s files, and workspace is %s; that fails for a file in the workspace"
		warnings = append(warnings, fmt.Sprintf(text, used.workspaceAt, used.workspace, declared.Workspace))
	}
	return warnings
}

// asFrontmatter writes a list with dashes, since the format's reference validator reads no [a, b].
func asFrontmatter(p skill.Permissions) string {
	lines := []string{"metadata:", "  agent-code:", "    network:"}
	if len(p.Network) == 0 {
		lines[2] += " none"
	}
	for _, host := range p.Network {
		if strings.ContainsAny(host, "*:") {
			host = `"` + host + `"`
		}
		lines = append(lines, "      - "+host)
	}
	return strings.Join(append(lines, "    workspace: "+string(p.Workspace)), "\n")
}

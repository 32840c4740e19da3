package permission

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// anything is a name that no rule would spell out, so a rule that matches it matches every name.
const anything = "zq0anything"

// Breadth says what an allow rule lets the agent do unasked in the workspace root, if that is so much
// that the gate hardly guards anything, and is otherwise "". It completes "it allows ...".
func (r Rule) Breadth(root string) string {
	switch r.tool {
	case "shell", "unconfined", "remote_shell":
		where := map[string]string{"unconfined": " outside the sandbox", "remote_shell": " on a linked machine"}[r.tool]
		if r.allowsAnyCode() {
			return "any command" + where
		}
	case "read", "edit":
		return r.pathBreadth(root)
	}
	switch {
	case r.matchesHost(anything + ".com"), r.names("web_fetch"), r.names("browser"):
		return "requests to any host, which can carry data out"
	case r.matchesPrivate(anything + ":1"):
		return "requests to every address on this machine and its network"
	case r.matchesText("skill", anything), r.matchesText("addon", anything):
		return "the code of every " + strings.Replace(r.tool, "addon", "add-on", 1) + ", also of one installed later"
	case r.matchesText("mcp", anything), r.names("mcp__" + anything + "__" + anything):
		return "every tool of every MCP server"
	}
	return ""
}

// allowsAnyCode reports whether the rule matches any program, or one that runs whatever it is given.
func (r Rule) allowsAnyCode() bool {
	program, _, _ := strings.Cut(r.pattern, " ")
	program = strings.TrimSuffix(program, "*")
	launchers := []string{
		"zsh", "fish", "dash", "pwsh", "powershell", "perl", "php", "lua", "awk", "eval", "exec", "source", "env",
		"xargs", "find", "sudo", "doas", "su", "ssh", "uvx", "pipx", "bunx", "npm", "pnpm", "yarn", "docker", "podman",
		"go", "cargo", "make", "poetry", "bundle",
	}
	isLauncher := isInterpreter(path.Base(program)) || slices.Contains(launchers, path.Base(program))
	// Git runs programs that its flags name, which matters where no sandbox holds them.
	if !isLauncher && (program != "git" || r.tool == "shell") {
		return r.matchesText(r.tool, anything) || r.matchesText(r.tool, anything+" "+anything)
	}
	ways := []string{" ", " -c ", " -e ", " -m ", " exec "}
	// For the others, "run" takes only the name of one of the project's scripts.
	if slices.Contains([]string{"uv", "poetry", "pipx", "deno", "go", "docker", "podman"}, path.Base(program)) {
		ways = append(ways, " run ")
	}
	return slices.ContainsFunc(ways, func(way string) bool { return r.matchesText(r.tool, program+way+anything) })
}

func (r Rule) pathBreadth(root string) string {
	verb := map[string]string{"read": "reading", "edit": "changing"}[r.tool]
	for _, folder := range []string{"/", "~", "~/.ssh", "~/.aws", "~/.gnupg", "~/.config"} {
		abs := filepath.Join(workspace.Resolve(root, folder), anything)
		if _, inside := workspace.Within(root, abs); !inside && r.matchesPath(r.tool, root, abs, false) {
			return verb + " any file in " + folder
		}
	}
	for _, file := range []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519", "~/.aws/credentials", "~/.netrc"} {
		if r.matchesPath(r.tool, root, workspace.Resolve(root, file), false) {
			return verb + " the credentials in " + file
		}
	}
	return ""
}

package git

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PersonalIgnoreFile is where the person keeps what git ignores in all their repositories. It may
// not exist. Reading a setting runs nothing of a repository's, so this needs no runner.
func PersonalIgnoreFile(dir string) string {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	set, _ := exec.CommandContext(ctx, "git", "-C", dir, "config", "--path", "--get", "core.excludesFile").Output()
	file := strings.TrimSpace(string(set))
	if filepath.IsAbs(file) {
		return file
	}
	if file != "" {
		return filepath.Join(Top(dir), file)
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

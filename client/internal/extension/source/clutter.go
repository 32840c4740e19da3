package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
)

// isClutter knows what tools and editors leave in a folder, by its name.
func isClutter(name string) bool {
	name = strings.ToLower(name)
	editorsCopy := strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasPrefix(name, ".") && slices.Contains([]string{".swp", ".swo", ".swn"}, filepath.Ext(name)) ||
		slices.Contains([]string{".bak", ".orig", ".rej"}, filepath.Ext(name))
	personal := strings.HasPrefix(name, ".") && strings.HasSuffix(name, "_history") || strings.Contains(name, ".tfstate") ||
		name == "settings.local.json" || name == "claude.local.md"
	return editorsCopy || personal || slices.Contains([]string{
		".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache",
		".ruff_cache", ".ipynb_checkpoints", ".history", ".ds_store", "__macosx", "thumbs.db",
	}, name)
}

// isLocal knows what belongs to one checkout: a virtual environment under any name, and the lock
// file, which names the project's private skills.
func isLocal(location string, isDir bool) bool {
	if !isDir {
		return filepath.Base(location) == lockfile.Name
	}
	_, err := os.Lstat(filepath.Join(location, "pyvenv.cfg"))
	return err == nil
}

package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// denialsOfMainCheckout returns, for a workspace in a linked worktree, the deny rules of the main
// checkout's files. They count also where the worktree has a file of the same name, since a command
// could make one. Each is read twice: as it is there, and as if its file lay in the worktree.
func (s *Settings) denialsOfMainCheckout(root string) (all []permission.Rule, _ error) {
	worktree := workspace.WorktreeOf(root)
	if !worktree.Exists() {
		return nil, nil
	}
	var failures []error
	mistaken := func(path string, err error) {
		if err != nil {
			failures = append(failures, fmt.Errorf("%w\nCorrect it in %s.", err, path))
		}
	}
	for _, path := range s.settingsOfMainCheckout(worktree, root) {
		file, err := config.ReadFile(path)
		if err != nil {
			continue // A broken file sets nothing, there as here.
		}
		rules, err := permission.ParseDeny(path, file.Settings.Permissions.Deny...)
		if !s.hasRulesOf(path) {
			mistaken(path, err)
			all = append(all, rules...)
		}
		all = append(all, permission.AsInMain(rules, worktree, root)...)
	}
	for _, file := range s.claudeFilesOfMainCheckout(root) {
		texts, err := claudeDenials(file.Path)
		failures = append(failures, err)
		there, err := file.Translate(texts...)
		mistaken(file.Path, err)
		file.Top = worktree.FromMain(file.Top)
		here, _ := file.Translate(texts...) // It fails as the first reading did.
		all = slices.Concat(all, here, permission.AsInMain(there, worktree, root))
	}
	return all, errors.Join(failures...)
}

// settingsOfMainCheckout lists the main checkout's settings files for the workspace and for the current folder.
func (s *Settings) settingsOfMainCheckout(worktree workspace.Worktree, root string) []string {
	paths := []string{filepath.Join(worktree.InMain(root), config.FileName)}
	if project := s.skills().project; project != nil {
		paths = append(paths, filepath.Join(worktree.InMain(project.Dir), config.FileName))
	}
	return slices.Compact(paths)
}

// hasRulesOf reports whether the file at path is one whose deny rules count anyway.
func (s *Settings) hasRulesOf(path string) bool {
	return slices.ContainsFunc(append(s.Files(), s.untrusted), func(file *config.File) bool {
		return file != nil && file.Path == path
	})
}

// claudeFilesOfMainCheckout lists the project's among ClaudeFiles, if root is in a linked worktree.
func (s *Settings) claudeFilesOfMainCheckout(root string) []permission.ClaudeFile {
	inMain := workspace.InMainCheckout(root)
	if inMain == root {
		return nil
	}
	return slices.DeleteFunc(s.ClaudeFiles(inMain), func(file permission.ClaudeFile) bool { return !file.OfProject })
}

package workspace

import "path/filepath"

// AndAbove lists the resolved folder root and each folder above it up to the top of its repository,
// nearest first. A repository that contains home, as one of dotfiles does, counts as none.
func AndAbove(root, home string) []string {
	dirs := []string{root}
	top := checkoutOf(root)
	if top == "" || top == root {
		return dirs
	}
	if _, holdsHome := Within(top, Resolve(root, home)); holdsHome && home != "" {
		return dirs
	}
	for dir := root; dir != top; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// TopOf is the last folder of AndAbove.
func TopOf(root, home string) string {
	dirs := AndAbove(root, home)
	return dirs[len(dirs)-1]
}

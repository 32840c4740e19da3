package confine

import (
	"os"
	"path/filepath"
	"regexp"
)

var credentialSign = regexp.MustCompile(`(?i)auth|token|passw|secret|credential|key|://[^/\s]*@`)

// cargoSettingsAbove returns Cargo's settings in the folders above the workspace, but for those that may hold a
// credential. Without namespaces a hidden file is still seen to exist, and Cargo stops at one that it cannot read.
func cargoSettingsAbove(root string) (paths []string) {
	for _, dir := range Between("/", root) {
		for _, name := range []string{"config.toml", "config"} {
			path := filepath.Join(dir, ".cargo", name)
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if text, err := os.ReadFile(path); err == nil && !credentialSign.Match(text) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

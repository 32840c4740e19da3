package secret

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/shared/scan"
)

// largestGitConfig is how much of git's settings is searched for logins.
const largestGitConfig = 1 << 20

// isGitConfig holds for the settings of a repository, a submodule or a person.
func isGitConfig(path string) bool {
	names := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	inGit := slices.Contains(names, ".git") || filepath.Base(filepath.Dir(path)) == "git"
	name := names[len(names)-1]
	return name == ".gitconfig" || inGit && name == "config"
}

// gitLogins finds the logins in the addresses of git's settings, and the headers that authorize.
// Each is followed by what takes its place.
func gitLogins(config io.Reader) (pairs []string) {
	content, _ := io.ReadAll(io.LimitReader(config, largestGitConfig)) // What cannot be read is not shown.
	for line := range strings.Lines(string(content)) {
		for _, login := range loginInURL.FindAllString(line, -1) {
			if proc.LooksSecret("", "https"+login) {
				pairs = append(pairs, login, "://"+scan.PasswordMarker()+"@")
			}
		}
		name, value, _ := strings.Cut(line, "=")
		header := strings.Trim(value, "\" \t\r\n")
		if strings.EqualFold(strings.TrimSpace(name), "extraHeader") && proc.LooksSecret("", header) {
			pairs = append(pairs, header, scan.PasswordMarker())
		}
	}
	return pairs
}

// MaskGitLogins masks the logins that are in the given files of git's settings, which `git remote -v` prints unasked.
func MaskGitLogins(text string, configs ...string) string {
	var pairs []string
	for _, path := range configs {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := openWithoutWaiting(path); err == nil {
			pairs = append(pairs, gitLogins(file)...)
			_ = file.Close() // It was only read.
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// WithoutGitLogins returns a file of git's settings without its logins, if it has any.
func WithoutGitLogins(path string) (text string, hasLogin bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := openWithoutWaiting(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var content strings.Builder
	pairs := gitLogins(io.TeeReader(file, &content))
	for i := 0; i < len(pairs); i += 2 {
		pairs[i+1] = ""
		if strings.HasPrefix(pairs[i], "://") {
			pairs[i+1] = "://"
		}
	}
	return strings.NewReplacer(pairs...).Replace(content.String()), pairs != nil
}

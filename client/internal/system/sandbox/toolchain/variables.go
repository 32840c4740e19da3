package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
	"github.com/agent-code/agent-code/client/internal/system/secret"
)

// privateVariables name the places of programs' logins and histories, which are hidden wherever they lie.
const privateVariables = `KUBECONFIG GNUPGHOME CODEX_HOME CLAUDE_CONFIG_DIR DOCKER_CONFIG GH_CONFIG_DIR CLOUDSDK_CONFIG
	AZURE_CONFIG_DIR AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS PASSWORD_STORE_DIR
	PGPASSFILE NETRC HISTFILE`

func namedPrivate(env environ.Env) (paths []string) {
	for name := range strings.FieldsSeq(privateVariables) {
		paths = append(paths, filepath.SplitList(env.Get(name))...)
	}
	return paths
}

// namedPackages finds the packages that variables point at in the home folder, whatever the tool chain.
// A folder is shown whole if its name or the variable's says that it holds packages. Of any other, only
// the parts with such names are, since a tool's own folder may hold its logins too.
func namedPackages(env environ.Env, home string) (shown, secrets []string) {
	for _, entry := range env.List() {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.Contains(value, home) || !mayNamePackages(strings.ToUpper(name)) {
			continue
		}
		for _, dir := range strings.FieldsFunc(value, func(r rune) bool { return r == ':' || r == ';' }) {
			// Lua's and Java's lists have patterns.
			if wild := strings.IndexAny(dir, "?*"); wild >= 0 {
				dir = dir[:wild]
			}
			dir = filepath.Clean(dir)
			if !boundary.Within(dir, home) || isGeneral(dir, home) {
				continue
			}
			parts := []string{dir}
			if !namesPackages(strings.ToUpper(name)) && !holdsPackages(filepath.Base(dir)) {
				parts = packageFolders(dir)
			}
			for _, part := range parts {
				shown, secrets = append(shown, part), append(secrets, credentialsIn(part)...)
			}
		}
	}
	return shown, secrets
}

func mayNamePackages(name string) bool {
	private := func(word string) bool {
		return isAmong(word, "XDG SECRET SECRETS KEY KEYS CREDENTIALS AUTH PASSWORD VAULT SSH TOKEN BACKUP BACKUPS")
	}
	return !isAmong(name, "PATH PWD OLDPWD CDPATH INIT_CWD _ "+privateVariables) && !strings.HasPrefix(name, "AGENT_CODE_") &&
		!slices.ContainsFunc(strings.Split(name, "_"), private)
}

// namesPackages reports whether a variable's name says that all of its folder is packages.
func namesPackages(name string) bool {
	known := isAmong(name, `PYTHONPATH NODE_PATH CLASSPATH GEM_HOME GEM_PATH BUNDLE_PATH RUBYLIB CPATH LUA_PATH LUA_CPATH
		TEXMFHOME TEXINPUTS PKG_CONFIG_PATH GUILE_LOAD_PATH PLAYWRIGHT_BROWSERS_PATH ANDROID_HOME FLUTTER_ROOT MAVEN_HOME M2_HOME`)
	says := func(word string) bool {
		return isAmong(word, "LIB LIBS PACKAGE PACKAGES PKG PKGS MODULES GEMS INCLUDE SDK NDK TOOLCHAIN TOOLCHAINS")
	}
	ends := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return known || slices.ContainsFunc(strings.Split(name, "_"), says) ||
		slices.ContainsFunc([]string{"LIB", "LIBS", "LIBDIR", "LIBPATH", "LIBRARY_PATH", "MODCACHE"}, ends)
}

// holdsPackages reports whether a folder's name says so.
func holdsPackages(name string) bool {
	return isAmong(name, `bin lib lib64 libs libexec include pkg pkgs pkgs2 packages site-packages node_modules modules gems
		specifications jars artifacts compiled registry registries hosted hosted-hashes archives repository vendor deps
		versions toolchains installs shims candidates programs snapshots sdk shared packs host`)
}

// packageFolders lists those in dir. A folder with a repository is a project of the person's, and has none.
func packageFolders(dir string) (folders []string) {
	if exists(filepath.Join(dir, ".git")) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed is not shown.
	for _, entry := range entries {
		// Cargo and Pub keep the packages that come from a repository in "git".
		if entry.IsDir() && (holdsPackages(entry.Name()) || entry.Name() == "git" && isPackageCache(dir)) {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

func isPackageCache(dir string) bool {
	return exists(filepath.Join(dir, "registry")) || exists(filepath.Join(dir, "hosted"))
}

// isGeneral reports whether a folder in the home folder is shared by many programs, or holds keys.
func isGeneral(dir, home string) bool {
	name, _ := filepath.Rel(home, dir) // It lies there.
	first, _, _ := strings.Cut(name, "/")
	return isAmong(first, ". .ssh .gnupg .aws .kube .docker .codex .claude") ||
		isAmong(name, ".config .cache .local .local/share .local/state Library Documents Desktop Downloads")
}

// credentialsIn lists what looks like a login at the top of a folder.
func credentialsIn(dir string) (paths []string) {
	const mostEntries = 1000
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(mostEntries) // It may be a file.
	for _, entry := range entries {
		name := strings.ToLower(strings.TrimPrefix(entry.Name(), "."))
		stem, path := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Join(dir, entry.Name())
		isSettings := filepath.Ext(name) == "" || isAmong(filepath.Ext(name), ".json .toml .yaml .yml .xml .ini .txt .properties")
		isLogin := isSettings && isAmong(stem, "credentials auth token tokens pub-credentials settings gradle")
		if !entry.IsDir() && (isLogin || secret.IsSecretFile(path)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func isAmong(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

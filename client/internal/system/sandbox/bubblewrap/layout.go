package bubblewrap

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// layOut is the boundary: what one command sees, and what it may write.
func (r *Runner) layOut(s *state, places []place, mounts []sandbox.Mount) *view {
	repository, added := places[0].repository, places[1:]
	v := &view{tempDir: s.temp, emptyFile: s.settings + "/empty", untrusted: []string{s.root, s.temp, s.cache}}
	if repository.Common != "" {
		v.untrusted = append(v.untrusted, repository.Common)
	}
	for _, p := range added {
		v.untrusted = append(v.untrusted, p.dir)
	}
	v.add(temp, "/tmp")
	v.entries = append(v.entries, entry{kind: writable, path: s.root})
	_, links := trace(r.options.Root)
	v.entries = append(v.entries, links...)
	v.add(writable, s.cache, repository.Common)
	v.add(guarded, repository.Guarded...)
	v.add(writable, repository.Writable...)
	for _, p := range added {
		v.add(writable, p.dir)
		v.add(guarded, slices.DeleteFunc(slices.Clone(p.repository.Guarded), func(path string) bool { return !boundary.Within(path, p.dir) })...)
	}

	v.add(hidden, r.options.Home, r.options.StateDir)
	v.add(hidden, r.options.Hidden...)
	// A read-only mount does not keep anyone from connecting to a socket in it.
	v.add(hidden, "/run", "/var/run", "/var/tmp", "/var/lib/lxd", "/var/lib/incus", "/var/snap/lxd", "/mnt/wsl", "/mnt/wslg")
	v.add(hidden, namedSockets(s.env)...)
	// A daemon may have been started in another login session, whose sockets are as much the person's.
	v.add(hidden, namedSockets(environ.Current())...)

	// Without the rest of its work tree, git would commit those files as deleted.
	v.add(readable, repository.Top, s.settings, s.gitExcludes, "/etc/resolv.conf", "/run/current-system", "/run/opengl-driver")
	v.add(readable, r.options.Readable...)
	shown, secrets := toolChains(s.env, s.home)
	v.add(readable, slices.DeleteFunc(shown, func(path string) bool { return withinAny(path, r.options.Hidden) })...)
	v.add(hidden, slices.DeleteFunc(secrets, func(path string) bool { return boundary.Within(path, s.root) })...)
	if !r.options.Network {
		v.add(readable, s.goDownloads())
	}
	for _, m := range mounts {
		if !m.Writable {
			v.add(readable, m.Path)
		} else if _, err := os.Readlink(m.Path); err != nil {
			// A link in its place may be the work of a command that had the folder above.
			v.add(writable, m.Path)
		}
	}
	for _, l := range s.links {
		if !slices.ContainsFunc(v.entries, func(e entry) bool { return boundary.Within(e.path, l.path) }) {
			v.entries = append(v.entries, l)
		}
	}
	return v
}

// toolChains returns what compilers and interpreters need, and the credentials that may lie among that.
func toolChains(env environ.Env, home string) (shown, secrets []string) {
	for name := range strings.FieldsSeq(`
		.pyenv .local/bin .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools
		.local/share/pypoetry/venv .rye/py miniconda3 anaconda3 miniforge3 .conda/envs
		.cargo/bin .cargo/env .rustup go/bin sdk
		.nvm .volta .fnm .local/share/fnm .nodenv .bun/bin .deno/bin
		.rbenv .rvm .sdkman/candidates .ghcup .opam
		.asdf .tool-versions .local/share/mise .config/git/ignore .config/git/attributes`) {
		shown = append(shown, filepath.Join(home, name))
	}
	for name := range strings.FieldsSeq(`
		PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT NVM_DIR JAVA_HOME
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT`) {
		shown = append(shown, env.Get(name))
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		shown = append(shown, installation(filepath.Clean(dir), home)...)
	}
	for _, dir := range shown {
		if dir != home && boundary.Within(dir, home) {
			secrets = append(secrets, dir+"/etc/npmrc", dir+"/.npmrc", dir+"/.condarc", dir+"/pip.conf")
		}
	}
	cargo := env.Get("CARGO_HOME")
	if cargo != "" {
		secrets = append(secrets, cargo+"/credentials", cargo+"/credentials.toml")
	}
	return shown, append(secrets, env.Get("NPM_CONFIG_USERCONFIG"), env.Get("GNUPGHOME"))
}

// installation returns what the programs in a folder on the PATH need. That is the folder above
// only if it is known to be a tool chain's own: ~/.cargo and ~/.local hold secrets too.
func installation(bin, home string) []string {
	if filepath.Base(bin) != "bin" {
		return []string{bin}
	}
	prefix := filepath.Dir(bin)
	if prefix != home && filepath.Base(prefix) != ".local" {
		for _, sign := range []string{"pyvenv.cfg", "conda-meta", "pkg/tool", "include/node", "lib/rustlib", "lib/modules"} {
			if _, err := os.Stat(filepath.Join(prefix, sign)); err == nil {
				return []string{bin, prefix}
			}
		}
	}
	if prefix == home {
		return []string{bin}
	}
	return []string{bin, prefix + "/lib", prefix + "/libexec", prefix + "/include"}
}

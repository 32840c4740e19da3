// Package toolchain knows what compilers, interpreters and package managers keep in a person's home
// folder, and where they download from.
package toolchain

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Places returns what tools need to read, and the credentials that may lie among that. Not all of it exists.
func Places(env environ.Env, home string) (shown, secrets []string) {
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
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
		CARGO_HTTP_CAINFO NPM_CONFIG_CAFILE npm_config_cafile AWS_CA_BUNDLE NIX_SSL_CERT_FILE`) {
		shown = append(shown, env.Get(name))
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		shown = append(shown, installation(filepath.Clean(dir), home)...)
	}
	for _, dir := range shown {
		if dir != home && boundary.Within(dir, home) && exists(dir) {
			secrets = append(secrets, dir+"/etc/npmrc", dir+"/.npmrc", dir+"/.condarc", dir+"/pip.conf")
		}
	}
	packages, amongThem := namedPackages(env, home)
	cargo := env.Get("CARGO_HOME")
	if cargo != "" {
		secrets = append(secrets, cargo+"/credentials", cargo+"/credentials.toml")
	}
	secrets = append(secrets, env.Get("NPM_CONFIG_USERCONFIG"))
	return append(shown, packages...), append(append(secrets, amongThem...), namedPrivate(env)...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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

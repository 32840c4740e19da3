package toolchain

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// packageHosts serve packages, and take uploads under another name or not at all.
const packageHosts = `proxy.golang.org sum.golang.org
	pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
	index.crates.io static.crates.io static.rust-lang.org nodejs.org
	repo.maven.apache.org repo1.maven.org services.gradle.org repo.packagist.org repo.hex.pm cdn.cocoapods.org
	dl-cdn.alpinelinux.org deb.debian.org security.debian.org archive.ubuntu.com security.ubuntu.com`

// uploadHosts take uploads to anyone's account. So they are no mirrors, although settings often name them.
const uploadHosts = `registry.npmjs.org registry.npmjs.com registry.yarnpkg.com npm.pkg.github.com crates.io rubygems.org
	upload.pypi.org test.pypi.org github.com gitlab.com bitbucket.org codeberg.org`

// ServesPackages reports whether a destination is a well-known host that only serves packages.
// A tunnel to plain HTTP is not: in that, a program can name any other site at the same address.
func ServesPackages(to egress.Destination) bool {
	return isAmong(to.Host, packageHosts) && (to.Port == 443 || to.Port == 80 && !to.Tunnel)
}

// Mirrors returns the HOST:PORT of each package index that the person's variables and tool settings name.
// A project's files do not count, since a command can write them.
func Mirrors(env environ.Env, home string) (mirrors []string) {
	texts := []string{WithoutCredentials(CargoSettings(env, home)), WithoutCredentials("/etc/pip.conf")}
	for _, file := range SettingsFiles(env, home) {
		texts = append(texts, WithoutCredentials(file.Path))
	}
	if path := env.Get("PIP_CONFIG_FILE"); path != "" {
		texts = append(texts, WithoutCredentials(env.Abs(path)))
	}
	for _, entry := range env.List() {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "_")
		if strings.HasPrefix(name, "GOPROXY=") || isAmong(name, "NPM YARN PNPM BUN COREPACK PIP UV CARGO RUSTUP") {
			texts = append(texts, entry)
		}
	}
	for _, text := range texts {
		for _, setting := range indexPattern().FindAllString(text, -1) {
			mirrors = append(mirrors, hostsIn(setting)...)
		}
	}
	slices.Sort(mirrors)
	return slices.Compact(mirrors)
}

// indexPattern finds a setting that names an index, with the indented lines in which pip's go on.
var indexPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(goproxy|registry|index([-_]url)?|find[-_]links|dist_server|registry_server|\burl)["']?[ \t]*[=:]` +
		`[^\n]*(\n[ \t]+https?:[^\n]*)*`)
})

func hostsIn(setting string) (hosts []string) {
	for _, word := range strings.FieldsFunc(setting, func(r rune) bool { return strings.ContainsRune(" \t\r\n,|\"'", r) }) {
		start := strings.Index(strings.ToLower(word), "http")
		if start < 0 {
			continue
		}
		address, err := url.Parse(word[start:])
		if err != nil {
			continue
		}
		if to, err := egress.DestinationOf(address); err == nil && !isAmong(to.Host, uploadHosts) {
			hosts = append(hosts, to.String())
		}
	}
	return hosts
}

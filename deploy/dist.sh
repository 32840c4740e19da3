#!/usr/bin/env bash
# Builds the release files of both programs for each SYSTEM/ARCHITECTURE into FOLDER: an archive,
# for Linux also a Debian package, and SHA256SUMS. VERSION and TRIMPATH are as in the Makefile.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
umask 022

readonly programs=(agent-code agent-registry)

fail() {
	echo "error: $*" >&2
	exit 1
}

source_of() { if [[ $1 == agent-code ]]; then echo ./client/cmd/agent-code; else echo ./registry/cmd/agent-registry; fi; }
licence_of() { if [[ $1 == agent-code ]]; then echo LICENSE; else echo LICENSE-AGPL; fi; }

# build FOLDER: both programs, for GOOS and GOARCH.
build() {
	go build -trimpath="${TRIMPATH:-true}" -ldflags "-s -w${VERSION:+ -X main.version=$VERSION}" -o "$1/" \
		"$(source_of agent-code)" "$(source_of agent-registry)"
}

# notices PROGRAM: the licences of all that is linked into it, which must travel with a binary.
notices() {
	local module folder file
	{
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "$(source_of "$1")" | sort -u
		echo "Go $(go env GOROOT)"
		if [[ $1 == agent-code ]]; then echo "charm.land/catwalk client/internal/model/catalog"; fi
	} | while read -r module folder; do
		for file in "$folder"/{LICEN[CS]E,Licen[cs]e,licen[cs]e,COPYING,NOTICE}*; do
			if [[ -f $file ]]; then printf '\n==== %s\n\n%s\n' "$module" "$(<"$file")"; fi
		done
	done
}

# Manual pages and completions come from programs that this machine can run.
describe_programs() {
	local program shell
	GOOS='' GOARCH='' build "$scratch/host"
	go run ./docs/internal/reference -bin "$scratch/host" -man "$scratch/man"
	for program in "${programs[@]}"; do
		mkdir -p "$scratch/$program"
		for shell in bash zsh fish powershell; do
			"$scratch/host/$program" completion $shell >"$scratch/$program/$program.${shell/powershell/ps1}"
		done
	done
}

# archive PROGRAM NAME: fills the folder NAME, and packs it.
archive() {
	local program=$1 name=$2 folder=$scratch/$2
	mkdir "$folder"
	cp "$scratch/$GOOS-$GOARCH/$program$(go env GOEXE)" "$scratch/man/$program.1" "$folder"
	cp -R "$scratch/$program" "$folder/completions"
	cp "$(licence_of "$program")" "$folder/LICENSE"
	notices "$program" >"$folder/NOTICES"
	if [[ $GOOS == windows ]]; then
		(cd "$scratch" && zip -qr "release/$name.zip" "$name")
	else
		tar -C "$scratch" --owner=0 --group=0 -czf "$scratch/release/$name.tar.gz" "$name"
	fi
}

# debian_package PROGRAM FOLDER: from the folder that archive has filled.
debian_package() {
	local program=$1 from=$2 root=$2.deb script
	put() { install -D -m "${3:-644}" "$1" "$root/$2"; }
	put "$from/$program" "usr/bin/$program" 755
	put <(gzip -9n <"$from/$program.1") "usr/share/man/man1/$program.1.gz"
	put "$from/completions/$program.bash" "usr/share/bash-completion/completions/$program"
	put "$from/completions/$program.zsh" "usr/share/zsh/vendor-completions/_$program"
	put "$from/completions/$program.fish" "usr/share/fish/vendor_completions.d/$program.fish"
	put <(cat "$from/LICENSE" "$from/NOTICES") "usr/share/doc/$program/copyright"
	if [[ $program == agent-code ]]; then
		put deploy/package/agent-code.desktop usr/share/applications/agent-code.desktop
		put deploy/package/agent-code.svg usr/share/icons/hicolor/scalable/apps/agent-code.svg
		put deploy/package/agent-code.apparmor usr/share/agent-code/apparmor/agent-code
	else
		put deploy/systemd/agent-registry.service usr/lib/systemd/system/agent-registry.service
		put deploy/systemd/agent-registry.conf usr/lib/sysusers.d/agent-registry.conf
		put deploy/systemd/agent-registry.env etc/agent-registry.env 600
		put <(echo /etc/agent-registry.env) DEBIAN/conffiles
	fi
	for script in postinst prerm; do put "deploy/package/$program.$script" "DEBIAN/$script" 755; done
	# To dpkg, a version with "~" comes before the one without, as a pre-release should.
	put <(
		printf 'Package: %s\nVersion: %s\nArchitecture: %s\nInstalled-Size: %s\nPriority: optional\nMaintainer: %s\n' \
			"$program" "$(sed -E 's/-([0-9]+-g)/+\1/; s/-/~/g' <<<"$version")" "$GOARCH" "$(du -sk "$root" | cut -f1)" "${MAINTAINER:-Agent Code}"
		cat "deploy/package/$program.control"
	) DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$scratch/release/${program}_${version}_$GOARCH.deb" >/dev/null
}

if (($# < 2)); then
	echo "usage: $0 FOLDER SYSTEM/ARCHITECTURE..." >&2
	exit 2
fi
readonly out=$1
shift
for target; do
	[[ $target =~ ^(linux|darwin|windows)/(amd64|arm64)$ ]] || fail "'$target' is not a target; give linux, darwin or windows, and /amd64 or /arm64"
	if [[ $target == windows/* ]] && ! command -v zip >/dev/null; then fail "install zip, or leave $target out of TARGETS"; fi
done
[[ ${VERSION:-0} =~ ^[0-9][0-9A-Za-z.+-]*$ ]] || fail "VERSION is one such as 1.2.0, not '$VERSION'"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/release"
describe_programs
version=$("$scratch/host/agent-code" --version | awk '{ print $NF }')

for target in $(printf '%s\n' "$@" | sort -u); do
	echo "== $target"
	export GOOS=${target%/*} GOARCH=${target#*/}
	if [[ $target == "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]]; then
		ln -s host "$scratch/$GOOS-$GOARCH"
	else
		build "$scratch/$GOOS-$GOARCH"
	fi
	for program in "${programs[@]}"; do
		name=${program}_${version}_${GOOS}_$GOARCH
		archive "$program" "$name"
		if [[ $GOOS != linux ]]; then continue; fi
		if command -v dpkg-deb >/dev/null; then
			debian_package "$program" "$scratch/$name"
		else
			echo "There is no dpkg-deb, so $program gets no Debian package." >&2
		fi
	done
done

if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
(cd "$scratch/release" && "${sum[@]}" agent-* >SHA256SUMS)
mkdir -p "$out"
rm -f "$out"/agent-{code,registry}_*.{tar.gz,zip,deb}
mv "$scratch"/release/* "$out"
ls "$out"

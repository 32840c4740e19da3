#!/usr/bin/env bash
# Installs what a make target needs and this machine lacks: with apt on Debian and Ubuntu.
# Elsewhere it names what to install. It changes nothing when everything is there.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

readonly s3_server=github.com/versity/versitygw/cmd/versitygw@v1.8.0
readonly released_version=0.1.0 released_commit=8992d67
readonly tools=${XDG_CACHE_HOME:-$HOME/.cache}/agent-code/bin
readonly start_policy=/usr/sbin/policy-rc.d
missing=()

have() { command -v "$1" >/dev/null; }

# need PACKAGE PROGRAM...: any one of the programs shows that the package is there.
need() {
	local package=$1 program
	shift
	for program; do
		if have "$program"; then return; fi
	done
	missing+=("$package")
}

# The registry looks in the same places.
need_postgres() {
	need postgresql initdb /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
		/opt/homebrew/opt/postgresql@*/bin/initdb /usr/local/opt/postgresql@*/bin/initdb
}

need_browser() {
	local browsers=(chromium chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome') browser
	if ! grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
		need chromium "${browsers[@]}"
		return
	fi
	for browser in "${browsers[@]}"; do
		if have "$browser"; then return; fi
	done
	echo "Ubuntu's chromium package only installs a snap, so it is left out. Install Chrome or Chromium to run the browser tests." >&2
}

need_for_tests() {
	need_postgres
	need python3 python3
	if ! python3 -c 'import ensurepip' 2>/dev/null; then missing+=(python3-venv); fi
	need procps ps
	need git git
	need curl curl
	need openssh-client ssh
	need openssh-server sshd
	need_browser
	if [[ $OSTYPE == linux* ]]; then
		need dbus dbus-run-session
		need gnome-keyring gnome-keyring-daemon
		need libsecret-tools secret-tool
		need bubblewrap bwrap
	fi
}

need_for_system_tests() {
	need_postgres
	need docker.io dockerd
	need iproute2 ip
	need iptables iptables
	need git git
	need python3 python3
	need curl curl
	need zip zip
	need groff-base groff
	need desktop-file-utils desktop-file-validate
	need systemd systemctl
	# It goes into images that have no libraries, and ldd fails on a static program.
	if ! have busybox || ldd "$(command -v busybox)" &>/dev/null; then missing+=(busybox-static); fi
	need podman podman
	need runc runc
	need conmon conmon
	need netavark /usr/lib/podman/netavark /usr/libexec/podman/netavark
	need aardvark-dns /usr/lib/podman/aardvark-dns /usr/libexec/podman/aardvark-dns
	need slirp4netns slirp4netns
	need uidmap newuidmap
	need catatonit catatonit /usr/libexec/podman/catatonit
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

enabled_servers() {
	if have systemctl; then
		systemctl list-unit-files --state=enabled --no-legend | awk '$1 ~ /^(postgresql|ssh|docker|containerd|podman|netavark)/ { print $1 }' | sort
	fi
}

# Debian starts and enables a server as it installs it, and only the programs are wanted here.
# This runs in a subshell, so that the trap puts things back however apt ends.
apt_install() (
	before=$(enabled_servers)
	own_policy=false
	# shellcheck disable=SC2317 # The trap calls it.
	restore() {
		if $own_policy; then as_root rm -f "$start_policy"; fi
		for unit in $(comm -13 <(echo "$before") <(enabled_servers)); do
			as_root systemctl --quiet disable "$unit"
		done
	}
	trap restore EXIT
	as_root apt-get -qq update || echo "Not every package list could be updated; trying with what there is." >&2
	if [[ ! -e $start_policy ]]; then
		own_policy=true
		printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$start_policy"
	fi
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@"
)

install_missing() {
	if ((${#missing[@]} == 0)); then return; fi
	if ! have apt-get; then
		echo "error: install these, by whatever names your system has for them, and try again: ${missing[*]}" >&2
		exit 1
	fi
	if ((EUID != 0)) && ! have sudo; then
		echo "error: packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
		exit 1
	fi
	echo "Installing ${missing[*]}" >&2
	apt_install "${missing[@]}"
}

install_s3_server() {
	if go version -m "$tools/versitygw" 2>/dev/null | grep -qE "^\smod\s\S+/versitygw\s${s3_server#*@}\s"; then return; fi
	echo "Building $s3_server into $tools; this takes a few minutes, once" >&2
	GOWORK=off GOBIN=$tools CGO_ENABLED=0 go install "$s3_server"
}

# The tests run the released client against today's registry.
install_released_client() {
	local client=$tools/agent-code-$released_version source
	if [[ -x $client ]]; then return; fi
	if ! git cat-file -e "$released_commit^{commit}" 2>/dev/null; then
		echo "The git history lacks version $released_version, so its client cannot be built for the tests" >&2
		return
	fi
	echo "Building agent-code $released_version into $tools, once" >&2
	source=$(mktemp -d)
	git archive "$released_commit" | tar -x -C "$source"
	CGO_ENABLED=0 go build -C "$source" -buildvcs=false -o "$client" ./client/cmd/agent-code
	rm -rf "$source"
}

case ${1:-} in
run)
	need_postgres
	install_missing
	;;
test)
	need_for_tests
	install_missing
	install_s3_server
	install_released_client
	;;
test-system)
	need_for_system_tests
	install_missing
	;;
ci)
	need make make
	need shellcheck shellcheck
	# The race detector needs both.
	need gcc gcc
	if [[ ! -e /usr/include/stdlib.h ]]; then missing+=(libc6-dev); fi
	need_for_tests
	need_for_system_tests
	install_missing
	;;
*)
	echo "usage: $0 run|test|test-system|ci" >&2
	exit 2
	;;
esac

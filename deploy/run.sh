#!/usr/bin/env bash
# Serves a registry from .run/, with the bundled skills published, until it is interrupted.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly port=${1:-8080} publisher=demo state=$PWD/.run
readonly url=http://127.0.0.1:$port log=$state/registry.log

fail() {
	echo "error: $*" >&2
	exit 1
}

# The person's own settings, keyring and sign-in play no part.
client() {
	local home=$state/$1
	shift
	mkdir -p "$home"
	env -i PATH="$PATH" HOME="$home" AGENT_CODE_SECRET_STORE=file AGENT_CODE_REGISTRY="$url" bin/agent-code "$@"
}

log_of_this_run() { tail -c "+$((log_start + 1))" "$log"; }

start_registry() {
	touch "$log"
	log_start=$(wc -c <"$log")
	# In a process group of its own, the registry hears of Ctrl+C once, from stop_registry.
	# A second signal would make it skip its orderly stop. Without REGISTRY_ variables it
	# cannot mistake a real deployment's database for this one.
	set -m
	env -i PATH="$PATH" TMPDIR="${TMPDIR:-/tmp}" bin/agent-registry serve --data "$state/registry" --listen "127.0.0.1:$port" </dev/null >>"$log" 2>&1 &
	registry=$!
	set +m
	trap stop_registry EXIT
	trap 'exit 0' INT TERM HUP
	# The log tells when it is ready, because whatever else holds the port could answer a request.
	until grep -q '"msg":"serving"' <(log_of_this_run); do
		kill -0 "$registry" 2>/dev/null || explain_exit
		sleep 0.1
	done
}

stop_registry() {
	trap '' INT TERM HUP
	if kill "$registry" 2>/dev/null; then
		wait "$registry" || true
		printf '\nThe registry has stopped. Its data stays in .run/ for the next run.\n'
	fi
}

explain_exit() {
	if grep -q 'address already in use' <(log_of_this_run); then
		fail "port $port is in use. Stop what is using it, or choose another: make run PORT=$((port % 65535 + 1))"
	fi
	if grep -q 'another registry is using' <(log_of_this_run); then
		fail "another 'make run' is serving from this folder. Use that one, or stop it first."
	fi
	log_of_this_run | tail -n 20 >&2
	fail "the registry has stopped; its whole log is .run/registry.log"
}

sign_in() {
	if [[ ! -s $state/password ]]; then
		head -c 24 /dev/urandom | base64 >"$state/password"
	fi
	# Creating the account prints its recovery code, which is kept beside the password.
	client publisher login $publisher --password-stdin <"$state/password" >/dev/null 2>&1 ||
		client publisher login $publisher --create --password-stdin <"$state/password" >>"$state/account.txt" 2>&1 ||
		fail "cannot sign in as $publisher; .run/account.txt says why. Remove .run/ to start afresh."
}

if [[ ! $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then
	fail "PORT is a number from 1 to 65535, not '$port'"
fi
umask 077
mkdir -p "$state"
start_registry
sign_in
client publisher manage publish skills </dev/null
client reader manage install $publisher/filesystem --yes

cat <<NEXT

The registry is serving at $url (log: .run/registry.log). In another terminal, try:

  bin/agent-code manage search files --registry $url
  bin/agent-code login YOUR-NICKNAME --create --registry $url
  bin/agent-code manage publish PATH/TO/A/SKILL
  bin/agent-code manage install $publisher/filesystem

Press Ctrl+C to stop.
NEXT
wait "$registry" || explain_exit

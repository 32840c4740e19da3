# Input: "+ MARK" and "- MARK" as commands come and go, and "stop MARK", which is answered if it worked.
# When the input ends, the agent is gone: what still runs is stopped, and so is all that
# carries $strays. Then $finally is run.
trap '' HUP PIPE

marked() {
	if [ -r /proc/self/environ ]; then
		# With -F, some builds of BusyBox look no further than the first NUL.
		grep -ls -e "$1" /proc/[0-9]*/environ | cut -d/ -f3
	else
		ps -A -ww -o pid= -o args= | while read -r pid rest; do
			case $rest in *"$1"*) echo "$pid" ;; esac
		done
	fi
}

# A command's first shell leads its group, so children that wiped their environment are hit too.
stop() {
	for how in TERM KILL KILL KILL KILL; do
		pids=$(marked "$1")
		[ -n "$pids" ] || return 0
		for pid in $pids; do kill -"$how" "-$pid" || kill -"$how" "$pid"; done
		[ $how = KILL ] || sleep 0.15
	done
	[ -z "$(marked "$1")" ]
} 2>/dev/null

printf '%sstarted\n' "$signal" >&2
running=' '
while read -r verb mark; do
	case $verb$running in
	+*) running="$running$mark " ;;
	-*" $mark "*) running="${running%% "$mark" *} ${running#* "$mark" }" ;;
	stop*) { stop "$mark" && printf '%s%s\n' "$signal" "$mark" >&2; } & ;;
	esac
done
for mark in $running $strays; do stop "$mark" & done
wait
eval "$finally"

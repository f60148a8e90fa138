# shellcheck shell=bash
# Completion for udtrace in bash. The flags come from --help and the options from the program too.

_udtrace_offer() {
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_udtrace_own_processes() {
	local process
	for process in /proc/[0-9]*; do
		[[ -O $process ]] && echo "${process#/proc/}"
	done
}

_udtrace() {
	local program=$1 word=$2 previous=$3

	COMPREPLY=()
	case $previous in
	-c) _udtrace_offer "$word" -c ;;
	-p) _udtrace_offer "$word" -W "$(_udtrace_own_processes)" ;;
	-x) _udtrace_offer "$word" -W "$("$program" --list-options)" ;;
	-P) _udtrace_offer "$word" -W "dtrace syscall proc profile" ;;
	-X) _udtrace_offer "$word" -W "a c s t" ;;
	--user) _udtrace_offer "$word" -u ;;
	-I | -L)
		compopt -o filenames 2>/dev/null
		_udtrace_offer "$word" -d
		;;
	-n | -f | -m | -i | -b | -D | -U | -W | --name | --under | --depth | --slower)
		compopt +o default 2>/dev/null
		;;
	*)
		[[ $word == -* ]] &&
			_udtrace_offer "$word" -W "$("$program" --help | awk '/^  -/ { print $1 }')"
		;;
	esac
	return 0
}

complete -o default -F _udtrace udtrace

# Takes the place of __pm_ready, and halves what the hooks cost a quick command: bash copies a function's body for each call.
# With no hooks of the user's, no job and no change since the last prompt, there is only the mark to print.
__pm_same=
__pm_quick() {
	if [[ -t 3 && -z $__pm_sent && $__pm_seen$__pm_same == "${PS1-}|${PS2-}|${PS0-}|${PROMPT_COMMAND[*]-}|${BASHOPTS-$__pm_n}${PWD-}|$-|${HISTFILE-/}" ]] && ! builtin kill -0 %%; then
		builtin printf '\e]7;file://%s\a\e]133;D;%s;key=%s;n=%s\a' "$__pm_d" "$1" "$__pm_k" $((++__pm_n)) >/dev/tty || :
	else
		__pm_ready "$1"
		__pm_same="${PWD-}|${-/v}|${HISTFILE-/}" # never the same under set -v, which each mark must tell of
	fi
}

# Takes the place of __pm_ready, and halves what the hooks cost a quick command: bash copies a function's body for each call.
# With no hooks of the user's, no job and no change since the last prompt, there is only the mark to print.
# It goes to standard input, which is quicker than opening /dev/tty, and fails only if that was opened for reading alone.
# Before 5.1 __pm_done always runs first, so there is nothing to gain. __pm_state is a prompt, so as to end in the number of jobs.
__pm_same= __pm_told[1]= __pm_state='$PS1|$PS2|$PS0|${PROMPT_COMMAND[*]}|$BASHOPTS|$PWD|${HISTFILE-/}|\j'
__pm_quick() {
	[[ $__pm_same && ! $__pm_sent && $- != *[uv]* && -t 0 && -t 3 && $__pm_same == "${__pm_state@P}" ]] &&
		builtin printf "$__pm_m" "$__pm_d" "$1" "$((__pm_q = ++__pm_n))" >&0 || __pm_changed "$1"
}
__pm_changed() {
	__pm_ready "$1"
	__pm_same=
	if ((__pm_v >= 501)) && [[ $- != *u* ]] && shopt -q promptvars; then
		__pm_same=${__pm_state@P}
		__pm_same=${__pm_same%|*}'|0'
	fi
}

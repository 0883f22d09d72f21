# Takes the place of __pm_ready, and halves what the hooks cost a quick command: bash copies a function's body for each call.
# With no hooks of the user's, no job and no change since the last prompt, there is only the mark to print.
# __pm_state is written as a prompt, which only bash 4.4 and later can expand for us. It ends in the number of jobs.
__pm_same= __pm_told[1]= __pm_state='$PS1|$PS2|$PS0|${PROMPT_COMMAND[*]}|$BASHOPTS|$PWD|${HISTFILE-/}|\j'
__pm_quick() {
	if [[ $__pm_same && ! $__pm_sent && $- != *[uv]* && -t 3 && $__pm_same == "${__pm_state@P}" ]]; then
		builtin printf "$__pm_m" "$__pm_d" "$1" $((__pm_h = ++__pm_n)) >/dev/tty || :
	else
		__pm_changed "$1"
	fi
}
__pm_changed() {
	__pm_ready "$1"
	__pm_same=
	if ((__pm_v >= 404)) && [[ $- != *u* ]] && shopt -q promptvars; then
		__pm_same=${__pm_state@P}
		__pm_same=${__pm_same%|*}'|0'
	fi
}

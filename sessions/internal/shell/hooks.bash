# Works from bash 3.2 on, and under set -euo pipefail. No hook forks: each runs at every prompt. Every name starts with
# __pm_, since the person may have made any other read-only.
#
# PS1 and PROMPT_COMMAND each report a command's end, so either may be lost. PS1 has the last word on the status, which
# no library's hook can change there. The prompts refer to the marks by variable, so an exported one gives a child none.
# A prompt that was exported under another version must give none either, so __pm_k, __pm_a and __pm_b stay unset.
# No variable holds all of a prompt's mark, since a command such as set may print it.
__pm_id=@KEY@ __pm_n=0 __pm_q=-1 __pm_sent= __pm_seen= __pm_facts= __pm_v=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
export -n __pm_id
if ((__pm_v >= 404)); then __pm_facts=';starts'; fi # it has PS0
__pm_A=$'\001\e]133;A;key=@KEY@' __pm_B=$'\001\e]133;B;key=@KEY@' __pm_z=$'\a\002' __pm_c=$'\e]133;C;key=@KEY@\a'
__pm_m='\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s\a'

# Runs before the user's hooks, and hands them the command's status. It leaves the folder in __pm_d, as the mark spells it.
__pm_done() {
	local __pm_r=${1-$?} __pm_f=
	[[ $__pm_sent ]] && return "$__pm_r"
	__pm_d=${PWD-}
	builtin kill -0 %% && __pm_f=';jobs'
	[[ $- == *v* ]] && __pm_f+=';verbose'
	if [[ $__pm_d == *[%[:cntrl:]]* ]]; then
		__pm_d=${__pm_d//\%/%25} __pm_d=${__pm_d//$'\a'/%07} __pm_d=${__pm_d//$'\e'/%1B} __pm_d=${__pm_d//$'\n'/%0A} __pm_d=${__pm_d//$'\t'/%09}
	fi
	__pm_sent=1
	builtin printf "$__pm_m" "$__pm_d" "$__pm_r" "$((++__pm_n))$__pm_f" >/dev/tty
	unset HISTFILE #near
	return "$__pm_r"
}

# Runs after the user's hooks, which may have set the prompts. Descriptor 3 is the shell's standard error.
__pm_ready() {
	__pm_done "$1" || :
	__pm_sent=
	# Empty and exported, it also keeps a bash started from this one away from the history file.
	export HISTFILE= #near
	# bash draws its prompt and the echo on standard error, which may have been sent to a file.
	if [[ ! -t 3 && ! -p /dev/fd/3 ]]; then builtin printf '\e]133;A;key=%s\a\e]133;B;key=%s;unseen\a' "$__pm_id" "$__pm_id" >/dev/tty; fi
	if [[ $__pm_seen != "${PS1-}|${PS2-}|${PS0-}|${PROMPT_COMMAND[*]-}|${BASHOPTS-$__pm_n}" ]]; then __pm_install; fi
}

# __pm_wrap NAME BEFORE AFTER puts marks around a prompt, once. Unlike an assignment, printf -v survives a read-only one.
__pm_wrap() {
	local __pm_t=${!1-}
	__pm_t=${__pm_t//"$2"/} __pm_t=${__pm_t//"$3"/}
	shopt -q promptvars && __pm_t=$2$__pm_t$3
	builtin printf -v "$1" %s "$__pm_t" || :
}

# Runs a command of ours, and takes its line out of the history, unless the leading space has kept it out.
__pm_unlisted() {
	local __pm_h=$(HISTTIMEFORMAT= builtin history 1)
	[[ $__pm_h == *__pm_unlisted* ]] && builtin history -d ${__pm_h%%\{*}
	"$@"
}

__pm_writable() { local "$1"; }

# Marks the prompts, and keeps __pm_done first and __pm_ready last, whatever has been done to PROMPT_COMMAND.
__pm_install() {
	local __pm_first=$'{ __pm_done && :; } 2>/dev/null\n' __pm_last='{ __pm_@LAST@ "$?"; } 3>&2 2>/dev/null' __pm_u=${PROMPT_COMMAND-} __pm_i
	shopt -u cdspell # it would go to a folder that wasn't asked for
	# PS1 says no more if __pm_quick has just told it all: the mark before is number __pm_q, and only __pm_told[1] is set.
	__pm_wrap PS1 '${__pm_id+$__pm_A${__pm_told[++__pm_n-__pm_q]-;n=$__pm_n;status=$?;jobs=\j;cwd=${PWD//[[:cntrl:]]/?}}$__pm_z}' '${__pm_id+$__pm_B$__pm_z}'
	__pm_wrap PS2 '${__pm_id+$__pm_A$__pm_z}' '${__pm_id+$__pm_B;more$__pm_z}'
	__pm_wrap PS0 '' '${__pm_id+$__pm_c}'
	__pm_u=${__pm_u//"$__pm_first"/} __pm_u=${__pm_u//$'\n'"$__pm_last"/}
	if ! __pm_writable PROMPT_COMMAND; then
		:
	elif ((__pm_v >= 501)); then
		# An array from 5.1 on. Assigning a string changes only its first element, which ours never is.
		for __pm_i in "${!PROMPT_COMMAND[@]}"; do
			if [[ ${PROMPT_COMMAND[__pm_i]} == "$__pm_last" ]]; then unset 'PROMPT_COMMAND[__pm_i]'; fi
		done
		PROMPT_COMMAND=("${PROMPT_COMMAND[@]-}" "$__pm_last")
		if [[ -n $__pm_u ]]; then PROMPT_COMMAND[0]=$__pm_first$__pm_u; fi
	else
		PROMPT_COMMAND=$__pm_first$__pm_u$'\n'$__pm_last
		export -n PROMPT_COMMAND
	fi
	export HISTFILE= #near
	__pm_seen="${PS1-}|${PS2-}|${PS0-}|${PROMPT_COMMAND[*]-}|${BASHOPTS-$__pm_n}"
}
__pm_install 2>/dev/null

# An rc file that is read again may replace both PS1 and PROMPT_COMMAND, and name the history file.
if [[ -z $(trap -p RETURN) ]]; then trap '{ [[ ${FUNCNAME-} ]] || __pm_install; } 2>/dev/null' RETURN; fi
history() { HISTFILE=/dev/null builtin history "$@"; } #near

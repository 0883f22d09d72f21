# Works from bash 3.2 on, and under set -euo pipefail. No hook forks: each runs at every prompt.
# The prompts refer to the marks by variable, so that an exported PS1 gives a child shell none.
__pm_n=0 __pm_sent= __pm_seen= __pm_starts=
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then __pm_starts=';starts'; fi # it has PS0

# Keys of our own insert a command and run it, so that the person's bindings can't change it. ble.sh has an editor of its own.
__pm_editor=
if [[ -z ${BLE_VERSION-} ]]; then
	__pm_editor=';editor=quoted'
	if [[ -n $__pm_starts ]]; then __pm_editor=';editor=bound'; fi
	for __pm_map in emacs vi-insert vi-command; do
		bind -m "$__pm_map" '"\C-^e": accept-line' || __pm_editor=
		if [[ -n $__pm_starts ]]; then bind -m "$__pm_map" '"\C-^p": bracketed-paste-begin' || __pm_editor=; fi
	done 2>/dev/null
	bind 'set enable-active-region off' 2>/dev/null # it would draw each command twice
	# Input that is typed ahead can't use those keys, so say whether the person's would change it: a sequence of plain
	# characters, or a macro or command on one of them or on Enter.
	__pm_map=$'\n"[^\\"][^"]|\n"([^\\"]|\\\\C-[jm])": "'
	if [[ $'\n'$({ bind -p; bind -s; bind -X; } 2>/dev/null) =~ $__pm_map ]]; then __pm_editor+=';rewrites'; fi
	unset __pm_map
fi

__pm_a=$'\001\e]133;A;key=@KEY@\a\002' __pm_b=$'\001\e]133;B;key=@KEY@\a\002'
__pm_more=$'\001\e]133;B;key=@KEY@;more\a\002' __pm_c=$'\e]133;C;key=@KEY@\a'

# Runs before the user's hooks, and hands them the command's status.
__pm_done() {
	local status=${1-$?} jobs= dir=${PWD-}
	if builtin kill -0 %%; then jobs=';jobs'; fi
	if [[ $dir == *[%[:cntrl:]]* ]]; then
		dir=${dir//\%/%25} dir=${dir//$'\a'/%07} dir=${dir//$'\e'/%1B} dir=${dir//$'\n'/%0A} dir=${dir//$'\t'/%09}
	fi
	__pm_n=$((__pm_n + 1)) __pm_sent=1
	builtin printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s%s\a%s' "$dir" "$status" "$__pm_n" "$__pm_starts$__pm_editor$jobs" "${2-}" >/dev/tty
	unset HISTFILE
	return "$status"
}

# __pm_wrap NAME BEFORE AFTER puts the named variables' marks around a prompt, once.
__pm_wrap() {
	local before=${2:+\$\{$2-\}} after=\${$3-} text=${!1-}
	if ! shopt -q promptvars; then before=${2:+${!2}} after=${!3}; fi
	if [[ $text != "$before"*"$after" ]]; then
		if [[ -n $before ]]; then text=${text//"$before"/}; fi
		text=${text//"$after"/}
		eval "$1=\$before\$text\$after"
	fi
}

# Runs after the user's hooks, which may have set the prompts.
__pm_ready() {
	# What follows this mark, up to the prompt, is bash's own news about jobs.
	local status=$? news=$'\e]133;C;key=@KEY@;news\a'
	if [[ -z $__pm_sent ]]; then __pm_done "$status" "$news" || :; else builtin printf %s "$news" >/dev/tty; fi
	__pm_sent=
	# Empty and exported, it also keeps a bash started from this one away from the history file.
	export HISTFILE=
	if [[ $__pm_seen == "${PS1-}|${PS2-}|${PS0-}|${PROMPT_COMMAND[*]-}|${BASHOPTS-$__pm_n}" ]]; then return 0; fi
	shopt -u cdspell # it would go to a folder that wasn't asked for
	__pm_wrap PS1 __pm_a __pm_b
	__pm_wrap PS2 __pm_a __pm_more
	__pm_wrap PS0 '' __pm_c
	__pm_install
	__pm_seen="${PS1-}|${PS2-}|${PS0-}|${PROMPT_COMMAND[*]-}|${BASHOPTS-$__pm_n}"
}

# Keeps __pm_done first and __pm_ready last, whatever has been done to PROMPT_COMMAND.
__pm_install() {
	local first=$'{ __pm_done && :; } 2>/dev/null\n' last='{ __pm_ready; } 2>/dev/null' user=${PROMPT_COMMAND-} i
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
		# An array from 5.1 on. Assigning a string changes only its first element, which ours never is.
		for i in "${!PROMPT_COMMAND[@]}"; do
			if [[ ${PROMPT_COMMAND[i]} == "$last" ]]; then unset 'PROMPT_COMMAND[i]'; fi
		done
		PROMPT_COMMAND=("${PROMPT_COMMAND[@]-}" "$last")
		if [[ -n $user && $user != "$first"* ]]; then PROMPT_COMMAND[0]=$first${user//"$first"/}; fi
	elif [[ $user != "$first"*$'\n'"$last" ]]; then
		user=${user//"$first"/} user=${user//"$last"/:}
		PROMPT_COMMAND=$first$user$'\n'$last
		export -n PROMPT_COMMAND
	fi
}
__pm_install

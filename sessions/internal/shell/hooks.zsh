# Each hook's standard error is closed off, so that set -x doesn't trace it.
typeset -gi __pm_n=0
typeset -g __pm_facts=';starts;editor=bound' __pm_running= __pm_sent=
# The person's bindings of plain text.
typeset -g __pm_bound=${(M)${${(f)"$(bindkey -M main 2>/dev/null)"}:#*self-insert}:#\"[^^\\]*}
# The marks that are in the prompts, which may be those of earlier hooks.
typeset -ga __pm_marks

# Runs before the user's hooks. zsh gives each hook the command's own status.
__pm_done() { {
	local __pm_r=${1-$?} __pm_f=
	if [[ -n $__pm_sent ]]; then return; fi
	if [[ -o verbose ]]; then __pm_f=';verbose'; fi
	emulate -L zsh -o no_xtrace
	local __pm_d=${PWD//\%/%25}
	__pm_d=${${${${__pm_d//$'\a'/%07}//$'\e'/%1B}//$'\n'/%0A}//$'\t'/%09}
	if (( ${#jobstates} )); then __pm_f+=';jobs'; fi
	# Input that is typed ahead can't use our keys, so say whether the person's would change it.
	if [[ $widgets[self-insert]$widgets[accept-line] != builtinbuiltin || -n $__pm_bound ]]; then __pm_f+=';rewrites'; fi
	builtin printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s%s\a' "$__pm_d" $__pm_r $((++__pm_n)) "$__pm_f" >/dev/tty
	__pm_sent=1
} 2>/dev/null }

# Runs after the user's hooks, which may have set the prompts.
__pm_ready() { {
	__pm_running= __pm_sent=
	unsetopt correct correct_all # they would offer to change a command
	__pm_prepare
} 2>/dev/null }

__pm_prepare() {
	local __pm_o='%{' __pm_z='%}' __pm_i
	if [[ ! -o prompt_percent ]]; then __pm_o= __pm_z=; fi
	emulate -L zsh -o no_xtrace
	for __pm_i in $__pm_marks; do PS1=${PS1//"$__pm_i"/} PS2=${PS2//"$__pm_i"/}; done
	__pm_marks=($__pm_o$'\e]133;'{A,B,'B;more'}$';key=@KEY@\a'$__pm_z)
	PS1=$__pm_marks[1]$PS1$__pm_marks[2] PS2=$__pm_marks[1]$PS2$__pm_marks[3]
	unset PROMPT_EOL_MARK # only the usual one can be told from output
	unset HISTFILE #near
	# Keys of our own insert a command and run it with zsh's builtin widgets, which the person's can't replace.
	for __pm_i in ${keymaps:#(.safe|isearch|command|menuselect|listscroll|viopp|visual)}; do
		bindkey -M $__pm_i '^^p' .bracketed-paste '^^e' .accept-line
	done
	__pm_install
}

__pm_start() { {
	emulate -L zsh -o no_xtrace
	builtin printf '\e]133;C;key=@KEY@\a' >/dev/tty
	# What is scheduled runs just before the next prompt, even if the command replaces the lists of hooks.
	__pm_running=1
	sched +0 '{ __pm_repair && :; } 2>/dev/null' || :
} 2>/dev/null }

__pm_repair() {
	local __pm_r=$?
	if [[ -n $__pm_running ]]; then __pm_done $__pm_r; __pm_ready; fi
	return $__pm_r
}

__pm_first() { {
	local __pm_r=$?
	__pm_done $__pm_r
	return $__pm_r
} 2>/dev/null }

__pm_install() {
	emulate -L zsh
	# A function named precmd runs before the list.
	if [[ ${functions[precmd]-__pm_first} != *__pm_first* ]]; then functions[precmd]=$'{ __pm_first && :; } 2>/dev/null\n'$functions[precmd]; fi
	typeset -ga precmd_functions preexec_functions
	precmd_functions=(__pm_done ${precmd_functions:#__pm_(done|ready)} __pm_ready)
	preexec_functions=(${preexec_functions:#__pm_start} __pm_start)
}
__pm_install

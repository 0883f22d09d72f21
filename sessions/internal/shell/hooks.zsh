typeset -gi __pm_n=0
# The person's bindings of plain text.
typeset -g __pm_bound=${(M)${${(f)"$(bindkey -M main 2>/dev/null)"}:#*self-insert}:#\"[^^\\]*}

# Runs before the user's hooks. zsh gives each hook the command's own status.
__pm_done() {
	local code=$?
	emulate -L zsh -o no_xtrace
	local dir=${PWD//\%/%25} flags=
	dir=${${${${dir//$'\a'/%07}//$'\e'/%1B}//$'\n'/%0A}//$'\t'/%09}
	if (( ${#jobstates} )); then flags=';jobs'; fi
	# Input that is typed ahead can't use our keys, so say whether the person's would change it.
	if [[ $widgets[self-insert]$widgets[accept-line] != builtinbuiltin || -n $__pm_bound ]]; then flags+=';rewrites'; fi
	builtin printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s;starts;editor=bound%s\a' "$dir" $code $((++__pm_n)) "$flags" >/dev/tty
}

# Runs after the user's hooks, which may have set the prompts.
__pm_ready() {
	unsetopt correct correct_all # they would offer to change a command
	__pm_prepare
}

__pm_prepare() {
	local open='%{' close='%}'
	if [[ ! -o prompt_percent ]]; then open= close=; fi
	emulate -L zsh -o no_xtrace
	local a=$open$'\e]133;A;key=@KEY@\a'$close b=$open$'\e]133;B;key=@KEY@\a'$close
	local more=$open$'\e]133;B;key=@KEY@;more\a'$close
	PS1=$a${${PS1//"$a"/}//"$b"/}$b
	PS2=$a${${PS2//"$a"/}//"$more"/}$more
	unset HISTFILE
	# Keys of our own insert a command and run it with zsh's builtin widgets, which the person's can't replace.
	local map
	for map in ${keymaps:#(.safe|isearch|command|menuselect|listscroll|viopp|visual)}; do
		bindkey -M $map '^^p' .bracketed-paste '^^e' .accept-line
	done 2>/dev/null
	__pm_install
}

__pm_start() {
	emulate -L zsh -o no_xtrace
	builtin printf '\e]133;C;key=@KEY@\a' >/dev/tty
}

__pm_install() {
	emulate -L zsh
	typeset -ga precmd_functions preexec_functions
	precmd_functions=(__pm_done ${precmd_functions:#__pm_(done|ready)} __pm_ready)
	preexec_functions=(${preexec_functions:#__pm_start} __pm_start)
}
__pm_install

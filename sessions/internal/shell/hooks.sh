# dash and busybox ash have no hooks, so the prompts do it all. They refer to the marks by variable, so that an exported
# PS1 gives a child none. lead is what has been put before them since, as by a virtualenv.
case $- in
*a*) set +a; __pm_s=@KEY@; set -a ;;
*) __pm_s=@KEY@ ;;
esac
__pm_n=0 __pm_o=$(printf '\033]133;') __pm_z=$(printf '\007') __pm_facts=';plain'
# dash draws its prompt on standard error. Once that is a file, a subshell of the prompt sends the marks to the terminal.
__pm_e='$({ __pm_r=$?; [ -t 3 ] || [ -p /dev/fd/3 ] || printf %s "${__pm_o}D;$__pm_r;key=$__pm_s;n=$__pm_n${!+;jobs}$__pm_z${__pm_o}A;key=$__pm_s;cwd=$PWD$__pm_z${__pm_o}B;key=$__pm_s;unseen$__pm_z" >/dev/tty; } 3>&2 2>/dev/null)'
# Of the two, only ash has let. It also has a line editor, which must be told what takes no room.
if command -v let >/dev/null; then __pm_o='\['$__pm_o __pm_z=$__pm_z'\]' __pm_facts=';editor=ash' __pm_e=; fi
__pm_a='${__pm_o}A;key=$__pm_s' __pm_b='${__pm_s+${__pm_o}B;key=$__pm_s'
case ${PS1-} in *__pm_s*) ;; *)
	__pm_ps1=${PS1-}
	PS1='${__pm_s+${__pm_o}D;$?;key=$__pm_s;n=$((__pm_n+=1))${!+;jobs};lead=${PS1%%[!A-Za-z0-9_.() -]*}$__pm_z'$__pm_a';cwd=$PWD$__pm_z}'$__pm_ps1$__pm_b'$__pm_z'$__pm_e'}' ;;
esac
case ${PS2-} in *__pm_s*) ;; *)
	__pm_ps2=${PS2-}
	PS2='${__pm_s+'$__pm_a'$__pm_z}'$__pm_ps2$__pm_b';more$__pm_z}' ;;
esac

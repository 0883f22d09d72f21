# Prints what Linux's /proc says about a terminal's foreground job; answer.go reads it.
#
# It must run in dash, bash and busybox ash. It writes no file, so it has no here-documents. It starts only grep and stty,
# and tr for a process that may be reading. Comments take whole lines, which are dropped before it is sent.
#
# Each line of an answer begins with its kind. A newline in a name is replaced, so no process can forge a line.
#
#   shell STAT               the login shell's stat file, before and after all the rest
#   read NUMBER              the number of the read system call, if syscall files are open to us
#   process STAT             a member of the foreground group, to which the next three kinds belong
#   thread STATE WCHAN [CALL ARGUMENT]
#   fd NUMBER KIND
#   command WORDS            the start of its command line, with a tab after each word
#   changed                  a member ended while we looked
#   partial                  there may be members or threads that aren't listed
#   modes WORDS              stty's output
#   end

set +efu
exec 2>/dev/null
unset GREP_OPTIONS IFS
export LC_ALL=C

# Yama logs each attempt that it refuses, so syscall files are tried only where it would allow them.
yama=/proc/sys/kernel/yama/ptrace_scope scope=0 read_call=
read -r scope <$yama
if [ "$scope" = 0 ] || { [ "$scope" != 3 ] && [ -w $yama ]; }; then
	# The number depends on the architecture. A process that reads its own file is in that very call.
	read -r read_call rest </proc/self/syscall
fi

# load_stat FOLDER sets stat, and the fields that follow the name. It fails if the process has gone.
load_stat() {
	stat=
	while IFS= read -r line; do
		stat=${stat:+$stat?}$line
	done <"$1/stat"
	set -- ${stat##*') '}
	state=$1 group=$3 foreground=$6
	[ -n "$stat" ]
}

# list_threads FOLDER also sets may_read.
list_threads() {
	may_read=
	for task in "$1"/task/*; do
		threads_left=$((threads_left - 1))
		if [ $threads_left -lt 0 ]; then
			echo partial
			return
		fi
		wchan= call= argument=
		read -r wchan <"$task/wchan"
		case $wchan in *woken* | *tty_read* | *poll* | *select*) may_read=1 ;; esac
		case $wchan in *woken*) [ -z "$read_call" ] || read -r call argument rest <"$task/syscall" ;; esac
		if load_stat "$task"; then
			echo "thread $state ${wchan:-0} $call $argument"
		else
			echo changed
		fi
	done
}

# list_descriptors FOLDER TTY
list_descriptors() {
	descriptors_left=64
	for fd in "$1"/fd/*; do
		descriptors_left=$((descriptors_left - 1))
		if [ $descriptors_left -lt 0 ]; then
			# Any of the rest could be a socket.
			echo fd -1 socket
			return
		fi
		if [ "$fd" -ef "$2" ] || [ "$fd" -ef /dev/tty ]; then
			kind=terminal
		elif [ -p "$fd" ]; then
			kind=pipe
		elif [ -S "$fd" ]; then
			kind=socket
		elif [ -f "$fd" ] || [ -d "$fd" ] || [ "$fd" -ef /dev/null ] || [ "$fd" -ef /dev/urandom ]; then
			kind=file
		else
			kind=other
		fi
		echo "fd ${fd##*/} $kind"
	done
}

# list_group GROUP SHELL TTY
list_group() {
	threads_left=96 complete=
	# A shell reads a byte at a time, which is too slow for every process, so grep picks the candidates.
	# It is asked for the login shell too, to tell an empty group from a grep that failed.
	for file in $(grep -l -e ") . [0-9]* $1 " -e "^$2 (" /proc/[0-9]*/stat); do
		folder=${file%/stat}
		[ "$folder" = "/proc/$2" ] && complete=1
		if ! load_stat "$folder"; then
			echo changed
		elif [ "$group" = "$1" ] && [ $threads_left -ge 0 ]; then
			printf 'process %s\n' "$stat"
			list_threads "$folder"
			if [ -n "$may_read" ]; then
				list_descriptors "$folder" "$3"
				printf 'command %.512s\n' "$(tr '\000\011\012' '\011  ' <"$folder/cmdline")"
			fi
		fi
	done
	# With hidepid, other users' processes don't show, and init is one of them.
	[ -n "$complete" ] && [ -r /proc/1/stat ] || echo partial
}

# probe SHELL TTY
probe() {
	if load_stat "/proc/$1"; then
		printf 'shell %s\n' "$stat"
		echo "read $read_call"
		if [ "$foreground" -gt 0 ]; then
			list_group "$foreground" "$1" "$2"
		else
			# The group is in another PID namespace.
			echo partial
		fi
		# The modes come after the processes, since a program sets them before it reads.
		# With a redirection in place of -F, this shell might acquire the terminal as its own.
		set -f
		printf '%s ' modes $(stty -F "$2" -a)
		set +f
		echo
		load_stat "/proc/$1" && printf 'shell %s\n' "$stat"
	fi
	echo end
}

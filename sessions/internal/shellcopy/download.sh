tools=ls t=;
start() {
	if [ -d "$p" ]; then s folder;
	elif [ ! -e "$p" ]; then s missing;
	elif [ ! -f "$p" ]; then s special;
	elif n=$( (wc -c <"$p") 2>&1); then exec 3<"$p"; set -- $(ls -lLd "$p"); s file $n "$1";
	else fail "$n"; fi;
};
# The sum is of the bytes that were there at first, so that a log which grows meanwhile can be fetched.
serve() {
	case $1 in
	'#get') dd bs="$2" count=1 <&3|send; s sent;;
	'#sum') s "sum $(head -c $n <"$p"|$sum)";;
	*) return 1;;
	esac;
};

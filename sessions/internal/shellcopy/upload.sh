# name is the file's if p is a folder, and part is its temporary name. force is empty unless it may replace another.
tools='chmod mv rm';
[ -d "$p" ] && p=${p%/}/$name;
t=${p%/*}/$part;
# Says why the target can't be written, if it can't.
taken() {
	if [ -e "$p" ] && [ ! -f "$p" ]; then s special;
	elif [ -z "$force" ] && { [ -e "$p" ] || [ -h "$p" ]; }; then s exists;
	else return 1; fi;
};
start() {
	umask 77;
	d=-d; echo QQ==|base64 -d >/dev/null || d=-D;
	taken || if e=$( (set -C; :>"$t") 2>&1); then s ready; else fail "$e"; fi;
};
# o counts the characters of base64 that have been taken. A block that is not the next, or not whole, is asked for again.
serve() {
	case $1 in
	'#put')
		[ "$2" = $o ] && b=$(head -c "$3"|tr -cd 'A-Za-z0-9+/=') && [ ${#b} = "$4" ] || return;
		if e=$(printf '%s\n' "$b"|base64 $d 2>&1 >>"$t"); then o=$((o+${#b})); s "at $o"; else fail "$e"; fi;;
	'#sum') s "sum $($sum <"$t")";;
	'#keep')
		# A FAT file system has no mode bits.
		r=kept; chmod $mode "$t" || r=modeless;
		taken || if e=$(mv -f "$t" "$p" 2>&1); then s $r; else fail "$e"; fi;;
	*) return 1;;
	esac;
};

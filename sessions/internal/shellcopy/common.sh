# The far side of a transfer, for any POSIX sh. Its lines are joined with spaces, so each command ends in a semicolon.
# The typed line has defined s, which sends a reply, and g, which reads so many bytes or gives up after a silence.
# p is the path. start runs once, and serve for each request; both come from the file of the direction.
set -f; export LC_ALL=C; trap '' TSTP;
fail() { e=$(printf %s "$1"|head -n1|tr -cd ' -~'); s "fail ${e##*: }"; };
need() { for c; do command -v $c >/dev/null || { s "lacks $c"; return 1; }; done; };
# Sends its input in frames.
send() { base64|awk '{for(i=1;i<=length($0);i+=76)printf "\034%s\037",substr($0,i,76)}'; };
# Reads until the line is silent, so that the next byte starts a request.
drain() { while [ -n "$(head -c 9999|wc -c|tr -d ' 0')" ]; do :; done; };
for sum in sha256sum shasum sha256 md5sum md5 sha256sum; do command -v $sum >/dev/null && break; done;
[ $sum = shasum ] && sum='shasum -a256';
# The work is in a subshell, so that this shell can tidy up however that ends.
(
	o=0 i=0;
	need head tr wc awk base64 $tools ${sum% *} && s "script $(printf %s "$__pm"|$sum)";
	while [ $i -lt 20 ]; do
		h=$(g 48); i=$((i+1));
		[ -n "$h" ] || continue;
		i=0; set -- $h;
		case $1 in
		'#quit') exit 0;;
		'#where') printf %s "$p"|send; s "path $(printf %s "$p"|$sum)";;
		'#start') start;;
		*) serve "$@" || { drain; s "at $o"; };;
		esac;
	done;
) 2>/dev/null || drain;
# A terminal that closes sends several hang-ups, and a later one must not end rm.
trap '' HUP;
[ -z "$t" ] || rm -f "$t" 2>/dev/null

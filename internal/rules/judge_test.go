package rules_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/rules"
)

var local = []string{"local"}

func strictest(decisions []rules.Decision) (action rules.Action) {
	for _, d := range decisions {
		action = max(action, d.Action)
	}
	return action
}

// ruled makes a Set from rules given as action, target and command. Rule n starts at line 4n-2.
func ruled(t testing.TB, all ...[3]string) *rules.Set {
	text := "version = 1\n"
	for _, r := range all {
		text += fmt.Sprintf("[[rule]]\naction = %q\ntarget = %q\ncommand = %q\n", r[0], r[1], r[2])
	}
	return parse(t, strings.ReplaceAll(text, `target = "*"`, ""))
}

var noRm = [3]string{"deny", "*", "^rm "}

var runsRm = []string{
	"rm x", "/bin/rm x", `\rm x`, `r''m x`, `"r"m x`, `$'\x72m' x`, "$HOME/bin/rm x", "A=1 rm x", "> f rm x", "! rm x", "true && rm x", "a | rm x &",
	"echo $(rm x)", "echo \"`rm x`\"", "cat <(rm x)", "f() { rm x; }", "for i in a; do rm $i; done", "case a in a) rm x;; esac", "(rm x)", "{rm,x}", "{,rm} x",
	"r{m,m} x", "export x=$(rm x)", "x=$(rm x)", "x=(a $(rm x))", "echo ${a:-$(rm x)}", "echo $((1+$(rm x)))", "[[ $(rm x) ]]", "echo > $(rm x)",
	"cat <<E\n$(rm x)\nE", "cat <<E\na\nE\nrm x", "echo a\rrm x", "r\\\nm x", "time rm x", "time -p rm x", "coproc rm x",
	"sudo rm x", "sudo -u bob -E -- rm x", "sudo -Eubob A=1 rm x", "sudo --user bob rm x", "sudo --user=bob --login rm x", "doas -u bob rm x",
	"env -i -u A B=1 rm x", "env - rm x", "env -S 'A=1 rm x'", "timeout -s KILL -k1 5 rm x", "timeout --sig KILL $t rm x", "nice -n 5 rm x", "nice -5 rm x",
	"nohup rm x", "/usr/bin/time -f %e rm x", "command -p rm x", "builtin exec -a b rm x", "busybox rm x", "setsid -f rm x", "stdbuf -o L -eL rm x",
	"xargs rm", "xargs -0 -n 1 -I{} rm {}", "xargs -i rm {}", `find . -exec ls {} \; -execdir rm {} +`, "watch -n 1 -d 'ls; rm x'", "watch -x rm x",
	"su -c 'rm x'", "su - bob -c 'rm x'", "su bob --command='rm x'", "runuser -u bob -- rm x", "flock /l rm x", "flock /l -c 'rm x'", "chroot /r rm x",
	"sh -c 'rm x'", "bash -lc 'rm x'", "bash -c -e 'rm x'", "bash --norc -euo pipefail +O extglob -c 'rm x' name", `sh -c "sh -c 'rm x'"`, "fish -c 'not rm x'",
	"eval rm x", "eval 'a; rm x'", "trap 'rm x' EXIT", "trap -- 'rm x' 0", "echo rm x | sh", "echo 'rm x' | cat | sudo bash -s a", `printf 'a\n%s x\n' rm | sh`,
	`echo -e 'a\nrm x' | sh`, "sh <<< 'rm x'", "sh <<'E'\nrm x\nE", "cat <<E | sh\nrm x\nE", "echo rm x | (sh)", "echo rm x | sudo -i", ". /dev/stdin <<< 'rm x'",
	"ssh h rm x", "ssh -p 22 h -t 'sudo rm x'", "ssh h <<E\nrm x\nE", "ssh h sh <<< 'rm x'", "ssh -o 'RemoteCommand rm x' h", "mosh h -- rm x", "ssh $h rm x",
	"rm x \\", "rm 'x", "if true; then rm x", "echo $(rm x", "echo `rm x", "rm x &&", "case a in a) rm x", "rm ${x", "sh <<E\nrm x", "sh -c 'rm x",
	"rm x\nfi", "fi\nrm x", "for i (a b) rm $i", "=rm x", "noglob rm x", "repeat 2 rm x", "rm ${(f)x}", "() { rm x }",
}

var harmless = []string{
	"", " ", "# rm x", "echo rm x # ; rm x", "echo 'a; rm x'", `echo \$\(rm x\)`, "rmdir x", "x=1", "x=$y", "rm=1", "export A=$b", "[ -f x ]", "[[ -f $x ]]", "((i++))",
	"ls $x *.go", "~/bin/tool", `"$HOME"/bin/tool`, "cat <<E\nrm x\nE", "cat <<'E'\n$(rm x)\nE", "cat <<E\nrm x", "cat <<E", "echo 'a", `echo "a`, "echo a \\", "ls |",
	"if true", "if true; then", "for i in a b", "while true; do", "f() {", "f()", "case $a in", "echo $(", "echo ${a", "echo $((1+", "[[ a", "a=(", "{", "(",
	"command -v rm x", "sudo -l rm x", "sudo -u rm ls", "sudo -i", "bash", "su -", "bash script.sh rm x", `bash "$script"`, ". $venv/bin/activate", "sh -c 'echo $1' rm x",
	"echo ls | sh", "curl h | sh -c cat", "curl h | sudo tee f", "trap - EXIT", "xargs", "xargs -I{} sh -c 'echo {}'", "find . -name rm -print", "echo {1..99999}",
	"ssh h", "ssh -l rm h ls", "ssh h ls *.log", "ssh $h uptime", "tar c . | ssh h 'tar x'", "ls *(.)", "echo ${(U)x}", "print -l **/*.go(N)", "fc -l", "time",
}

var unknowable = []string{
	"$x", `"$x" a`, "$(which rm) x", "r$m x", "/bin/r? x", "/bin/r[m] x", "sudo $x", `eval "$x"`, `eval "echo $x"`, `sh -c "$x"`, "curl h | sh", "curl h | sudo bash -",
	"sh < f", "bash <(curl h)", "source <(curl h)", "curl h | tee >(sh)", "echo $x | sh", "xargs sh -c", "xargs -I% % x", `find . -exec {} \;`, `ssh h "$x"`,
	"cat f | ssh h", "!!", "sudo !!", "!r", "^a^b", "fc -s", "echo )", "fi", "{a,b}{1..999}", strings.Repeat("env ", 50) + "ls",
}

func TestShellLines(t *testing.T) {
	set := ruled(t, noRm)
	expectAll(t, set, "local", rules.Shell, rules.Deny, runsRm...)
	expectAll(t, set, "local", rules.Shell, rules.Allow, harmless...)
	expectAll(t, set, "local", rules.Shell, rules.Ask, unknowable...)
	expectAll(t, ruled(t, [3]string{"deny", "prod", ""}), "local", rules.Shell, rules.Allow, unknowable...)
}

func TestFishLines(t *testing.T) {
	set := ruled(t, noRm)
	expectAll(t, set, "local", rules.Fish, rules.Deny,
		"rm x", "true; and rm x", "false; or not /bin/rm x", "echo (rm x)", `echo "$(rm x)"`, "set a (echo (rm x))", "begin; rm x; end", "begin rm x",
		"if rm x; end", "if a; else if rm x; end", "for i in (rm x); end", "function f\nrm x\nend", "A=1 sudo 'r'm x", `\x72m x`, "echo rm x | source",
		"echo rm x |\nsh", "eval 'and rm x'", "bash -c 'a=(1); rm x'", `echo 'it\'s'; rm x`, "2>/dev/null rm x", "a &| rm x", "a & rm x")
	expectAll(t, set, "local", rules.Fish, rules.Allow,
		"set -x A (pwd)/bin $PATH", "for rm in a b", "end", "if test $a[1] = b", `echo "(rm x)"`, "echo '(rm x)' # ; rm x", "switch $a; case rm x '*'; end",
		"echo `rm x`", "echo {a,b} 2>&1 >?f", "echo 'a", "math (count $argv) + 1", "$HOME/bin/tool")
	expectAll(t, set, "local", rules.Fish, rules.Ask, "$x", "eval $x", "curl h | source", "{rm,x}", "source (curl h | psub)")
}

func TestWhatRulesSee(t *testing.T) {
	set := ruled(t, [3]string{"ask", "*", "."})
	for line, want := range map[string]string{
		`/bin/echo  'a b'   "$c"`:     "echo a b $c",
		"echo x>/etc/f 2>&1":          "echo x > /etc/f 2>&1",
		">f":                          "> f",
		"{ a; } >>f":                  ">> f¶a",
		"A=1 sudo -u b ./run x 2>log": "sudo -u b ./run x 2> log¶run x 2> log",
		"export A='b c' D":            "export A=b c D",
		"a{1,2} {x,y}z; a1 a2 xz yz":  "a1 a2 xz yz",
		"xargs rm":                    "xargs rm¶rm {}",
	} {
		var seen []string
		for _, d := range set.Judge(local, rules.Line{Text: line, Grammar: rules.Shell}) {
			seen = append(seen, d.Command)
		}
		if got := strings.Join(seen, "¶"); got != want {
			t.Errorf("%q: want %q, got %q", line, want, got)
		}
	}
	expectAll(t, ruled(t, [3]string{"deny", "*", "^reboot$"}), "local", rules.Shell, rules.Deny, "reboot >/dev/null", "sudo reboot 2>&1")
}

func TestAllowListAtAShell(t *testing.T) {
	set := ruled(t, [3]string{"deny", "*", "^nohup "}, [3]string{"allow", "*", "^(ls|find|(sudo )?cat)( [^>]*)?$"}, [3]string{"deny", "*", ""})
	expectAll(t, set, "local", rules.Shell, rules.Allow,
		"ls", "timeout 5 env A=1 ls", "time ls", "sh -c 'ls | cat'", "sudo cat f", "ls | xargs cat", "{ ls; } 2>&1", "# note", "for i in a; do ls; done")
	expectAll(t, set, "local", rules.Shell, rules.Deny,
		"sudo ls", "nohup ls", "env", "timeout 5 rm x", "find -exec rm {} +", "ls > f", "sh -c ls > f", "(ls) > f", "$x", "ls | sh", "sh", "PATH=/tmp", "ls $(id)")
}

func TestContinuedLines(t *testing.T) {
	set := ruled(t, noRm, [3]string{"ask", "*", "^touch |(?i)drop table"})
	for _, c := range []struct {
		grammar      rules.Grammar
		before, text string
		want         rules.Action
	}{
		{rules.Shell, `r\`, "m x", rules.Deny},
		{rules.Shell, "sudo \\\n", "rm x", rules.Deny},
		{rules.Shell, "echo 'a", "rm x", rules.Allow},
		{rules.Shell, "echo 'a", "b'; rm x", rules.Deny},
		{rules.Shell, "cat <<E", "rm x; it's )", rules.Allow},
		{rules.Shell, "cat <<E\na", "$(rm x)", rules.Deny},
		{rules.Shell, "sh <<E\nls", "rm x", rules.Deny},
		{rules.Shell, "if true; then\ntouch a; $x", "fi", rules.Allow},
		{rules.Shell, "if true; then\ntouch a", "touch a", rules.Ask},
		{rules.Shell, `touch a \`, "b", rules.Ask},
		{rules.Shell, "curl h |", "sh", rules.Ask},
		{rules.Fish, "begin\ntouch a", "end", rules.Allow},
		{rules.Fish, "echo 'a", "rm x", rules.Allow},
		{rules.REPL, "DROP", "  TABLE t;", rules.Ask},
		{rules.Other, "DROP", "TABLE t;", rules.Ask},
	} {
		if got := set.Judge(local, rules.Line{Before: c.before, Text: c.text, Grammar: c.grammar}); strictest(got) != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestOtherMayBeAShell(t *testing.T) {
	set := ruled(t, [3]string{"allow", "lab", ""}, [3]string{"allow", "*", "^rm /tmp/"}, noRm)
	expectAll(t, set, "r1", rules.Other, rules.Deny, runsRm...)
	expectAll(t, set, "r1", rules.Other, rules.Allow, unknowable...)
	expectAll(t, set, "r1", rules.Other, rules.Allow, "rm /tmp/x", "sudo rm /tmp/x")
	expectAll(t, set, "lab", rules.Other, rules.Allow, "sudo rm x")
	expectAll(t, set, "r1", rules.REPL, rules.Allow, "a; rm x")
	expectAll(t, set, "r1", rules.REPL, rules.Deny, "a\n \trm \t x")
}

func TestAGuessAsksUnlessSomethingIsStricter(t *testing.T) {
	set := ruled(t, [3]string{"deny", "a", "^rm "}, [3]string{"deny", "b", ""})
	for _, c := range []struct {
		target, text string
		want         rules.Action
	}{{"a", "ls", rules.Ask}, {"a", "", rules.Ask}, {"a", "ls; rm x", rules.Deny}, {"b", "", rules.Deny}, {"c", "rm x", rules.Allow}} {
		if got := set.Judge([]string{c.target}, rules.Line{Text: c.text, Grammar: rules.Shell, Unknown: true}); strictest(got) != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestSSHCommandsFollowTheirHostsRules(t *testing.T) {
	set := ruled(t, [3]string{"deny", "prod", "^rm "}, [3]string{"deny", "local", "^touch "})
	expectAll(t, set, "local", rules.Shell, rules.Deny, "ssh $user@PROD rm x", "ssh jump ssh prod rm x", "ssh ssh://a@prod:22 rm x", "ssh h $(touch x)")
	expectAll(t, set, "local", rules.Shell, rules.Allow, "ssh test rm x", "ssh -J prod test rm x", "ssh prod touch x", "ssh test '$x'", "ssh $h ls")
	expectAll(t, set, "local", rules.Shell, rules.Ask, "ssh $h rm x", "ssh prod '$x'", "xargs -I% ssh % rm x")
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		glob, names string
		want        bool
	}{
		{"prod-*", "alias PROD-1", true}, {"prod-*", "my-prod-1", false}, {"/dev/*", "/dev/pts/3", true}, {"r[!0-4]", "r5", true}, {"r[!0-4]", "r4", false},
		{"db", "db.example.com", true}, {"db.example.com", "db", true}, {"db?.*.com", "db1", true}, {"db.example.com", "db db.example.org", false},
		{"*.example.com", "db", false}, {"l*.example.com", "local", false}, {"10", "10.0.0.1", false}, {"10.0.*", "10.0.0.1", true},
	} {
		if got := ruled(t, [3]string{"deny", c.glob, ""}).Covers(strings.Fields(c.names)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	expectAll(t, ruled(t, [3]string{"allow", "db.test.example", ""}, noRm), "db", rules.Shell, rules.Deny, "rm x")
	expectAll(t, ruled(t, [3]string{"allow", "db.example", "^ls"}, [3]string{"deny", "db.example", ""}), "db", rules.Shell, rules.Allow, "ls")
}

func TestBlanketAndCovers(t *testing.T) {
	set := ruled(t, [3]string{"allow", "lab", ""}, [3]string{"allow", "*", "^ls"}, [3]string{"ask", "prod", ""}, [3]string{"deny", "l??", "^rm"})
	if got, found := set.Blanket([]string{"prod"}); !found || !reflect.DeepEqual(got, rules.Decision{Action: rules.Ask, Line: 10}) {
		t.Errorf("got %+v, %v", got, found)
	}
	for name, want := range map[string][2]bool{"lab": {true, false}, "prod": {true, true}, "lax": {false, true}, "local": {false, false}} {
		_, blanket := set.Blanket([]string{name})
		if got := [2]bool{blanket, set.Covers([]string{name})}; got != want {
			t.Errorf("%s: want %v, got %v", name, want, got)
		}
	}
	var none *rules.Set
	if _, blanket := none.Blanket(local); blanket || none.Covers(local) || none.Judge(local, rules.Line{Unknown: true}) != nil {
		t.Error("a nil Set has rules")
	}
}

func TestHop(t *testing.T) {
	for line, want := range map[string]string{
		"ssh h": "h true", "ssh -p 22 -i key bob@h -A": "h true", "ssh -J jump 'h'": "h true", "ssh ssh://bob@[::1]:22": "::1 true", "telnet -l bob h 23": "h true",
		"mosh --ssh 'ssh -p 2' h": "h true", "sudo -u bob /usr/bin/ssh h": "h true", "exec sshpass -p x ssh h # note": "h true", "TERM=vt100 ssh h\n": "h true",
		"ssh h ls": "h false", "cd; ssh h": "h false", "ssh h &": "h false", "ssh h < f": "h false", "ssh h | tee f": "h false", "ssh -t a ssh b": "b false",
		"ssh -i $(pick) h": "h false", "ssh a true && ssh b": "b false", "ssh h \\": "h false",
		"echo ssh h": " false", "ssh $h": " false", "ssh -V": " false", "ssh -G h": " false", "ssh -NL 1:a:2 h": " false", "": " false",
	} {
		if host, alone := rules.Hop(line); fmt.Sprintf("%s %v", host, alone) != want {
			t.Errorf("%q: want %q, got %q, %v", line, want, host, alone)
		}
	}
}

func TestHugeLinesAreNeverWavedThrough(t *testing.T) {
	set := ruled(t, noRm)
	for _, piece := range []string{"$(", "(", "eval ", "sudo ", "a|", "{ ", "time "} {
		for _, grammar := range []rules.Grammar{rules.Shell, rules.Fish} {
			if got := set.Judge(local, rules.Line{Text: strings.Repeat(piece, 3000) + "rm x", Grammar: grammar}); strictest(got) == rules.Allow {
				t.Errorf("%q passed in grammar %d", piece, grammar)
			}
		}
	}
	expectAll(t, set, "local", rules.Shell, rules.Ask, strings.Repeat("a", 9<<20))
}

func FuzzJudge(f *testing.F) {
	for _, lines := range [][]string{runsRm, harmless, unknowable} {
		for i, line := range lines {
			f.Add("", line, uint8(rules.Shell))
			f.Add(line[:len(line)/2], line[len(line)/2:], uint8(i))
		}
	}
	set := ruled(f, noRm)
	f.Fuzz(func(t *testing.T, before, text string, grammar uint8) {
		line := rules.Line{Before: before, Text: text, Grammar: rules.Grammar(grammar % 4)}
		for _, d := range set.Judge(local, line) {
			if (d.Action == rules.Deny) != strings.HasPrefix(d.Command, "rm ") && !strings.Contains(d.Reason, "too long") {
				t.Fatalf("got %+v", d)
			}
		}
		if host, alone := rules.Hop(text); alone && host == "" {
			t.Fatal("a login with no host")
		}
		line.Before, line.Text = "", "rm x\n"+text
		if got := set.Judge(local, line); strictest(got) != rules.Deny {
			t.Fatalf("later lines hid the first: %+v", got)
		}
	})
}

// The search for clues before a regexp is run must never change the answer.
func FuzzPatternsMatchAsRegexpsDo(f *testing.F) {
	for _, pattern := range []string{"^rm ", "(?i)ask", "a(bc)?d|e+f*", "(?i)é|(x|)y{0,2}", `\x{FFFD}`} {
		for _, text := range []string{"rm x", "Aſ\u212a", "ad", "É", "\xff"} {
			f.Add(pattern, text)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		set, err := rules.Parse("f", []byte(oneRule+"action = 'deny'\ncommand = '"+pattern+"'"))
		if text = strings.Join(strings.Fields(text), " "); err != nil || text == "" || strings.Contains(pattern, "'") {
			t.Skip()
		}
		denied := strictest(set.Judge(local, rules.Line{Text: text, Grammar: rules.REPL})) == rules.Deny
		if denied != regexp.MustCompile(pattern).MatchString(text) {
			t.Fatalf("denied: %v", denied)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	const line = `cd /srv/app && sudo -u deploy env A=1 timeout 30 git pull --ff-only | tee "$(date +%F).log"`
	var paste strings.Builder
	for i := 0; paste.Len() < 1<<20; i++ {
		fmt.Fprintf(&paste, "cp -a /srv/app/file%d /srv/backup/\n", i)
	}
	// None of the 200 rules matches, so each is tried. The second kind has no fixed text to look for first.
	for kind, pattern := range map[string]string{"usual": `(?i)\b(drop|delete) +table%d\b`, "classes": `[x-z]\w+[=:]\d{%d}`} {
		var all [][3]string
		for i := range 200 {
			all = append(all, [3]string{"deny", "prod-*", fmt.Sprintf(pattern, i%9+1)})
		}
		set := ruled(b, all...)
		for name, text := range map[string]string{"short": "ls -l /tmp", "long": line, "paste": paste.String()} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					set.Judge([]string{"web", "prod-web.example.com"}, rules.Line{Text: text, Grammar: rules.Shell})
				}
			})
		}
	}
}

// The parser leaves holes in the tree of an unfinished line, and no hole may hide an earlier command or cause a panic.
func TestLinesCutAnywhere(t *testing.T) {
	set := ruled(t, noRm)
	for _, line := range slices.Concat(runsRm, harmless, unknowable) {
		for end := range len(line) {
			expectAll(t, set, "local", rules.Shell, rules.Deny, "rm x; "+line[:end])
		}
	}
}

package commands

import (
	"slices"
	"strings"
)

// prefix describes a program that takes flags and operands, and then a command to run.
type prefix struct {
	flagSyntax
	operands int
	// idle are the flags with which it runs nothing.
	idle string
	// privileged says that the command runs as another user or under another root.
	privileged bool
}

var prefixes = map[string]prefix{
	"sudo": {flagSyntax: flagSyntax{short: "aCcDghpRrTtUu", long: "auth-type close-from chdir group host prompt chroot role type command-timeout other-user user"},
		idle: "e edit l list V version", privileged: true},
	"doas":      {flagSyntax: flagSyntax{short: "aCu"}, idle: "C L", privileged: true},
	"pkexec":    {flagSyntax: flagSyntax{long: "user"}, privileged: true},
	"chroot":    {flagSyntax: flagSyntax{long: "userspec groups"}, operands: 1, privileged: true},
	"nsenter":   {flagSyntax: flagSyntax{short: "tSG", attached: "muinpCUTrw", long: "target setuid setgid"}, privileged: true},
	"env":       {flagSyntax: flagSyntax{short: "aCPSu", long: "argv0 chdir split-string unset"}},
	"timeout":   {flagSyntax: flagSyntax{short: "ks", long: "kill-after signal"}, operands: 1},
	"nice":      {flagSyntax: flagSyntax{short: "n", long: "adjustment"}},
	"ionice":    {flagSyntax: flagSyntax{short: "cn", long: "class classdata"}, idle: "p P u pid pgid uid"},
	"taskset":   {operands: 1, idle: "p pid"},
	"chrt":      {flagSyntax: flagSyntax{short: "TPD"}, operands: 1, idle: "p pid"},
	"time":      {flagSyntax: flagSyntax{short: "fo", long: "format output"}},
	"stdbuf":    {flagSyntax: flagSyntax{short: "ioe", long: "input output error"}},
	"flock":     {flagSyntax: flagSyntax{short: "wE", long: "wait timeout conflict-exit-code"}, operands: 1},
	"strace":    {flagSyntax: flagSyntax{short: "abeEIoOpPsSuUX", long: "output attach trace"}},
	"sshpass":   {flagSyntax: flagSyntax{short: "fdpP", attached: "e"}},
	"exec":      {flagSyntax: flagSyntax{short: "a"}},
	"command":   {idle: "v V q query search"},
	"busybox":   {idle: "install list"},
	"repeat":    {operands: 1},
	"builtin":   {},
	"nohup":     {},
	"setsid":    {},
	"toybox":    {},
	"noglob":    {},
	"nocorrect": {},
}

var (
	xargsFlags = flagSyntax{short: "adEIJLnPRSs", attached: "eil", long: "arg-file delimiter max-args max-procs max-chars process-slot-var"}
	watchFlags = flagSyntax{short: "nq", attached: "d", long: "interval equexit"}
	suFlags    = flagSyntax{short: "cgGsuw", long: "command session-command group supp-group shell user whitelist-environment"}
	fishFlags  = flagSyntax{short: "cCdfop", long: "command init-command debug features profile"}
)

// wrapped is a command whose arguments may hold other commands.
type wrapped struct {
	scope
	args         []word
	redirections []string
	index        int // of its own Command in found
}

func (w wrapped) unwrap(name string) {
	switch name {
	case "sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "rbash", "csh", "tcsh":
		w.fish = false
		w.shell()
	case "fish":
		w.fish = true
		w.fishShell()
	case "su", "runuser":
		w.su()
	case "eval":
		_, args := flagSyntax{}.parse(w.args)
		w.becomeScript(joined(args))
	case "trap":
		if given, args := (flagSyntax{}).parse(w.args); len(args) > 1 && !given.has("l", "p") && w.args[0].text != "-" {
			w.runScript(args[0])
		}
	case "source", ".":
		w.scriptFile(w.args)
	case "fc":
		if given, _ := (flagSyntax{short: "e"}).parse(w.args); !given.has("l") {
			w.found[w.index].Unknown = "it comes from the shell's history"
		}
	case "watch":
		if given, args := watchFlags.parse(w.args); given.has("x", "exec") {
			w.become(args)
		} else {
			w.becomeScript(joined(args))
		}
	case "xargs":
		w.xargs()
	case "find":
		w.find()
	case "ssh", "mosh", "telnet":
		w.remote(name)
	default:
		if p, isPrefix := prefixes[name]; isPrefix {
			w.prefixed(name, p)
		}
	}
}

// become adds the command that the wrapper is only there to run.
func (w wrapped) become(words []word) {
	if len(words) > 0 {
		w.found[w.index].Kind = Incidental
		w.run(call{words, w.redirections})
	}
}

// becomeScript adds the commands of the script that the wrapper is only there to run.
func (w wrapped) becomeScript(script word) {
	before := len(w.found)
	if w.runScript(script); len(w.found) > before && !script.computed {
		w.found[w.index].Kind = Incidental
		w.redirect(w.redirections)
	}
}

func (w wrapped) runScript(script word) {
	if script.computed { // the value of a variable could hold further commands
		w.found[w.index].Unknown = "it runs text that is worked out when the line runs"
	}
	w.script(script.text)
}

// runInput is for a shell that reads its commands from stdin.
func (w wrapped) runInput() {
	if input := w.stdin; input != nil {
		w.stdin = nil
		w.runScript(*input)
	}
}

func (w wrapped) prefixed(name string, p prefix) {
	given, args := p.parse(w.args)
	if given.has(strings.Fields(p.idle)...) {
		return
	}
	args = args[min(p.operands, len(args)):]
	for (name == "env" || name == "sudo") && len(args) > 0 && assignment.MatchString(args[0].text) {
		args = args[1:]
	}
	split, splits := given.last("S", "split-string")
	switch {
	case name == "env" && splits:
		w.becomeScript(joined(append([]word{{text: "env"}, split}, args...)))
	case name == "flock" && len(args) > 1 && (args[0].text == "-c" || args[0].text == "--command"):
		w.becomeScript(args[1])
	case !p.privileged:
		w.become(args)
	case len(args) > 0:
		w.run(call{args, w.redirections})
	case name != "sudo" || given.has("s", "i", "shell", "login"):
		w.runInput()
	}
}

// shell reads flags as sh does: -c makes the first operand the script, and + starts flags too.
func (w wrapped) shell() {
	args, hasScript, readsInput := w.args, false, false
	for len(args) > 0 && strings.IndexAny(args[0].text, "-+") == 0 {
		flag, values := args[0].text, 0
		if flag == "--rcfile" || flag == "--init-file" {
			values = 1
		} else if !strings.HasPrefix(flag, "--") {
			hasScript, readsInput = hasScript || strings.Contains(flag, "c"), readsInput || strings.Contains(flag, "s")
			values = strings.Count(strings.ToLower(flag), "o")
		}
		if args = args[min(1+values, len(args)):]; flag == "--" || flag == "-" {
			break
		}
	}
	switch {
	case hasScript && len(args) > 0:
		w.becomeScript(args[0])
	case readsInput || len(args) == 0:
		w.runInput()
	default:
		w.scriptFile(args)
	}
}

func (w wrapped) fishShell() {
	given, args := fishFlags.parse(w.args)
	for _, script := range slices.Concat(given["C"], given["init-command"], given["c"], given["command"]) {
		w.becomeScript(script)
	}
	if !given.has("c", "command") {
		w.scriptFile(args)
	}
}

// scriptFile is for a shell that runs the file in its first argument. What a file holds is not judged,
// but a name for stdin or for another command's output is no file.
func (w wrapped) scriptFile(args []word) {
	if len(args) == 0 || slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0"}, args[0].text) {
		w.runInput()
	} else if args[0].computed && (strings.HasPrefix(args[0].text, "<(") || strings.HasPrefix(args[0].text, "(")) {
		w.runScript(*unknownInput)
	}
}

func (w wrapped) su() {
	given := flags{}
	var operands []word
	for args := suFlags.parseInto(given, w.args); len(args) > 0; args = suFlags.parseInto(given, args[1:]) {
		if given.has("u", "user") { // runuser -u NAME COMMAND
			w.run(call{args, w.redirections})
			return
		}
		operands = append(operands, args[0])
	}
	w.fish = false
	if script, has := given.last("c", "command", "session-command"); has {
		w.runScript(script)
	} else if len(operands) < 2 {
		w.runInput()
	}
}

func (w wrapped) xargs() {
	given, args := xargsFlags.parse(w.args)
	if len(args) == 0 {
		return
	}
	args, w.stdin = slices.Clone(args), nil
	marker, replaces := given.last("I", "J", "i", "replace")
	if !replaces {
		args = append(args, word{placeholder, true, true})
	}
	for i, arg := range args {
		if replaces && arg.text == marker.text {
			args[i].computed, args[i].computedName = true, true
		}
	}
	w.become(args)
}

func (w wrapped) find() {
	for args := w.args; len(args) > 0; {
		runs := slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[0].text)
		if args = args[1:]; !runs {
			continue
		}
		end := 0
		for end < len(args) && args[end].text != ";" && (end == 0 || args[end].text != "+" || args[end-1].text != placeholder) {
			end++
		}
		w.run(call{words: args[:end]})
		args = args[end:]
	}
}

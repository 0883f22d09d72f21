package shell

import (
	"fmt"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

// Probe is the one line that is typed at a prompt. A shell answers it, and then runs what it reads next, which so passes
// neither its line editor nor its history. Anything else rejects it.
//
// fish takes \' inside quotes for a quote, and the others don't. So fish runs the part that they quote, and the other way round.
// The # keeps that part out of what eval runs. An empty line ends the answer once set -x is off, since
// what that shows would get mixed into the echo of the hooks.
const Probe = ` echo '\' pm=$?=$-=${BASH_VERSION+b}${ZSH_VERSION+z}${KSH_VERSION+k}=;set +x;echo;read -r __pm;eval "$__pm #" ' pm=$status==f=;echo;head -n4|source #'&&:`

// fishLines is how many lines fish reads. Its own read would start a line editor.
const fishLines = 4

// ProbePattern is a glob for Probe, and for the line that starts a transfer.
// zsh writes a line to its history file before running it, unless HISTORY_IGNORE matches.
const ProbePattern = "*__pm*eval*__pm*"

// RestorePrompts undoes the hooks in an sh that turns out not to expand its prompts.
const RestorePrompts = ` PS1=$__pm_ps1 PS2=$__pm_ps2`

// Answer is what a shell says to Probe.
type Answer struct {
	status int
	// traced is set under set -x.
	traced bool
	// dialect is nil for a shell that we have no hooks for.
	dialect *dialect
}

var answerForm = lazyre.New(` pm=(\d{1,3})=(\w*)=([bzkf]?)=\r*\n(?:.*\n)*?\r*\n`)

// FindAnswer looks for the answer in what followed Probe. end is the index after it, or zero if there is none.
func FindAnswer(output []byte) (a Answer, end int) {
	m := answerForm().FindSubmatchIndex(output)
	if m == nil {
		return a, 0
	}
	group := func(i int) string { return string(output[m[2*i]:m[2*i+1]]) }
	a.status, _ = strconv.Atoi(group(1)) // it has three digits at most
	a.traced = strings.Contains(group(2), "x")
	if restricted := strings.Contains(group(2), "r"); !restricted { // such a shell refuses the hooks' redirections
		a.dialect = map[string]*dialect{"b": &bashDialect, "z": &zshDialect, "f": &fishDialect, "": &shDialect}[group(3)]
	}
	return a, m[1]
}

// TakesHooks reports whether the shell is one that we have hooks for.
func (a Answer) TakesHooks() bool { return a.dialect != nil }

// OnlyPrompts reports whether its hooks are nothing but its prompts, which RestorePrompts puts back.
func (a Answer) OnlyPrompts() bool { return a.dialect == &shDialect }

const (
	// bashForgets takes Probe out of the history, unless the leading space has kept it out.
	bashForgets = `__pm=$(HISTTIMEFORMAT= builtin history 1)` + "\n" + `if [[ $__pm == *__pm* ]]; then builtin history -d ${__pm%% echo*}; fi` + "\n"
	// zshForgets keeps it from being saved. zsh has no way to take a line out of its memory.
	zshForgets = `[[ ${HISTORY_IGNORE-} = *__pm* ]] || HISTORY_IGNORE="(${HISTORY_IGNORE:+$HISTORY_IGNORE|}` + ProbePattern + `)"` + "\n"
)

// Reply returns the lines for the shell to read. They end with its hello, and leave $? as it was. Each is shorter than
// the 1,024 bytes that a BSD terminal takes.
func (a Answer) Reply(in Install) string {
	restore := fmt.Sprintf("(exit %d)", a.status)
	if a.traced {
		restore = "set -x;" + restore
	}
	switch a.dialect {
	case nil:
		return fmt.Sprintf("__pm_facts=;%s;%s\n", strings.TrimSpace(shDialect.hello(in.Key, "")), restore)
	case &fishDialect:
		return a.fishReply(in)
	}
	script := map[*dialect]string{&bashDialect: bashForgets, &zshDialect: zshForgets}[a.dialect]
	said, temporary := `;shell=${SHELL-};tty=${SSH_TTY-};where=$(id -un||echo "${USER-}")@$(uname -n)`, "__pm"
	if !in.Start.IsZero() { // what it says of itself is settled before PATH can change
		builtin := "builtin"
		if a.dialect == &shDialect {
			builtin = "command"
		}
		script += `__pm_said="` + said + "\"\n" + strings.Join(in.Start.lines(posixStart, builtin), "\n") + "\n"
		said, temporary = "$__pm_said", "__pm __pm_w __pm_said"
	}
	script += a.dialect.script(in) + a.dialect.hello(in.Key, said) + "unset " + temporary
	// The first line reads the rest. A serial line may drop bytes, so the script runs only if it has its length.
	reader := fmt.Sprintf(`__pm=$(while read -r __pm&&[ "$__pm" != . ];do printf '%%s\n' "$__pm";done);[ ${#__pm} = %d ]&&eval "$__pm"`, len(script))
	return fmt.Sprintf("{ %s;%s;} 2>/dev/null\n%s\n.\n", reader, restore, script)
}

func (a Answer) fishReply(in Install) string {
	said, start, after := ";shell=$SHELL;tty=$SSH_TTY;where=$USER@$hostname", "", ""
	if !in.Start.IsZero() {
		start = `set -g __pm_said "` + said + `";` + strings.Join(in.Start.forFish(), "\n") + "\n"
		said, after = "$__pm_said", "set -e __pm_w\nset -e __pm_said\n"
	}
	script := fishDialect.script(in) + fishDialect.hello(in.Key, said) + after +
		fmt.Sprintf("function __pm_status; return %d; end; __pm_status\n", a.status)
	return start + packed(script, fishLines)
}

// packed joins a script's commands with semicolons into so many lines.
func packed(script string, count int) string {
	lines, size := make([]string, count), 0
	for command := range strings.Lines(script) {
		lines[size*count/len(script)] += strings.TrimSuffix(command, "\n") + ";"
		size += len(command)
	}
	return strings.Join(lines, "\n") + "\n"
}

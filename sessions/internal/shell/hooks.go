// Package shell holds the hooks that make a shell mark its prompts and commands, and the two ways to put them in: by
// starting the shell with them, or by typing them at one that somebody else started. It has no state.
//
// Every mark carries a key, which a file printed by cat doesn't know. Each shell has its own, so that a far host can't
// speak for this one. A command's end also carries a number that grows, in case that file is the session's own log.
package shell

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var (
	//go:embed hooks.bash
	bashHooks string
	//go:embed editor.bash
	bashEditor string
	//go:embed quick.bash
	bashQuick string
	//go:embed hooks.zsh
	zshHooks string
	//go:embed hooks.fish
	fishHooks string
	//go:embed hooks.sh
	shHooks string
)

// dialect is the hooks of one kind of shell. They leave what they have to say of it in __pm_facts.
type dialect struct {
	// literal makes ! and # act as in a script.
	literal string
	// extras is the part of the hooks that a slow line does without.
	hooks, extras string
	// pid is the shell's own.
	pid string
}

var (
	bashDialect = dialect{literal: "set +H\nshopt -s interactive_comments\n", hooks: bashHooks, extras: bashEditor + bashQuick, pid: "$$"}
	zshDialect  = dialect{literal: "setopt no_bang_hist interactive_comments\n", hooks: zshHooks, pid: "$$"}
	fishDialect = dialect{hooks: fishHooks, pid: "$fish_pid"}
	shDialect   = dialect{hooks: shHooks, pid: "$$"}
)

// Install says which hooks a shell is to get.
type Install struct {
	Key string
	// Near is set for a shell on this machine, which must leave the person's history file alone.
	Near bool
	// Slow is set for a line on which every byte takes time.
	Slow bool
	// Start is for a shell that we didn't start.
	Start Start
}

// script returns the hooks without comments and indents.
func (d dialect) script(in Install) string {
	source, lastHook := d.literal+d.hooks, "ready"
	if !in.Slow {
		source, lastHook = source+d.extras, "quick"
	}
	var script strings.Builder
	script.Grow(len(source))
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		line, near := strings.CutSuffix(line, " #near") // such a line is only for Install.Near
		code, _, _ := strings.Cut(line, " # ")
		if code != "" && code[0] != '#' && (in.Near || !near) {
			script.WriteString(code)
			script.WriteByte('\n')
		}
	}
	return strings.NewReplacer("@KEY@", in.Key, "@LAST@", lastHook).Replace(script.String())
}

// hello returns the command with which a shell introduces itself. more is the inside of a double-quoted word.
func (d dialect) hello(key, more string) string {
	return `printf '\033]133;C;key=` + key + `;hello;pid=%s\007' "` + d.pid + `$__pm_facts` + more + "\"\n"
}

// NewKey returns a key for one shell's marks. The part before its dot is that of sibling, unless that is empty: the emulator
// knows a session's marks by it.
func NewKey(sibling string) string {
	random := strings.ToLower(rand.Text())
	family, _, _ := strings.Cut(sibling, ".")
	return cmp.Or(family, random[:4]) + "." + random[4:11]
}

// hookEcho is what bash prints of our hooks under set -v.
var hookEcho = lazyre.New(`\{ [^{\n]*(?:\{FUNCNAME-\}[^{\n]*)?__pm_[^\n]*2>/dev/null(?:\n|$)`)

// WithoutHookEcho takes that out of a text.
func WithoutHookEcho(text string) string { return hookEcho().ReplaceAllString(text, "") }

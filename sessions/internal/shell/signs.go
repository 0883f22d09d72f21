package shell

import (
	"bytes"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
)

// Mode says when hooks are typed at a shell that we didn't start. The values are part of the MCP contract.
type Mode string

// The modes.
const (
	Auto Mode = "auto"
	On   Mode = "on"
	Off  Mode = "off"
)

// ParseMode reads the argument shell_integration. It is empty if that was left out.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(strings.ToLower(strings.TrimSpace(text))); mode {
	case "", Auto, On, Off:
		return mode, nil
	case "true":
		return On, nil
	case "false":
		return Off, nil
	}
	return "", fault.New(fault.InvalidParams, "shell_integration must be auto, on or off, not %.40q", text)
}

// Sight is all that is known of a command prompt that has no hooks.
type Sight struct {
	Prompt string
	Kind   classify.Kind
	// Tail is the end of the raw output since the latest command, and Pasting whether bracketed paste is on.
	Tail    []byte
	Pasting bool
	// Opener is that command, unless it may have been rejected by whatever shows the prompt.
	Opener string
	// Program is the command that the innermost shell with hooks is running, or else the session's own.
	Program string
	Facts   link.Facts
	// HookedPID is the process of the innermost shell that has hooks, or zero.
	HookedPID int
}

// IsShell reports whether hooks may be typed there. Routers run OpenSSH and readline too, so no one sign is enough.
func (s Sight) IsShell(mode Mode) bool {
	if mode == Off || s.Kind == classify.REPL || s.kernelObjects(mode) || readsLine.MatchString(s.Opener) || windowsPrompt.MatchString(s.Prompt) {
		return false
	}
	if mode == On && s.Kind == classify.Shell {
		return true
	}
	lastLines := s.lastLines()
	// One of the signs must be of this prompt itself. The others may hold for a device's CLI that su or a profile has started.
	particular := count(s.hasShellForm(), s.isShellProcess(), lineEndMark.Match(lastLines))
	general := count(
		s.hasShellsEditor(),
		namesFolder.Match(lastLines),
		OpensShell(s.Opener) || changesPrompt.MatchString(s.Opener) && s.HookedPID != 0,
		busyboxBanner.Match(s.Tail),
	)
	return particular > 0 && particular+general >= 2
}

func count(signs ...bool) (n int) {
	for _, sign := range signs {
		if sign {
			n++
		}
	}
	return n
}

// kernelObjects reports whether the kernel shows some other program to be reading.
func (s Sight) kernelObjects(mode Mode) bool {
	f := s.Facts
	switch {
	case f.Busy(), unsupported.MatchString(f.Foreground):
		return true
	case f.Foreground == "", f.Activity == link.Unknown, f.Shell, f.Relayed():
		return false
	}
	mayBeRelay := f.Activity == link.Listening && !f.Canonical
	return mode != On || !mayBeRelay
}

// isShellProcess leaves out a shell with hooks that reads a plain line, which its read command does.
func (s Sight) isShellProcess() bool {
	return s.Facts.Shell && (s.Facts.PID != s.HookedPID || !s.Facts.Canonical)
}

func (s Sight) hasShellForm() bool {
	return s.Kind == classify.Shell && (strings.Contains(s.Prompt, "~") || !deviceAsWell.MatchString(s.Prompt))
}

// hasShellsEditor reports whether a line editor has asked for pastes, or for the cursor's place as busybox's does.
// Any program that uses readline asks too, so that means nothing inside one that is not known to lead to a shell.
func (s Sight) hasShellsEditor() bool {
	someProgram := s.Program != "" && !LeadsToPrompt(s.Program) && !LeadsToPrompt(s.Opener) && !changesPrompt.MatchString(s.Program) && !s.Facts.Shell
	return !someProgram && (s.Pasting || bytes.HasSuffix(s.Tail, []byte("\x1b[6n")))
}

// lastLines returns the output that a prompt of up to three lines takes.
func (s Sight) lastLines() []byte {
	start := len(s.Tail)
	for lines := 0; lines < 3 && start > 0; lines++ {
		start = max(0, bytes.LastIndexByte(s.Tail[:start], '\n'))
	}
	return s.Tail[start:]
}

var (
	// deviceAsWell is a prompt that, without a ~, is as often a device's or a client's: FortiOS has "name $", ConfD "user@host%",
	// and others "user@host:/path>".
	deviceAsWell  = lazyre.New(`^[\w.-]+(?: \(\S+\))? [$#]$|[%>]$`)
	windowsPrompt = lazyre.New(`(?:^|[ )])PS\b.*>$|[A-Za-z]:\\`)
	unsupported   = lazyre.New(`^-?(?:t?csh|m?ksh\d*)$`)
	// lineEndMark is what zsh and fish print before a prompt, in case the output lacked a newline: a sign and a row of spaces,
	// which they then wipe.
	lineEndMark = lazyre.New(`[^\r ] {20,}\r[⏎¶]? *\r`)
	// namesFolder is a title with a user and a folder, or the sequences with which a shell tells a terminal of its folder and prompt.
	namesFolder   = lazyre.New(`\x1b\](?:[012];[^\a\x1b]*@[^\a\x1b]*[: ][~/]|7;[\w-]+://|[16]33;A)`)
	busyboxBanner = lazyre.New(`BusyBox v\S+ [^\n]*built-in shell \(ash\)`)
	readsLine     = lazyre.New(`(?:^|[\s;&|({])(?:read|vared|select)\s`)
	changesPrompt = lazyre.New(`\bPS1\b|^(?:source|\.) `)
)

const (
	// lastCommand starts the last command of a line.
	lastCommand = `(?:^|[;&|] *)(?:\w+=\S* +)*(?:exec +)?`
	// shellWords start an interactive shell.
	shellWords = `(?:\S*/)?(?:busybox +)?(?:ba|da|a|z|fi)?sh(?: +(?:-[a-bd-z]+|--(?:rcfile|init-file) +\S+|--[\w-]+))*`
	// otherUser starts another account's shell.
	otherUser = `(?:(?:sudo|doas) +(?:-\w+ +)*)?su(?: +(?:-|-[a-bd-z]+|--login|\w[\w.-]*))*|(?:sudo|doas)(?: +(?:-u *\S+|-[A-Z]+))* +(?:-[A-Za-z]*[is]|--login|--shell|-\w*[is]u +\S+)(?: +-u +\S+)?`
	// wrapper runs the command after it, here or somewhere else.
	nearWrapper = `(?:(?:sudo|doas|env|chroot|unshare|nsenter) +(?:\S+ +)*)?`
	farWrapper  = `(?:sudo +(?:-\w+ +)*)?(?:docker|docker-compose|podman|nerdctl|kubectl|oc|lxc|incus|ssh) +(?:\S+ +)+`
)

var (
	opensNearShell = lazyre.New(lastCommand + `(?:` + nearWrapper + shellWords + `|` + otherUser + `|"?\$SHELL"?(?: +-l)?) *$`)
	opensFarShell  = lazyre.New(lastCommand + farWrapper + shellWords + ` *$`)
	connects       = lazyre.New(lastCommand + `(?:dbclient|telnet|mosh|picocom|minicom|cu|reboot|exit|logout)\b|(?:^|[ /-])(?:ssh|shell)(?: |$)`)
)

// OpensShell reports whether a command starts an interactive shell. Plain ssh doesn't say what it leads to.
func OpensShell(command string) bool {
	return OpensNearShell(command) || opensFarShell.MatchString(command)
}

// OpensNearShell reports whether it starts one on the machine where it runs.
func OpensNearShell(command string) bool {
	return opensNearShell.MatchString(command) && !opensFarShell.MatchString(command)
}

// LeadsToPrompt reports whether some other prompt is to be expected after a command.
func LeadsToPrompt(command string) bool { return OpensShell(command) || connects.MatchString(command) }

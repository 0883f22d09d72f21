package keyboard

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

const (
	maxUnfinished = 2 << 20
	maxLogins     = 16
)

// entered is what earlier keys mean for a line that is yet to be entered. It never holds what was typed at a password prompt.
type entered struct {
	// command holds the lines since the last prompt that began one, with those typed ahead. tooLong is set once they no longer fit.
	command []byte
	tooLong bool
	// carried is the latest lines, if each ended in a backslash.
	carried string
	logins  []login
	// loose is the text since the last Enter that went where it was not known to collect on a line.
	loose string
}

// login is a command that may lead to another host. It lasts until the prompt that it was typed at comes back.
type login struct {
	text, prompt string
	// depth counts the shells with hooks that it was typed inside.
	depth int
	// atOwnPrompt is set if that prompt is marked, so that one which only looks like it is another host's.
	atOwnPrompt bool
}

var loginPrograms = []string{"ssh", "telnet", "mosh"}

// noteEntered takes a write that has gone in. It must come before the line is advanced.
func (k *Keyboard) noteEntered(w Intent, endsLine bool) {
	e, at, text := &k.entered, w.At, w.Keys.Text
	switch {
	case w.Source == Secret, at.State == classify.PasswordPrompt, w.Keys.Bytes == stream.Interrupt:
		e.loose, e.carried = "", ""
		return
	case !endsLine:
		if !w.goesOnLine() && !at.Painted && at.State != classify.Pager {
			e.loose = runes.Last(e.loose+text, maxLineText)
		}
		return
	}
	typedAhead := at.Is(classify.Running, classify.Unknown) && !at.Painted && !k.ReadsPassword(at)
	if e.loose = ""; at.State != classify.AtPrompt && !typedAhead {
		e.carried = ""
		return
	}
	if end := strings.LastIndexAny(text, "\r\n"); end >= 0 && text == w.Keys.Bytes {
		text = strings.TrimSuffix(text[:end], "\r") // the rest of raw text stays on the line
	}
	switch {
	case w.Continues != nil: // the line holds the start of these same keys
	case k.line.Edited:
		text = at.Typed + text
	default:
		text = k.line.Text + text
	}
	if !at.Continuation && !typedAhead {
		e.command, e.tooLong = nil, false
	}
	e.add(strings.TrimSuffix(text, "\r"))
	if typedAhead {
		return
	}
	e.logins = k.loginsAt(at)
	if !at.Continuation && len(e.logins) < maxLogins && slices.ContainsFunc(loginPrograms, func(name string) bool { return strings.Contains(text, name) }) {
		e.logins = append(e.logins, login{strings.Clone(runes.First(text, maxLineText)), at.Prompt, k.stream.Depth(), at.Own})
	}
}

// add takes lines that have been entered.
func (e *entered) add(lines string) {
	if e.tooLong = e.tooLong || len(e.command)+len(lines) > maxUnfinished; !e.tooLong {
		e.command = append(append(e.command, lines...), '\n')
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(lines, "\r", "\n"), "\n") {
		if !strings.HasSuffix(line, `\`) {
			e.carried = ""
		} else if len(e.carried) < maxLineText { // its start names the command
			e.carried += runes.First(line[:len(line)-1], maxLineText) + "\\\n"
		}
	}
}

// loginsAt leaves out those that have ended.
func (k *Keyboard) loginsAt(at stream.Situation) []login {
	depth, all := k.stream.Depth(), k.entered.logins
	ended := slices.IndexFunc(all, func(l login) bool {
		isBack := at.State == classify.AtPrompt && !at.Continuation && (at.Own || !l.atOwnPrompt && at.Prompt == l.prompt)
		return depth < l.depth || depth == l.depth && isBack
	})
	if ended >= 0 {
		return all[:ended]
	}
	return all
}

// Logins returns the commands that are still running and may have led to another host, and how many of them came
// before the innermost shell with hooks.
func (k *Keyboard) Logins(at stream.Situation) (commands []string, beforeShell int) {
	for _, l := range k.loginsAt(at) {
		commands = append(commands, l.text)
		if l.depth < k.stream.Depth() {
			beforeShell++
		}
	}
	return commands, beforeShell
}

// Unfinished returns the earlier lines of the command that a prompt continues. whole is false if they were too many to keep.
func (k *Keyboard) Unfinished(at stream.Situation) (lines string, whole bool) {
	if at.State != classify.AtPrompt || !at.Continuation {
		return "", true
	}
	return strings.TrimSuffix(string(k.entered.command), "\n"), !k.entered.tooLong
}

// Carried returns the lines that a shell would join to the next, where no prompt says whether one has read them.
func (k *Keyboard) Carried(at stream.Situation) string {
	if at.State == classify.AtPrompt && (at.Continuation || at.Own) {
		return ""
	}
	return k.entered.carried
}

// LooseText returns the text since the last Enter that Line doesn't count, since the program may have acted on each key.
func (k *Keyboard) LooseText() string { return k.entered.loose }

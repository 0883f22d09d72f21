package typist

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/linebreak"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
)

const (
	// quoteNext is ctrl+v. A line editor takes the next key as text, and so does the driver's line mode.
	quoteNext = "\x16"
	// forever is a silence that no input outlasts.
	forever = 24 * time.Hour
)

// Text is an input of literal text.
type Text struct {
	Text string
	// Raw leaves out the Enter.
	Raw bool
	// Paste sends it as one bracketed paste, if the program accepts one. LineByLine never does.
	Paste, LineByLine bool
	// StopOn, unless nil, stops the input after a line whose output matches.
	StopOn *stream.Pattern
	// LastLineMayRunOn is set if the caller waits for a pattern, so that the last line's end is not waited for here.
	LastLineMayRunOn bool
	// NeedsPrompt refuses it anywhere but at an empty command prompt, and has each line wait until the one before is surely done.
	NeedsPrompt bool
}

// Text types text, and Enter unless it is raw.
func (t *Typist) Text(in Text) error {
	if in.NeedsPrompt {
		t.awaitPrompt()
	}
	at, err := t.awaitOwnLine(!in.Raw)
	if err == nil && in.NeedsPrompt {
		err = t.refuseUnlessAtPrompt(at)
	}
	if err == nil && t.Keyboard.Line().PersonTyped {
		at, err = t.refusePersonsText()
	}
	// A final newline is the Enter that we add anyway. A second would answer whatever is asked next.
	text, closesBlock := strings.CutSuffix(linebreak.Unify(in.Text, "\n"), "\n")
	lines := strings.Split(text, "\n")
	if err == nil && !in.Raw {
		err = refusePlace(lines[0], at)
	}
	if err == nil && !in.Raw {
		at, err = t.judgeEarly(text, at)
	}
	if err == nil && !in.Raw {
		at, err = t.setUpShell(text, at)
	}
	if err == nil && !in.Raw && strings.Contains(text, "\t") && t.editor(at).NoTabs {
		t.warn(`this shell would take a tab as a request to complete, so each was typed as a space; printf '\t' prints one`)
		text = strings.ReplaceAll(text, "\t", " ")
		lines = strings.Split(text, "\n")
	}
	switch {
	case err != nil:
		return err
	case t.Keyboard.Line().Under(at):
		return t.keyOverLeftover(in.Text, at)
	case in.Paste && t.Stream.Modes().BracketedPaste:
		return t.paste(in.Text, in.Text, !in.Raw, at)
	case in.Raw:
		if len(lines) > 1 {
			t.warn("raw text with several lines goes in as keys, without waiting between them, so an editor may indent it and a busy program drop some; " +
				"use paste, or leave raw out")
		}
		return t.verbatim(in.Text, at)
	}
	mayPaste := len(lines) > 1 && !in.LineByLine && in.StopOn == nil
	// zsh turns pasting on a moment after its prompt.
	pasteModeDue := mayPaste && at.Own && !t.Stream.Modes().BracketedPaste
	if len(lines) > 1 && at.Facts.Busy() || pasteModeDue {
		t.Stream.DoubtPrompt()
		if at, err = t.awaitFirstReady(); err != nil {
			return err
		}
	}
	if at, err = t.awaitInsteadOfTypingAhead(lines[0], at); err != nil {
		return err
	}
	if err := cmp.Or(refusePlace(lines[0], at), t.Keyboard.CheckLineLengths(text, at)); err != nil {
		return err
	}
	switch {
	case mayPaste && t.Stream.Modes().BracketedPaste && runsPasteAsScript(at):
		if closesBlock && at.Kind == classify.REPL {
			text += "\n"
		}
		return t.paste(in.Text, text, true, at)
	case len(lines) > 1 || in.StopOn != nil:
		return t.lineByLine(in, lines, closesBlock && len(lines) > 1, at)
	}
	if at, err = t.pass(1, in.Text, at); err != nil {
		return err
	}
	return t.lastLine(text, at)
}

// scriptPrompt is that of an interpreter which runs a paste statement by statement, and would indent typed lines by
// itself. A lone sign may also be a box for a message, which typed lines would send one by one.
var scriptPrompt = lazyre.New(`^(>>>|\.\.\.|In \[\d+\]:|(irb|pry|\[\d+\] pry)\(.*|julia>|[^\pL\d]{1,2})$`)

// runsPasteAsScript reports whether several lines may go in as one paste. Debuggers, database clients and devices
// would take that for one command.
func runsPasteAsScript(at stream.Situation) bool {
	return at.State != classify.AtPrompt || at.Kind == classify.Shell || scriptPrompt.MatchString(at.Prompt)
}

// awaitFirstReady waits for a busy program before anything has been typed. A key that is sent meanwhile may be what
// the program needs, or be meant to stop it, and must not pass this input. So this input makes way.
func (t *Typist) awaitFirstReady() (stream.Situation, error) {
	start, makesWay := time.Now(), false
	outcome, err := t.AwaitAnswer(t.ctx, t.Deadline, func(d settle.Decision) monitor.Pause {
		pause := d.UntilReady(forever, false)
		makesWay = !pause.Done && time.Since(start) > settle.LongQuiet && t.Place != nil && t.Place.HoldsUpAKey()
		if pause.Done || makesWay {
			return monitor.Done
		}
		return pause.Within(settle.LongQuiet)
	})
	switch {
	case makesWay:
		return outcome.At, fault.New(fault.WriteFailed, "a key was pressed while this input waited for the program, so nothing of it was typed; send it again if it is still wanted")
	case !outcome.Done || err != nil || t.Stream.Exited():
		return outcome.At, t.stopped()
	case t.AutoPage && outcome.At.Pages():
		return t.awaitReady(forever, false)
	}
	return outcome.At, nil
}

func (t *Typist) warn(text string) { t.Warnings = append(t.Warnings, text) }

func (t *Typist) verbatim(text string, at stream.Situation) error {
	err := t.Keyboard.CheckLineLengths(text, at)
	if err == nil {
		// Its later lines are typed ahead, and may come to answer a password prompt.
		at, err = t.passEntry(gate.Entry{Line: 1, Text: text, Blind: !at.Painted}, at)
	}
	if err != nil {
		return err
	}
	if strings.ContainsAny(text, "\r\n") && strings.Trim(text, "\r\n") != "" {
		t.warnOfWholeLine(text, at)
	}
	return t.press(keyboard.Verbatim(text), at)
}

// paste sends text as one bracketed paste. given is how the caller wrote it.
func (t *Typist) paste(given, text string, enter bool, at stream.Situation) error {
	_, err := keyboard.Paste("", text)
	if err == nil {
		at, err = t.pass(1, given, at)
	}
	switch {
	case err != nil:
		return err
	case !t.Stream.Modes().BracketedPaste:
		return fault.Passing(fault.WriteFailed, "the program stopped taking pastes while the input waited to be let through, so nothing was typed")
	}
	editor := t.editor(at)
	keys, _ := keyboard.Paste(editor.PasteStart, text) // it has been checked
	if !enter {
		return t.press(keys, at)
	}
	t.warnOfWholeLine(text, at)
	keys.Enter = editor.Enter
	return t.enter(keys, at)
}

// editor returns the way past the person's key bindings in our own shell.
func (t *Typist) editor(at stream.Situation) shell.Editor {
	if t.Keyboard.Line().WantsKeys {
		return shell.Editor{}
	}
	return t.Stream.Editor(at)
}

// lastLine is line for one that nothing follows, so that help is as good an answer as any.
func (t *Typist) lastLine(text string, at stream.Situation) error {
	_, err := t.line(text, at)
	return err
}

// line types one line and Enter. entered is false if a device answered a ? in it, so that it did not run.
func (t *Typist) line(text string, at stream.Situation) (entered bool, err error) {
	if at.LinePager && !at.Facts.Canonical && len(text) > 1 {
		return true, t.pagerCommand(text, at)
	}
	keys := t.lineKeys(text, at)
	if keys.PasteStart == "" && keys.Enter == "" && nextHelpKey(keys.Bytes, at) >= 0 {
		return t.lineWithHelpKey(keys, at)
	}
	if text != "" {
		t.warnOfWholeLine(text, at)
	}
	return true, t.enter(keys, at)
}

// lineKeys returns the keys that put a text on the line as it is. Control characters in it are meant as keys.
func (t *Typist) lineKeys(text string, at stream.Situation) stream.Keys {
	keys := stream.Keys{Bytes: text, Text: text}
	if at.State != classify.AtPrompt || at.Facts.Canonical {
		return keys
	}
	hasKeys := strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
	editor := t.editor(at)
	switch {
	case hasKeys:
		editor = shell.Editor{}
	case text == "":
	case editor.PasteStart != "", strings.Contains(text, "\t") && t.Stream.Modes().BracketedPaste:
		keys, _ = keyboard.Paste(editor.PasteStart, text) // only a control character could be refused
	case editor.QuotesKeys:
		keys.Bytes = asciiCharacter().ReplaceAllString(text, quoteNext+"$0")
	}
	if keys.Bytes == text && (at.Kind == classify.Shell || at.Kind == classify.REPL) {
		keys.Bytes = strings.ReplaceAll(text, "\t", quoteNext+"\t") // a bare tab would complete
	}
	keys.Enter = editor.Enter
	return keys
}

var asciiCharacter = lazyre.New(`[[:ascii:]]`)

// enter types keys with an Enter after them.
func (t *Typist) enter(keys stream.Keys, at stream.Situation) error {
	keys.Submits = true
	if keys.Bytes == "" || !t.detectsBursts(at) {
		keys.Bytes += cmp.Or(keys.Enter, t.Link.Enter())
		return t.press(keys, at)
	}
	w, err := t.pressPart(keys, at, true)
	if err != nil {
		return err
	}
	t.pauseAfterKeys(burstPause)
	w.Data, w.More = []byte(t.Link.Enter()), false
	return t.write(&w)
}

package typist

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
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
	// Paste sends it as one bracketed paste, if the program accepts one.
	Paste bool
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text types text, and Enter unless it is raw.
func (t *Typist) Text(in Text) error {
	at, err := t.awaitKeyboard()
	if err == nil && t.Keyboard.Line().PersonTyped {
		at, err = t.refuseLeftover()
	}
	switch {
	case err != nil:
		return err
	case in.Paste && t.Stream.Modes().BracketedPaste:
		return t.paste(in.Text, in.Text, !in.Raw, at)
	case in.Raw:
		return t.verbatim(in.Text, at)
	}
	// A final newline is the Enter that we add anyway. A second would answer whatever is asked next.
	text, closesBlock := strings.CutSuffix(lineBreaks.Replace(in.Text), "\n")
	lines := strings.Split(text, "\n")
	wantsPaste := len(lines) > 1 || at.State == classify.AtPrompt && strings.Contains(text, "\t")
	pasteModeDue := wantsPaste && at.Own && !t.Stream.Modes().BracketedPaste // zsh turns it on a moment after its prompt
	if len(lines) > 1 && at.Facts.Busy() || pasteModeDue {
		t.Stream.DoubtPrompt()
		if at, err = t.awaitFirstReady(); err != nil {
			return err
		}
	}
	if err := t.Keyboard.CheckLineLengths(text, at); err != nil {
		return err
	}
	switch {
	case wantsPaste && t.Stream.Modes().BracketedPaste:
		if closesBlock && at.Kind == classify.REPL {
			text += "\n"
		}
		return t.paste(in.Text, text, true, at)
	case len(lines) > 1:
		return t.lineByLine(lines, closesBlock, at)
	}
	if at, err = t.pass(1, in.Text, at); err != nil {
		return err
	}
	return t.line(text, at)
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
	case t.AutoPage && outcome.At.LinePager:
		return t.awaitReady(forever, false)
	}
	return outcome.At, nil
}

// refuseLeftover refuses the agent's first line after a person has left part of one.
func (t *Typist) refuseLeftover() (stream.Situation, error) {
	t.Keyboard.LeftoverTold()
	at, what := t.awaitBriefly(settle.LongQuiet), "some text" // its echo may be on the way
	t.allowLeastTime()
	switch {
	case at.State == classify.AtPrompt && at.Typed != "":
		what = fmt.Sprintf("%q", runes.Last(at.Typed, stream.MaxPrompt))
	case at.State == classify.AtPrompt || at.Painted || t.Keyboard.Line().Typed == 0:
		return at, nil
	case at.State != classify.PasswordPrompt && (at.Facts.Echo || !at.Facts.Local):
		screen := t.Stream.Screen()
		what = fmt.Sprintf("text in %q", screen.Lines[screen.CursorRow].String())
	}
	// It is not retryable: repeating the call blindly would run the two together.
	return at, &fault.Error{Code: fault.HumanInControl, Message: "a person left " + what + " typed but not entered, so nothing was typed; " +
		"clear it with send_control ctrl+u or ctrl+c, or send again to add to it"}
}

func (t *Typist) verbatim(text string, at stream.Situation) error {
	err := t.Keyboard.CheckLineLengths(text, at)
	if err == nil {
		// Its later lines are typed ahead, and may come to answer a password prompt.
		at, err = t.passEntry(gate.Entry{Line: 1, Text: text, Blind: !at.Painted}, at)
	}
	if err != nil {
		return err
	}
	return t.press(keyboard.Verbatim(text), at)
}

// paste sends text as one bracketed paste. given is how the caller wrote it.
func (t *Typist) paste(given, text string, enter bool, at stream.Situation) error {
	keys, err := keyboard.Paste(text)
	if err == nil {
		at, err = t.pass(1, given, at)
	}
	switch {
	case err != nil:
		return err
	case !t.Stream.Modes().BracketedPaste:
		return fault.Passing(fault.WriteFailed, "the program stopped taking pastes while the input waited to be let through, so nothing was typed")
	case enter:
		return t.enter(keys, at)
	}
	return t.press(keys, at)
}

// line types one line and Enter.
func (t *Typist) line(text string, at stream.Situation) error {
	keys := stream.Keys{Bytes: text, Text: text}
	if at.State == classify.AtPrompt && !at.Facts.Canonical && (at.Kind == classify.Shell || at.Kind == classify.REPL) {
		keys.Bytes = strings.ReplaceAll(text, "\t", quoteNext+"\t") // a bare tab would complete
	}
	return t.enter(keys, at)
}

// enter types keys with an Enter after them.
func (t *Typist) enter(keys stream.Keys, at stream.Situation) error {
	keys.Submits = true
	if keys.Bytes == "" || !t.detectsBursts(at) {
		keys.Bytes += t.Link.Enter()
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

// lineByLine types each line when the program is ready for it, since many drop what comes early.
// closesBlock adds an empty line if the last one leaves a block open.
func (t *Typist) lineByLine(lines []string, closesBlock bool, at stream.Situation) (err error) {
	if closesBlock {
		lines = append(lines, "")
	}
	promptless, patient := false, at.State == classify.AtPrompt
	for i, line := range lines {
		switch {
		case i == 0:
		case promptless:
			at, err = t.awaitEcho()
		case i == 1 && at.State == classify.Running && at.Facts.Activity != link.Sleeping:
			// A far program that was reading without a prompt will not show one between lines either.
			at, err = t.awaitReady(settle.DoubtfulQuiet, false)
			promptless = at.State == classify.Running
		default:
			at, err = t.awaitReady(forever, patient)
		}
		if err != nil || closesBlock && i == len(lines)-1 && !at.Continuation {
			return err
		}
		if err = t.checkLaterLine(i+1, line, at); err == nil {
			at, err = t.pass(i+1, line, at)
		}
		if err == nil && t.Gate != nil { // the terminal may have moved on meanwhile
			err = t.checkLaterLine(i+1, line, at)
		}
		if err == nil {
			err = t.line(line, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkLaterLine refuses a line after the first that the terminal would take for something else, or cut.
func (t *Typist) checkLaterLine(number int, line string, at stream.Situation) error {
	if number == 1 {
		return nil
	}
	if !answers(line, at) {
		return t.failure(fmt.Errorf("the terminal stopped at %q (%s), which line %d doesn't answer, so it and the rest were not sent",
			at.LastPrompt(), at.State, number))
	}
	if err := t.Keyboard.CheckLineLengths(line, at); err != nil {
		return t.failure(err)
	}
	return nil
}

var shortAnswer = regexp.MustCompile(`^(?i:\S{0,3}|confirm|quit)$`)

// answers reports whether a line can have been meant for what is being asked. A command typed into a pager
// loses its first letter, and "no shutdown" becomes something else.
func answers(line string, at stream.Situation) bool {
	switch at.State {
	case classify.Pager:
		return !at.LinePager || len(line) <= 1
	case classify.Confirmation:
		return shortAnswer.MatchString(strings.TrimSpace(line))
	case classify.PasswordPrompt:
		return !strings.Contains(line, " ")
	}
	return true
}

// awaitEcho paces lines for a far program that gives no sign of being ready.
func (t *Typist) awaitEcho() (stream.Situation, error) {
	pace := t.Link.Pace()
	t.await(2*pace.Gap+pace.RoundTrip, func(time.Time) monitor.Pause {
		return monitor.Pause{Done: t.Stream.Exited(), WakeOn: monitor.Rare}
	})
	return t.awaitKeyboard()
}

var wantsEnter = regexp.MustCompile(`(?i)\b(enter|return|ret|cr)\b`)

// TurnPage answers a line pager.
func (t *Typist) TurnPage(at stream.Situation) error {
	key := stream.Keys{Bytes: " ", MustAnswer: true}
	switch {
	case strings.Contains(at.Prompt, "(END)"): // it has shown everything, and stays until it is told to quit
		key.Bytes = "q"
	case at.Facts.Canonical, wantsEnter.MatchString(at.Prompt) && !strings.Contains(strings.ToLower(at.Prompt), "space"):
		key.Bytes = t.Link.Enter()
	}
	return t.press(key, at)
}

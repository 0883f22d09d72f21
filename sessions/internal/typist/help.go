package typist

import (
	"fmt"
	"strings"
	"time"

	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// helpPatience is how long a device may be silent after a ? before that is taken for text. An Enter too soon runs
// the line without its ?, and "no router bgp ?" then deletes the configuration.
const helpPatience = time.Second

// nextHelpKey returns the index of the first ? that the program may answer by itself, or -1. A device may do so anywhere in
// a line. Of other programs only a few do, such as a router's Unix-like shell, so there only a final one is worth the wait.
func nextHelpKey(text string, at stream.Situation) int {
	mayBePrompt := at.State == classify.AtPrompt || at.State == classify.Unknown && !at.Painted
	if !mayBePrompt || at.Facts.Canonical || at.Own || at.Continuation || at.Kind == classify.REPL || at.Kind == classify.Shell && !at.Facts.Far() {
		return -1
	}
	last := len(strings.TrimRight(text, " ")) - 1
	for i := range len(text) {
		quoted := strings.HasSuffix(text[:i], quoteNext) || at.Kind == classify.Shell && strings.HasSuffix(text[:i], "$")
		if text[i] == '?' && !quoted && (i == last || at.Kind == classify.Device) {
			return i
		}
	}
	return -1
}

// lineWithHelpKey types a line up to each ?, and goes on only if that was taken as text.
func (t *Typist) lineWithHelpKey(keys stream.Keys, at stream.Situation) (entered bool, err error) {
	t.separateFromEscape(keys.Bytes)
	keys.Submits = true
	if at, err = t.judgeKeys(keys, at); err != nil {
		return false, err
	}
	w := keyboard.Intent{Keys: keys, At: at, More: true}
	send := func(text string) (err error) {
		if w.Data, err = t.Link.Codec.Encode([]byte(text)); err != nil || text == "" {
			return err
		}
		return t.write(&w)
	}
	before, after := t.Keyboard.Pending(at)
	hadText := before+after != "" || !strings.HasPrefix(keys.Bytes, "?")
	rest := keys.Bytes
	for i := nextHelpKey(rest, at); i >= 0; i = nextHelpKey(rest, at) {
		if err := send(rest[:i]); err != nil {
			return false, err
		}
		echoes := t.awaitEchoOf(rest[:i])
		answered, err := t.awaitHelp(echoes, func() error { return send("?") })
		if err != nil {
			return false, err
		}
		if rest = rest[i+1:]; answered {
			return false, t.finishHelp(w.Continues, hadText, strings.TrimSpace(rest) != "")
		}
		hadText = true
	}
	if t.pending {
		t.warnOfLine(before + keys.Text + after)
	}
	w.More = false
	return true, send(rest + t.Link.Enter())
}

// awaitKeysTaken waits until the kernel says that the program is reading again, done says so, or it has long been quiet.
func (t *Typist) awaitKeysTaken(done func() bool) (decided bool) {
	pace := t.Link.Pace()
	patience := helpPatience + pace.RoundTrip
	t.allow(patience + leastTime)
	return t.await(forever, func(time.Time) monitor.Pause {
		facts, drained := t.AwaitFacts()
		quiet := t.Stream.Quiet(time.Now()) >= patience && facts.Activity != link.Working
		return monitor.Pause{Done: facts.Activity == link.Reading && drained || quiet || done() || t.Stream.Exited(), Limit: pace.Gap}
	})
}

// awaitEchoOf lets a slow device catch up, so that its silence after the ? means something. It reports whether the text came back.
func (t *Typist) awaitEchoOf(text string) (echoed bool) {
	end := stream.Squeeze(text)
	end = end[max(0, len(end)-4):]
	shows := func() bool {
		before, _ := classify.CursorLine(t.Stream.Screen())
		return strings.HasSuffix(stream.Squeeze(before), end) && strings.HasSuffix(before, " ") == strings.HasSuffix(text, " ")
	}
	if end == "" {
		return false
	}
	t.awaitKeysTaken(shows)
	return shows()
}

// awaitHelp presses the ?, and reports whether the program did anything with it but put it on the line.
func (t *Typist) awaitHelp(echoes bool, press func() error) (answered bool, err error) {
	feeds, end := t.Stream.Feeds(), t.Stream.End()
	if err := press(); err != nil {
		return false, err
	}
	newLine := func() bool { return t.Stream.Feeds() > feeds }
	if !t.awaitKeysTaken(newLine) {
		return false, t.stopped()
	}
	t.allowLeastTime()
	before, _ := classify.CursorLine(t.Stream.Screen())
	silent := !echoes && t.Stream.End() == end
	return newLine() || !silent && !strings.HasSuffix(before, "?"), nil
}

// finishHelp reads the help to its end, and takes the line away, which the device has shown again without its ?.
func (t *Typist) finishHelp(in *stream.Input, hadText, cutShort bool) error {
	t.Stream.Unsubmit(in)
	t.Keyboard.MarkLeftover(keyboard.Unwanted)
	t.allow(eraseTime)
	t.Deadline = t.limit
	answers := t.Answers
	t.Answers = nil // help asks nothing, and the line that it is about is still there
	defer func() { t.Answers = answers }()
	at, err := t.awaitGoal(true, func(d settle.Decision) monitor.Pause { return d.UntilReady(settle.DoubtfulQuiet, true) })
	switch {
	case err != nil:
		return err
	case at.State != classify.AtPrompt:
		t.warn("the program answered the ? by itself, so no Enter was sent; what is left of the line will be cleared before the next input")
		return nil
	case cutShort || strings.HasSuffix(at.Typed, "?") || !t.Stream.LineEndedSince(in):
		t.warn(fmt.Sprintf("the line did not run, because the device did not take its ? as text; to type one, put ctrl+v (%q) before it", quoteNext))
	}
	if !hadText && at.Typed == "" {
		t.Keyboard.LineTaken()
		return nil
	}
	_, err = t.eraseLine(at)
	return err
}

package typist

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

// StoppedAt is the line of an input whose output matched stop_on.
type StoppedAt struct {
	// Line counts from 1.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// block is an input that is typed line by line.
type block struct {
	*Typist
	in    Text
	lines []string
	// patient is set if it began at a prompt, so that a pause in the output is no reason to go on.
	patient bool
	// reader is set while the far end takes lines without prompting for them.
	reader *silentReader
	// search looks for stop_on in the output of the latest line.
	search *wait.Search
	// hidden is set if the latest line was typed where a password is read.
	hidden bool
}

// lineByLine types each line when the program is ready for it, since many drop what comes early.
// closesBlock adds an empty line if the last one leaves a block open.
func (t *Typist) lineByLine(in Text, lines []string, closesBlock bool, at stream.Situation) error {
	b := &block{Typist: t, in: in, lines: lines, patient: at.State == classify.AtPrompt}
	defer b.awaitStopSearch()
	t.lineCount = len(lines)
	for i := 0; ; {
		typedAt, err := b.typeLine(i, at)
		last := i == len(lines)-1
		if err != nil {
			return err
		}
		if last && !closesBlock {
			b.checkLastLine(i)
			return nil
		}
		t.lineNumber = min(i+2, len(lines))
		if at, err = b.awaitNext(i, typedAt); err != nil {
			return err
		}
		if stop, err := b.stopsAfter(i, at); stop || err != nil {
			return err
		}
		switch {
		case last && at.Continuation:
			lines, closesBlock = append(lines, ""), false
			b.lines = lines
		case last:
			return nil
		}
		if i, err = b.typeHereDocument(i, at); err != nil {
			return err
		}
	}
}

// typeLine checks a line, asks the gate and types it. It returns where the terminal stood for that.
func (b *block) typeLine(i int, at stream.Situation) (_ stream.Situation, err error) {
	b.lineNumber = min(i+1, b.lineCount)
	if at, err = b.awaitLaterLine(i > 0, at); err == nil {
		err = b.checkLaterLine(i, at)
	}
	if err == nil {
		at, err = b.setUpShell(b.lines[i], at)
	}
	if err == nil {
		at, err = b.pass(i+1, b.lines[i], at)
	}
	if err == nil && b.Gate != nil { // the terminal may have moved on meanwhile
		err = b.checkLaterLine(i, at)
	}
	if err != nil {
		return at, err
	}
	if b.in.StopOn != nil {
		b.search = b.StartSearch(wait.SearchOptions{Pattern: b.in.StopOn, From: b.Stream.End(), Old: b.Stream.Screen()})
	}
	b.hidden = b.Keyboard.ReadsPassword(at)
	entered, err := b.line(b.lines[i], at)
	if err == nil && !entered && i < len(b.lines)-1 {
		err = b.failure(errors.New("the device answered a ? with help, so that line did not run and the rest were not sent"))
	}
	return at, err
}

// checkLaterLine refuses a line after the first that the terminal would take for something else, or cut.
func (b *block) checkLaterLine(i int, at stream.Situation) error {
	if i == 0 {
		return nil
	}
	if !answers(b.lines[i], at) || b.in.NeedsPrompt && mayBeCommand(b.lines[i], at) {
		return b.failure(fmt.Errorf("the terminal stopped at %q (%s), which that line doesn't answer, so it and the rest were not sent", at.LastPrompt(), at.State))
	}
	if err := b.Keyboard.CheckLineLengths(b.lines[i], at); err != nil {
		return b.failure(err)
	}
	return nil
}

// awaitNext waits until the program is ready for the line after line i, which was typed at typedAt.
func (b *block) awaitNext(i int, typedAt stream.Situation) (stream.Situation, error) {
	if b.reader != nil && !b.reader.endsAt(b.lines[i]) {
		if at, stillSilent := b.awaitEcho(); stillSilent {
			return at, nil
		}
	}
	b.reader = nil
	silence := forever
	if i == 0 && typedAt.State == classify.Running && typedAt.Facts.Activity != link.Sleeping {
		// A far program that was reading without a prompt will not show one between lines either.
		silence = settle.DoubtfulQuiet
	}
	typed := b.Stream.Last()
	at, err := b.awaitGoal(b.AutoPage, func(d settle.Decision) monitor.Pause {
		pause := b.untilReady(d, silence, b.patient)
		kernelKnows := !d.At.Facts.Relayed() && d.At.Facts.Activity != link.Unknown && (d.At.Facts.Local() || d.At.Facts.Busy())
		switch {
		case pause.Done || kernelKnows || typedAt.State != classify.AtPrompt:
			return pause
		case d.Quiet < settle.LongQuiet:
			return pause.Within(settle.LongQuiet - d.Quiet)
		case d.At.Is(classify.Running, classify.Unknown) && b.Stream.LineEndedSince(typed):
			b.reader = b.silentReaderAfter(typed, b.lines[i], typedAt.Kind)
		}
		pause.Done = b.reader != nil
		return pause
	})
	if silence != forever && at.State == classify.Running {
		b.reader = &silentReader{}
	}
	return at, err
}

// untilReady takes no guess for the end of a line's command, if the input is to run from prompt to prompt.
func (b *block) untilReady(d settle.Decision, silence time.Duration, patient bool) monitor.Pause {
	if b.in.NeedsPrompt && d.Done && !d.At.Continuation {
		return d.UntilSure()
	}
	return d.UntilReady(silence, patient)
}

// awaitEcho paces lines for a far program that gives no sign of being ready, and reports whether it still gives none.
func (b *block) awaitEcho() (at stream.Situation, stillSilent bool) {
	pace, typed := b.Link.Pace(), b.Stream.Last()
	if b.AwaitQuickLook().Facts.Relayed() { // the way beyond the relay takes a time that we can't measure
		pace.RoundTrip = max(pace.RoundTrip, settle.LongQuiet/2)
	}
	b.await(settle.LongQuiet+pace.RoundTrip, func(now time.Time) monitor.Pause {
		need := 2 * pace.Gap
		if !b.Stream.LineEndedSince(typed) {
			need += 2 * pace.RoundTrip
		}
		left := need - b.Stream.Quiet(now)
		return monitor.Pause{Done: left <= 0 || b.Stream.Exited(), Limit: left}
	})
	at = b.AwaitQuickLook()
	if before, _ := classify.CursorLine(b.Stream.Screen()); strings.TrimSpace(before) != "" && b.Stream.LineEndedSince(typed) || at.State == classify.Exited {
		return at, false
	}
	// Whatever the lines above the cursor look like, they are the echo of our own text.
	at.Verdict = classify.Verdict{State: classify.Running}
	return at, true
}

// stopsAfter reports whether the output of line i has matched stop_on.
func (b *block) stopsAfter(i int, at stream.Situation) (bool, error) {
	if b.search == nil {
		return false, nil
	}
	search := b.search
	b.allowLeastTime()
	searched := b.await(forever, func(time.Time) monitor.Pause { return monitor.Pause{Done: search.Over() || search.CaughtUp()} })
	b.awaitStopSearch()
	found, missed, err := search.Result()
	switch {
	case found != nil && (at.State != classify.AtPrompt || strings.TrimSpace(found.Line) != at.Prompt): // the prompt is no output
		b.StoppedAt = &StoppedAt{Line: i + 1, Text: runes.First(b.lines[i], stream.MaxPrompt)}
		if b.hidden {
			b.StoppedAt.Text = "(hidden)"
		}
		return true, nil
	case err != nil || missed != "" || !searched:
		return true, b.failure(errors.New("stop_on had not got through the output of the line before"))
	}
	return false, nil
}

// checkLastLine lets stopped_at tell of the last line too. Nothing follows it, so a wait that runs out is no failure.
func (b *block) checkLastLine(i int) {
	if b.search != nil && !b.in.LastLineMayRunOn {
		at, _ := b.awaitGoal(b.AutoPage, func(d settle.Decision) monitor.Pause { return b.untilReady(d, forever, false) })
		_, _ = b.stopsAfter(i, at)
	}
}

func (b *block) awaitStopSearch() {
	if b.search != nil {
		b.search.AwaitStop()
		b.search = nil
	}
}

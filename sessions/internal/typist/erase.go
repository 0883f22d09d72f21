package typist

import (
	"context"
	"strings"
	"time"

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
	// eraseTime is how long clearing the line may take, however short the timeout.
	eraseTime = 3 * time.Second
	// resetEditor leaves a line editor empty and inserting, in emacs mode and in vi's. The first ctrl+u ends a key that
	// is half typed. A is text in one mode and "append" in the other, and ctrl+e and ctrl+u then take all of the line.
	resetEditor = keyboard.EraseLine + "A\x05" + keyboard.EraseLine
	// maxBackspaces bounds the erasing on a device that doesn't know ctrl+u.
	maxBackspaces = 512
)

// tidy types keys that are no part of the input, and waits for what they draw.
func (t *Typist) tidy(at stream.Situation, write func(*Typist) error) (stream.Situation, error) {
	t.allow(eraseTime)
	helper := New(t.ctx, t.Waiter, Options{Source: t.Source, Deadline: t.limit})
	helper.reopenings = t.reopenings
	defer t.Stream.EndUnseen()
	if err := write(helper); err != nil {
		return at, fault.Passing(fault.WriteFailed, "what is left on the line could not be cleared, so nothing more was typed: %v", err)
	}
	// A line that is being cleared has not been entered, so there is no command to wait for.
	outcome, _ := t.AwaitAnswer(t.ctx, t.limit, func(d settle.Decision) monitor.Pause { return d.UntilReady(settle.LongQuiet, false) })
	if !outcome.Done {
		return outcome.At, t.stopped()
	}
	t.allowLeastTime()
	return outcome.At, nil
}

func (t *Typist) erase(bytes string, at stream.Situation) (stream.Situation, error) {
	if bytes == stream.Interrupt {
		return t.abandonLine(at)
	}
	return t.tidy(at, func(helper *Typist) error { return helper.press(stream.Keys{Bytes: bytes, Erases: true}, at) })
}

// abandonLine presses ctrl+c at a shell. bash puts off an interrupt that comes just before it starts to read, and then throws
// away the next key. So the shell gets a moment first, and a key to throw away if it doesn't answer. That is ctrl+u, which does
// nothing on an empty line if it is read after all. In vi's insert mode most other control keys would be text.
func (t *Typist) abandonLine(at stream.Situation) (stream.Situation, error) {
	at, err := t.tidy(at, func(helper *Typist) error {
		helper.awaitEscapeTaken()
		helper.await(settle.LongQuiet, func(now time.Time) monitor.Pause {
			facts, _ := t.AwaitFacts()
			return monitor.Pause{Done: facts.Activity == link.Reading || t.Stream.Quiet(now) >= settle.LikelyQuiet, Limit: time.Millisecond}
		})
		return helper.press(stream.Keys{Bytes: stream.Interrupt, Submits: true, Unseen: true}, at)
	})
	if err != nil || t.Stream.End() > t.Stream.Last().LastKey {
		return at, err
	}
	return t.tidy(at, func(helper *Typist) error {
		return helper.press(stream.Keys{Bytes: keyboard.EraseLine, Unseen: true}, at)
	})
}

// eraser returns the keys that clear the line. A device gets only ctrl+u: ctrl+c may leave its configuration mode.
func (t *Typist) eraser(at stream.Situation) string {
	if at.Own && !at.Continuation { // the one key that the person can't have bound to something else
		return stream.Interrupt
	}
	if at.State == classify.AtPrompt && !at.Facts.Canonical && (at.Kind == classify.Shell || at.Kind == classify.REPL) {
		return resetEditor
	}
	return keyboard.EraseLine
}

func (t *Typist) closePaste(at stream.Situation) (stream.Situation, error) {
	return t.tidy(at, func(helper *Typist) error {
		ctx, cancel := context.WithDeadline(t.ctx, helper.limit)
		defer cancel()
		return t.Keyboard.ClosePaste(ctx, helper.sign(keyboard.Intent{At: at}))
	})
}

// eraseLine clears a line of text, and checks that it has gone.
func (t *Typist) eraseLine(at stream.Situation) (_ stream.Situation, err error) {
	line := t.Keyboard.Line()
	// ctrl+u may itself be taken as text.
	backspaces := strings.Repeat("\b", min(max(line.Typed, len(at.Typed))+1, maxBackspaces))
	for _, keys := range []string{keyboard.EraseLine, backspaces} {
		if at, err = t.erase(keys, at); err != nil {
			break
		}
		// Under a log line it can't be seen, so there both ways are tried.
		seenEmpty := at.State == classify.AtPrompt && at.Typed == "" && !at.Buried
		if seenEmpty || !line.AtPrompt || keys == backspaces && !stillShows(at) {
			t.Keyboard.LineTaken()
			return at, nil
		}
	}
	t.Keyboard.MarkLeftover(line.Leftover)
	if err != nil {
		return at, err
	}
	return at, fault.New(fault.NotAtPrompt, "%q stands on the line and could not be erased, so it was not entered; send ctrl+c with send_control",
		runes.Last(at.Typed, maxQuoted))
}

func stillShows(at stream.Situation) bool {
	return at.State == classify.AtPrompt && at.Typed != "" && !at.Buried
}

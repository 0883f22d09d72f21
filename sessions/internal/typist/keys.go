package typist

import (
	"context"
	"errors"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/keyboard/notation"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

// signals are the keys that are not bytes, and where each works.
var signals = map[string]string{
	"break": "serial and SSH", "dtr": "serial", "rts": "serial", "sigterm": "local", "sigkill": "local",
}

// Key presses the key with a name.
func (t *Typist) Key(name string) error {
	if signal := strings.ToLower(strings.TrimSpace(name)); signals[signal] != "" {
		t.stops = true
		at, err := t.pass(1, name, t.AwaitQuickLook())
		if err != nil {
			return err
		}
		return t.signal(signal, at)
	}
	key, err := vt.ParseKey(name)
	if err != nil {
		return fault.New(fault.InvalidParams, "key: %v; use a name such as enter, escape, up, f5 or ctrl+c", err)
	}
	if t.Keyboard.Key(key).Bytes == stream.Interrupt {
		if err := t.makeWayForInterrupt(); err != nil {
			return err
		}
	}
	t.judging.spelling = name
	at, err := t.awaitLineForKey(t.Keyboard.Key(key))
	if err == nil {
		at, err = t.pass(1, name, at)
	}
	if err != nil {
		return err
	}
	return t.press(t.Keyboard.Key(key), at)
}

// makeWayForInterrupt stops the input in progress, and waits for a moment at which a shell won't lose ctrl+c.
func (t *Typist) makeWayForInterrupt() error {
	t.stops = true
	t.awaitShellInterruptible()
	t.Keyboard.Queue.StopTurn(order.ErrInterrupted)
	if !t.Keyboard.Writing() {
		return nil
	}
	// What was stopped may leave the shell a last key to work on, as a transfer does to clear the line.
	_, err := t.awaitKeyboard()
	if err == nil {
		t.awaitShellInterruptible()
	}
	return err
}

func (t *Typist) signal(name string, at stream.Situation) error {
	at, err := t.judge(at, func(stream.Situation) *gate.Proposal { return &gate.Proposal{Subject: gate.Keys, Text: name} })
	if err != nil {
		return err
	}
	ctx, cancel := context.WithDeadline(t.ctx, t.limit)
	defer cancel()
	in, err := t.Keyboard.Signal(ctx, name, t.sign(keyboard.Intent{At: at}))
	switch {
	case errors.Is(err, link.ErrNoSuchSignal):
		return fault.New(fault.InvalidParams, "key: %s works only on %s sessions; try ctrl+c", name, signals[name])
	case err != nil:
		return t.failure(err)
	case t.first == nil:
		t.first = in
	}
	return nil
}

// ParseKeys reads an argument in vim's notation.
func ParseKeys(argument, sequence string) ([]notation.Step, error) {
	steps, err := notation.Parse(sequence, func(name string) bool { return signals[name] != "" })
	if err != nil {
		return nil, fault.New(fault.InvalidParams, "%s: %v; nothing was typed", argument, err)
	}
	return steps, nil
}

// Keys types a sequence in vim's notation. Each named key goes in a write of its own, since many programs take
// one read for one key.
func (t *Typist) Keys(sequence string) error {
	steps, err := ParseKeys("keys", sequence)
	if err != nil {
		return err
	}
	at, err := t.awaitOwnLine(false)
	if err != nil {
		return err
	}
	if t.Keyboard.Line().Under(at) && (len(steps) > 1 || len(steps) == 1 && len(steps[0].Text) > 1) {
		return errOneKeyOnly
	}
	for _, step := range steps {
		if _, err := t.encodeStep(step, at); err != nil {
			return err
		}
	}
	t.judging.spelling = sequence
	if lines, found := t.leadingLines(steps); found {
		if at, err = t.judgeEarly(lines, at); err != nil {
			return err
		}
	}
	line, passed, hasText, entered := 0, 0, false, false
	for i, step := range steps {
		if entered {
			entered = false
			continue
		}
		if i > 0 {
			at, err = t.awaitNextKey(steps[i-1], step, at)
		}
		if err == nil && i == passed {
			source, count := t.firstLine(steps[i:])
			line, passed = line+1, i+count
			if at, err = t.awaitLaterLine(i > 0, at); err == nil {
				at, err = t.pass(line, source, at)
			}
		}
		hasText = hasText || step.Text != ""
		if err == nil && hasText && t.isEnter(step) {
			t.warnOfWholeLine("", at)
		}
		if entered = t.isAnswersLine(steps[i:], at); err == nil && entered {
			err = t.enter(stream.Keys{Bytes: step.Text, Text: step.Text}, at)
		} else if err == nil {
			err = t.step(step, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isAnswersLine reports whether an answer goes on with text and Enter. They go in as one line, so that a slow echo is
// known for one, and no pattern is tried on it.
func (t *Typist) isAnswersLine(steps []notation.Step, at stream.Situation) bool {
	return t.reply != nil && !at.Painted && len(steps) > 1 && steps[0].Text != "" && t.isEnter(steps[1]) && t.Keyboard.Key(*steps[1].Key).Bytes == t.Link.Enter()
}

// leadingLines returns the lines that steps enter before any key that is not text, after which only the screen can tell.
func (t *Typist) leadingLines(steps []notation.Step) (lines string, found bool) {
	var text strings.Builder
	for _, step := range steps {
		switch {
		case t.isEnter(step):
			lines, found = text.String(), true
			text.WriteString("\n")
		case step.Text == "":
			return lines, found
		}
		text.WriteString(step.Text)
	}
	return lines, found
}

// firstLine returns how the steps up to the first Enter were written, and how many they are.
func (t *Typist) firstLine(steps []notation.Step) (source string, count int) {
	var text strings.Builder
	for i, step := range steps {
		if i > 0 && step.Source != "" && steps[i-1].Key != nil && t.Keyboard.Key(*steps[i-1].Key).Submits {
			return text.String(), i
		}
		text.WriteString(step.Source)
	}
	return text.String(), len(steps)
}

func (t *Typist) step(step notation.Step, at stream.Situation) error {
	if step.Signal != "" {
		return t.signal(step.Signal, at)
	}
	keys, err := t.encodeStep(step, at)
	if err != nil {
		return t.failure(err)
	}
	return t.press(keys, at)
}

func (t *Typist) encodeStep(step notation.Step, at stream.Situation) (stream.Keys, error) {
	switch {
	case step.Key != nil:
		return t.Keyboard.Key(*step.Key), nil
	case step.Mouse == nil:
		return stream.Keys{Bytes: step.Text, Text: step.Text}, t.Keyboard.CheckLineLengths(step.Text, at)
	}
	event := *step.Mouse
	if rows, cols := t.Stream.Size(); event.Row < 0 || event.Row >= rows || event.Col < 0 || event.Col >= cols {
		return stream.Keys{}, fault.New(fault.InvalidParams, "keys: row %d, column %d is outside the window of %d by %d", event.Row+1, event.Col+1, rows, cols)
	}
	press, err := event.Encode(t.Stream.Modes())
	if err != nil {
		return stream.Keys{}, fault.New(fault.InvalidParams, "keys: %v; use the keyboard", err)
	}
	event.Release = true
	release, _ := event.Encode(t.Stream.Modes()) // it fails only where the press does
	return stream.Keys{Bytes: string(press) + string(release), Binary: true}, nil
}

func (t *Typist) isEnter(step notation.Step) bool {
	return step.Key != nil && strings.Trim(t.Keyboard.Key(*step.Key).Bytes, "\r\n") == ""
}

// awaitNextKey lets the program take one key before it is sent the next.
func (t *Typist) awaitNextKey(previous, next notation.Step, at stream.Situation) (stream.Situation, error) {
	mayStopCommand := next.Signal != "" || next.Key != nil && next.Key.Mod&vt.Ctrl != 0
	switch {
	case t.isEnter(previous) && at.State == classify.AtPrompt && !at.Painted && !mayStopCommand: // a busy device would drop what follows
		return t.awaitReady(forever, true)
	case t.isEnter(previous) && !t.Stream.Modes().AltScreen: // it may start a program that sets other modes
		return t.awaitBriefly(time.Second), nil
	case t.isEnter(next) && previous.Text != "" && t.detectsBursts(at):
		t.pauseAfterKeys(burstPause)
	default:
		t.pauseAfterKeys(link.LocalGap)
	}
	return t.AwaitQuickLook(), nil
}

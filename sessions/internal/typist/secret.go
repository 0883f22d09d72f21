package typist

import (
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/stream"
)

// Secret types a password and a line ending. It keeps no copy. at is the question that it answers, and if the terminal
// has done anything since that was seen, nothing is typed.
func (t *Typist) Secret(password []byte, ending string, at stream.Situation) error {
	encoded, err := t.Link.Codec.Encode(password)
	if err != nil {
		return err
	}
	data := append(make([]byte, 0, len(encoded)+len(ending)), encoded...)
	defer clear(data[:cap(data)])
	if len(encoded) > 0 && &encoded[0] != &password[0] { // it made a copy
		clear(encoded)
	}
	if err := t.Keyboard.CheckLineLengths(strings.Repeat("x", len(data)), at); err != nil {
		return err
	}
	t.refuseIfMovedOn()
	w := keyboard.Intent{Keys: stream.Keys{Submits: true}, At: at, More: true}
	lateEnter := len(data) > 0 && t.detectsBursts(at)
	switch {
	case at.Facts.Local() && at.Facts.Activity == link.Reading && !at.Facts.Canonical:
		if wantsEnter, err := t.secretKeyByKey(&w, data); !wantsEnter {
			return err
		}
	case lateEnter:
		w.Data = data
		if err := t.write(&w); err != nil {
			return err
		}
	default:
		data = append(data, ending...)
		w.Data, w.More = data, false
		return t.write(&w)
	}
	if lateEnter {
		t.pauseAfterKeys(burstPause)
	}
	w.Data, w.More = []byte(ending), false
	return t.write(&w)
}

// refuseIfMovedOn keeps the first key from being typed if there has been any output or input from now on.
func (t *Typist) refuseIfMovedOn() {
	end, inputs, then := t.Stream.End(), t.Stream.Inputs(), t.BeforeFirstKey
	t.BeforeFirstKey = func(at stream.Situation) error {
		if end != t.Stream.End() || inputs != t.Stream.Inputs() {
			return fault.New(fault.NotAwaitingSecret, "the terminal moved on just as the secret was to go in, so nothing was typed; look at it and try again")
		}
		return then(at)
	}
}

// secretKeyByKey is for a program that takes keys one by one and may stop at any. The rest must not fall to the shell.
func (t *Typist) secretKeyByKey(w *keyboard.Intent, data []byte) (wantsEnter bool, err error) {
	for i := range data {
		w.Data = data[i : i+1]
		if err := t.write(w); err != nil {
			return false, err
		}
		if t.awaitStillReading(w.At) {
			continue
		}
		t.Keyboard.LineTaken()
		if i < len(data)-1 {
			err = fault.New(fault.WriteFailed, "the program stopped reading after part of the secret, so the rest was not typed")
		}
		return false, err
	}
	return true, nil
}

// keyPatience bounds the wait for a program to take one key of a secret.
const keyPatience = 5 * time.Second

// awaitStillReading waits for the program to take a key, and reports whether it then wants another.
func (t *Typist) awaitStillReading(before stream.Situation) bool {
	var facts link.Facts
	t.await(keyPatience, func(time.Time) monitor.Pause {
		var drained bool
		facts, drained = t.AwaitFacts()
		return monitor.Pause{Done: t.Stream.Exited() || !facts.Busy() && drained, Limit: link.LocalGap}
	})
	sameReader := !facts.Busy() && !facts.Canonical && facts.PID == before.Facts.PID
	return sameReader && !t.Stream.Exited() && !t.Stream.LineEndedSince(t.first) && !t.Stream.ShellReady()
}

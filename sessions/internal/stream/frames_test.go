package stream

import (
	"testing"
	"time"

	"pty-mcp/sessions/internal/screen/classify"
)

const frame = "\x1b[?2026hpage\x1b[?2026l"

var fullScreen = Situation{Verdict: classify.Verdict{State: classify.Fullscreen, Painted: true}}

// press sends a key to a full-screen program that is waiting with some timeout.
func press(s *Stream, key string, timer time.Duration) *Input {
	at := fullScreen
	at.Facts.Rest.Timer = timer
	in := s.BeginInput(Keys{Bytes: key, Submits: key == "\r"}, at, false, time.Time{})
	s.EndWrite(in, true, time.Time{})
	return in
}

func TestEndOfAnUpdateCountsOnlyForAKeyThatHasDrawnJustOne(t *testing.T) {
	type step struct {
		key, answer string
		done        bool
	}
	for name, steps := range map[string][]step{
		"each key by itself":   {{"j", frame, false}, {"j", frame, true}, {"k", frame, false}, {"j", frame, true}, {"k", frame, true}},
		"an open update":       {{"j", frame, false}, {"j", "\x1b[?2026hpa", false}},
		"two updates":          {{"j", frame, false}, {"k", frame + frame, false}, {"j", frame, false}, {"j", frame, false}},
		"drawing after it":     {{"j", frame, false}, {"j", frame + "x", false}, {"j", frame, false}, {"j", frame, false}},
		"Enter":                {{"j", frame, false}, {"\r", frame, false}, {"\r", frame, false}, {"j", frame, false}, {"j", frame, true}},
		"doubt outlasts Enter": {{"j", frame + frame, false}, {"\r", frame, false}, {"j", frame, false}, {"j", frame, false}},
	} {
		s := newStream("\x1b[?1049h")
		s.Settled(fullScreen)
		for i, step := range steps {
			press(s, step.key, 0)
			if s.say(step.answer); s.FrameDone() != step.done {
				t.Errorf("%s: after key %d, done is %v", name, i+1, !step.done)
			}
			s.Settled(fullScreen)
		}
	}
}

func TestUpdateMayAnswerAnEarlierKeyThatWasNotWaitedFor(t *testing.T) {
	s := newStream("\x1b[?1049h")
	s.Settled(fullScreen)
	press(s, "j", 0)
	s.say(frame)
	s.Settled(fullScreen)

	press(s, "j", 0)
	press(s, "j", 0)
	if s.say(frame); s.FrameDone() {
		t.Error("the first key's update was taken for the second's")
	}
	s.say(frame)
	s.Settled(fullScreen)

	press(s, "k", 0)
	s.say(frame) // and another may be on its way
	press(s, "j", 0)
	s.say(frame)
	s.Settled(fullScreen)
	press(s, "k", 0)
	if s.say(frame); s.FrameDone() {
		t.Error("a key was learnt from half of its answer")
	}
	s.Settled(fullScreen)

	press(s, "j", 0)
	if s.say(frame); !s.FrameDone() {
		t.Error("an update for each of two keys was held against the program")
	}
}

func TestTimerOfAnEarlierKeyIsNotTakenForATick(t *testing.T) {
	const idle, delay = 4 * time.Second, 100 * time.Millisecond
	s := newStream("\x1b[?1049h")
	s.Settled(fullScreen)
	press(s, "a", idle)
	if in := press(s, "b", delay); in.Timer != idle {
		t.Errorf("the program is taken to have had a timer of %v before the keys", in.Timer)
	}
	s.Settled(fullScreen)
	if in := press(s, "c", delay); in.Timer != delay {
		t.Errorf("the program rested with a timer of %v, not %v", delay, in.Timer)
	}
}

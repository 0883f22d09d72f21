package stream

import (
	"testing"
	"time"

	"pty-mcp/sessions/internal/screen/classify"
)

func TestEndOfAnUpdateCountsOnlyForAKeyThatHasDrawnJustOne(t *testing.T) {
	const frame = "\x1b[?2026hpage\x1b[?2026l"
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
		for i, step := range steps {
			in := s.BeginInput(Keys{Bytes: step.key, Submits: step.key == "\r"}, Situation{Verdict: classify.Verdict{State: classify.Fullscreen, Painted: true}}, false, time.Time{})
			s.EndWrite(in, true, time.Time{})
			if s.say(step.answer); s.FrameDone() != step.done {
				t.Errorf("%s: after key %d, done is %v", name, i+1, !step.done)
			}
		}
	}
}

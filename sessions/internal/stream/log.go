package stream

import (
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// underLog is what the screen alone can't say about a prompt that a console's log has followed.
type underLog struct {
	// answeredTo is the line after the one on which the latest answer was given. A prompt above it is an old one.
	answeredTo int64
	// rest is the prompt or question at which a wait has ended, until it is answered. It is zero otherwise.
	rest classify.Verdict
}

func (u *underLog) noteInput(k Keys, at Situation, term *vt.Terminal) {
	switch {
	case at.Own:
		*u = underLog{}
	case k.Submits || at.Asks():
		screen := term.Screen()
		*u = underLog{answeredTo: screen.Scrolled + int64(screen.CursorRow) + 1}
	}
}

func (u *underLog) noteRest(at Situation) {
	if !at.Own && !at.Painted && at.Confidence != classify.Weak && (at.State == classify.AtPrompt || at.Asks()) {
		u.rest = at.Verdict
		u.rest.Buried = true
	}
}

// correct drops a prompt that has been answered, and brings back one that the log has pushed off the screen.
func (u *underLog) correct(v classify.Verdict, screen *vt.Screen) classify.Verdict {
	switch {
	case v.Buried && v.Line < u.answeredTo:
		return classify.Verdict{State: classify.Running}
	case u.rest.Buried && (v.State == classify.Running || v.State == classify.Unknown) && classify.OnlyLog(screen):
		return u.rest
	}
	return v
}

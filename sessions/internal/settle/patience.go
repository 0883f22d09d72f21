package settle

import (
	"strings"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
)

// How long a prompt or a question must stand if only its form vouches for it. Waiting a second too long costs an agent
// little, and returning early costs it a wrong command. A busy device pauses anywhere, most of all in a long answer.
const (
	plainQuestion   = 200 * time.Millisecond
	rightAfterEcho  = 600 * time.Millisecond
	usualPatience   = time.Second
	afterMuchOutput = 1300 * time.Millisecond
)

// An answer counts as right after the echo up to fewLines, and as much output from manyLines on.
const (
	fewLines  = 2
	manyLines = 10
)

// onlyForm reports whether nothing but the text on the screen says what a new line is.
func (q *inquiry) onlyForm() bool {
	opening := q.Input.Offset == 0 && !q.Input.Submits
	return q.At.Blind() && (q.LineEnded || opening) && !q.At.Painted && !q.At.Marked && !q.At.Continuation && !q.Modes.BracketedPaste
}

// pausedOutput reports whether that line is neither a prompt nor a question, in a session whose prompt is known.
func (q *inquiry) pausedOutput() bool {
	formless := q.At.State == classify.Unknown && !q.At.Pause || q.textAfterPrompt() && !q.knownPrompt() && !q.Input.Ahead
	return q.onlyForm() && q.PromptKnown && formless && !q.QuestionExpected
}

// unseenForm reports whether it is a prompt or a question that nobody has answered in this session.
func (q *inquiry) unseenForm() bool {
	firstPrompt := q.At.State == classify.AtPrompt && !q.PromptKnown && q.At.Confidence != classify.Weak
	toldAtOnce := q.At.State == classify.Pager && q.At.Confidence != classify.Weak || q.At.Pause
	nothingToGoBy := q.At.State == classify.Unknown && !q.PromptKnown
	return q.onlyForm() && !q.Familiar && !q.knownPrompt() && !firstPrompt && !toldAtOnce && !nothingToGoBy
}

// patience is how long that must stand.
func (q *inquiry) patience() span {
	need, lines := usualPatience, q.Lines
	if q.At.Buried {
		lines -= q.Screen.Scrolled + int64(q.Screen.CursorRow) - q.At.Line
	}
	offersAnswers := q.At.State == classify.Confirmation && strings.ContainsAny(q.At.Prompt, "[(/")
	switch weak := q.At.Confidence == classify.Weak; {
	case !weak && (offersAnswers || q.At.State == classify.PasswordPrompt && lines <= fewLines):
		need = plainQuestion
	case !weak && lines <= fewLines:
		need = rightAfterEcho
	case lines >= manyLines:
		need = afterMuchOutput
	}
	return func(p link.Pace) time.Duration { return need + p.Gap }
}

// standing believes a form once it has stood for its time. A weak one is still a guess.
func standing(q *inquiry) Decision {
	if q.At.Confidence == classify.Weak {
		return guessAfter(q.patience())(q)
	}
	d := after(q.patience())(q)
	d.unseen = true
	return d
}

// buriedSince is when a prompt was first seen under log lines. They don't break the quiet.
type buriedSince struct {
	line int64
	at   time.Time
}

func (q *inquiry) stoodUnderLog() time.Duration {
	if b := &q.memory.buried; b.at.IsZero() || b.line != q.At.Line {
		*b = buriedSince{q.At.Line, q.lastActivity()}
	}
	return q.now.Sub(q.memory.buried.at)
}

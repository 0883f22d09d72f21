package stream

import (
	"bytes"
	"strings"
	"time"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// Interrupt is what ctrl+c sends.
const Interrupt = "\x03"

// Keys are bytes to type, and what they mean.
type Keys struct {
	Bytes string
	// Text is what an echo would show.
	Text string
	// Submits is set if they end a line or abandon one. The Enter may follow in a later write.
	Submits bool
	// PasteStart is what Bytes start with if they are a paste.
	PasteStart string
	// Enter is what they end with, if that is a key of our shell's hooks.
	Enter string
	// Unseen is set if all that they draw is echo, until EndUnseen. Erases is set if they only take text off the line.
	Unseen, Erases bool
	// MustAnswer is set if the program is sure to answer, so that silence means that it hasn't yet.
	MustAnswer bool
	// Early is set if they are typed without waiting for the output to pause, so perhaps in the middle of a line.
	Early bool
	// Binary bytes are not text in any encoding.
	Binary bool
}

// Input is a place in the stream where keys were typed, and how things stood just before. Only the stream changes it.
type Input struct {
	// At is when its latest write ended, and AnsweredAt when the first output after it came.
	At, AnsweredAt time.Time
	Offset         int64
	// LastKey is the offset when its last key was sent. Only output after that answers it.
	LastKey int64

	Submits, MustAnswer bool
	// Settled is set once a wait has seen the terminal answer it.
	Settled bool
	// Escape is set for a lone Esc.
	Escape bool
	// AtLine is set if it was typed at a prompt or a question among ordinary lines.
	AtLine bool
	// Ahead is set for a line that was typed while a command ran.
	Ahead bool
	// InPane is set for a command to a shell inside tmux or the like.
	InPane bool
	// InLess is set for a key that turns a page of less.
	InLess bool
	// OnDrawing is set if a full-screen program was at work on the main screen.
	OnDrawing bool
	// Command is the start of its text, if it was typed at a command prompt.
	Command string
	// Prompt is the unmarked prompt or the pager's marker that it was typed at.
	Prompt ClosingPrompt
	// EditorPrompt is the prompt, if it was showing with bracketed paste on.
	EditorPrompt string
	// Screen is kept for full-screen programs, and only while this is the latest input.
	Screen *vt.Screen
	// Timer is the timeout with which the program was waiting for it, or for the first of several in a row, or zero.
	Timer time.Duration

	feeds    int64
	echo     echo
	paneEcho paneEcho
	// unseen is set if all that it draws is echo.
	unseen bool
	early  bool
	// pasteEnds is how far on a pasted text's echo may still end, or zero.
	pasteEnds int64
	// commandStart is where our shell marked the start of its output, or zero.
	commandStart int64
	// previous is the input before it, until its first write has ended.
	previous *Input
	// submission and typedAhead are the shell's before it.
	submission submission
	typedAhead bool
}

// OutputStart is the offset after the input's echo, as far as that is known.
func (in *Input) OutputStart() int64 { return max(in.Offset, in.commandStart) }

// Last returns the latest input. Before the first, it is one of no keys at the session's start.
func (s *Stream) Last() *Input { return s.last }

// Inputs counts the inputs that have been begun.
func (s *Stream) Inputs() int64 { return s.inputs }

// BeginInput says that keys are about to be written. It can't wait until they have been, since their echo may be
// quicker than the write. EndWrite must follow.
func (s *Stream) BeginInput(k Keys, at Situation, byPerson bool, now time.Time) *Input {
	in := s.describe(k, at, now)
	in.previous, in.submission, in.typedAhead = s.last, s.shell.submitted, s.shell.typedAhead
	if k.Unseen || k.Erases { // the text that is to go is no output either
		in.Prompt = ClosingPrompt{Text: at.ClosingPrompt().Text, above: at.Above, drawn: true}
	}
	switch {
	case in.OnDrawing:
		s.cuts.add(cut{offset: in.Offset, kind: drawingPiece, input: in})
	case k.Unseen:
		s.cuts.add(cut{offset: in.Offset, kind: hiddenPiece, input: in})
	case k.Erases:
		s.cuts.add(cut{offset: in.Offset, kind: betweenPiece, input: in})
	case !byPerson: // the agent should see what a person typed, so that echo is left in the output
		s.cuts.add(cut{offset: in.Offset, kind: echoPiece, input: in})
	}
	s.tape.Checkpoint(s.term)
	s.noteAnswered(k, at, now)
	s.frames.noteInput(k, at.Painted, s.last.Settled, s.End())

	severalLines := k.PasteStart == "" && strings.Count(k.Text, "\r")+strings.Count(k.Text, "\n") > 1
	s.shell.typedAhead = s.shell.typedAhead || severalLines || k.isAhead(at)
	if k.Submits {
		command := strings.TrimSpace(k.Text)
		abandons := k.Bytes == Interrupt
		isCommand := at.State == classify.AtPrompt && !abandons && (command != "" && command[0] != '#' || at.Typed != "" || at.Continuation)
		s.shell.submitted = submission{
			offset: in.Offset, feeds: in.feeds, atOwnPrompt: at.Own, byPerson: byPerson, abandons: abandons,
			hasCommand: isCommand || (at.State != classify.AtPrompt || at.Unproven) && s.shell.submitted.hasCommand,
		}
	}
	s.noteEntered(k, at)
	s.last = in
	s.inputs++
	return in
}

func (k Keys) isAhead(at Situation) bool {
	return (at.State == classify.Running || at.Unproven) && k.Text != "" && k.Bytes != Interrupt
}

func (s *Stream) describe(k Keys, at Situation, now time.Time) *Input {
	modes, atPrompt := s.term.Modes(), at.State == classify.AtPrompt
	in := &Input{
		At: now, Offset: s.End(), LastKey: s.End(), feeds: s.term.Feeds(), Prompt: at.ClosingPrompt(), Timer: at.Facts.Rest.Timer,
		unseen: k.Unseen, early: k.Early, Submits: k.Submits, MustAnswer: k.MustAnswer, Escape: k.Bytes == "\x1b",
		AtLine:    at.readsLine(),
		Ahead:     k.Submits && k.isAhead(at),
		InPane:    k.Submits && at.Painted && atPrompt,
		OnDrawing: at.Painted && !atPrompt && !modes.AltScreen,
		echo:      s.expectedEcho(k, at),
	}
	if !s.last.Settled { // a timer may be part of the answer to that
		in.Timer = s.last.Timer
	}
	if atPrompt {
		in.Command = strings.Clone(k.Text[:min(len(k.Text), MaxPrompt)])
	}
	if aheadInPane := k.Submits && at.Painted && s.last.InPane && !s.last.Settled; in.InPane || aheadInPane {
		in.paneEcho = paneEcho{Squeeze(at.Prompt), Squeeze(at.Typed + k.Text)}
	}
	if in.Ahead {
		in.echo.again = in.echo.typed
	}
	s.notePageTurn(in, k, at)
	if atPrompt && modes.BracketedPaste {
		in.EditorPrompt = at.Prompt
		runsScript := at.Kind == classify.Shell || at.Kind == classify.REPL
		marksOutput := at.Own && s.shell.marksStart()
		if k.PasteStart != "" && k.Submits && runsScript && !marksOutput {
			in.pasteEnds = in.Offset + int64(8*len(k.Bytes)) + 4096
		}
	}
	if at.Painted || modes.AltScreen {
		in.Screen = s.term.Screen()
	}
	return in
}

func (s *Stream) expectedEcho(k Keys, at Situation) echo {
	_, cols := s.term.Size()
	facts, atPrompt := at.Facts, at.State == classify.AtPrompt
	e := echo{
		prompt:  at.Prompt + at.Typed,
		entered: k.Submits || at.Asks() && !at.LinePager,
		open:    facts.Known && !facts.Echo && !k.Submits && !atPrompt,
		expands: atPrompt && !facts.Canonical,
		likely:  facts.Known || s.lastWasEchoed(),
		wide:    len(at.Prompt)+len(at.Typed)+len(k.Text) > min(cols, 72)-2,
	}
	if silent := facts.Canonical && !facts.Echo; !silent {
		e.typed = Squeeze(k.Text)
		jobMayComeFirst := at.Own && s.shell.own.jobs && facts.Far()
		e.certain = k.Submits && atPrompt && (at.Own || s.term.Modes().BracketedPaste) && !jobMayComeFirst
	}
	// Such a shell marks its prompt before its editor has turned the driver's echo off, so a quick line may be echoed after all.
	if at.Own && s.shell.own.drawsElsewhere {
		e.certain, e.likely = false, false
	}
	return e
}

// lastWasEchoed reports whether the previous line typed here came back as it was typed.
func (s *Stream) lastWasEchoed() bool {
	last := s.last
	if last.echo.likely || len(last.echo.typed) < 2 {
		return last.echo.likely
	}
	shown := s.tape.Bytes(last.Offset, last.Offset+256)
	return strings.HasPrefix(Squeeze(string(shown)), last.echo.typed[:min(16, len(last.echo.typed))])
}

// ContinueInput says that more keys of an input are about to be written, such as a late Enter. EndWrite must follow.
func (s *Stream) ContinueInput(in *Input) { in.LastKey = s.End() }

// EndWrite says that a write has ended. If nothing of the input has gone in, it is as if it had never been begun.
func (s *Stream) EndWrite(in *Input, wentIn bool, now time.Time) {
	previous := in.previous
	in.previous = nil
	switch {
	case wentIn:
		in.At = now
		if previous != nil {
			previous.Screen = nil
		}
	case previous != nil:
		s.cuts.remove(in)
		if s.last == in {
			s.Unsubmit(in)
			s.last, s.shell.typedAhead = previous, in.typedAhead
		}
	}
}

// Unsubmit says that the Enter of the latest input never went in.
func (s *Stream) Unsubmit(in *Input) {
	if s.last == in && in.Submits {
		in.Submits, s.shell.submitted = false, in.submission
	}
}

// notePasteEnd finds the end of a pasted text's echo: where the editor turns bracketed paste off.
// The lines can't be counted, since an editor draws them again when they don't fit the window.
func (s *Stream) notePasteEnd(arrived int) {
	const off = "\x1b[?2004l"
	in := s.last
	if in.pasteEnds == 0 {
		return
	}
	raw, base := s.tape.Tail(in.Offset, arrived+len(off))
	i := bytes.Index(raw, []byte(off))
	if end := base + int64(i); i >= 0 && end < in.pasteEnds {
		// Some editors end the line before that and some after.
		lineEnded := bytes.HasSuffix(s.tape.Bytes(max(in.Offset, end-1), end), []byte("\n"))
		s.cuts.relabel(in.Offset, end, hiddenPiece)
		s.cuts.add(cut{offset: end, kind: echoPiece, input: &Input{echo: echo{entered: !lineEnded}}})
		in.pasteEnds = 0
	} else if s.End() > in.pasteEnds {
		in.pasteEnds = 0
	}
}

package stream

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// MaxPrompt is the most bytes of a prompt that a caller is told.
const MaxPrompt = 400

// Situation is what a terminal is waiting for: the classifier's verdict, corrected by the shell's marks.
type Situation struct {
	classify.Verdict
	// Facts are what the kernel said.
	Facts link.Facts
	// Own is set at a prompt of a shell with our hooks, and Marked at any prompt that a shell has marked.
	Own, Marked bool
	// Unproven is set for what looks like a shell's prompt while that shell is running a command, if nothing vouches for it.
	Unproven bool
	// MayRunAhead is set at our shell's prompt if it may be running a line that was typed ahead, without any sign of that.
	MayRunAhead bool
}

// Is reports whether the state is one of these.
func (at Situation) Is(states ...classify.State) bool { return slices.Contains(states, at.State) }

// Asks reports whether the state is a question that stands until somebody answers it.
func (at Situation) Asks() bool {
	return at.Is(classify.PasswordPrompt, classify.Confirmation, classify.InputPrompt, classify.Menu, classify.Pager)
}

// Pages reports whether a pager is showing that auto_page answers. A key for a doubtful one could fall to a later question.
// Between two files of less, the agent decides.
func (at Situation) Pages() bool {
	return (at.LinePager || at.Less && !strings.Contains(at.Prompt, "(END) - Next: ")) && at.Confidence != classify.Weak
}

// Blind reports whether no kernel can say if the program that takes the keys is reading them.
func (at Situation) Blind() bool {
	f := at.Facts
	if hiddenLine := f.Canonical && !f.Echo && at.State == classify.PasswordPrompt; hiddenLine || f.Activity == link.Reading {
		return false
	}
	// A far kernel can't tell a wait for the terminal from one for the network.
	return f.Activity == link.Unknown || f.Relayed() || f.Remote && f.Activity == link.Listening && f.Canonical
}

// readsLine reports whether a line is being read below ordinary output.
func (at Situation) readsLine() bool {
	return !at.Painted && (at.Is(classify.AtPrompt, classify.PasswordPrompt, classify.InputPrompt) || at.State == classify.Menu && at.Facts.Canonical)
}

// LastPrompt returns the prompt as a caller is told it.
func (at Situation) LastPrompt() string {
	if at.State == classify.Running {
		return ""
	}
	return runes.Last(at.Prompt, MaxPrompt)
}

// FreshPrompt reports whether our own shell has prompted since the latest input, with nothing typed ahead of that.
func (s *Stream) FreshPrompt() bool { return s.promptedSinceInput() && !s.shell.typedAhead }

func (s *Stream) promptedSinceInput() bool {
	return s.shell.ready() && s.shell.own.prompt.end > s.last.Offset && !s.Exited()
}

// ShellReady reports whether our own shell is reading a command.
func (s *Stream) ShellReady() bool { return s.shell.ready() }

// ShellHasJobs reports whether our own shell had jobs at its latest prompt.
func (s *Stream) ShellHasJobs() bool { return s.shell.own.jobs }

// FirstPromptDue reports whether a shell that we started has yet to prompt.
func (s *Stream) FirstPromptDue() bool { return s.shell.firstPromptDue }

// TypedAhead reports whether input that was typed ahead may follow the latest prompt.
func (s *Stream) TypedAhead() bool { return s.shell.typedAhead }

// DoubtPrompt makes the latest prompt's mark too little to end a wait, until one has ended on other evidence.
func (s *Stream) DoubtPrompt() { s.shell.typedAhead = true }

func (s *Stream) ownPrompt(facts link.Facts) Situation {
	p := s.shell.own.prompt
	v := classify.Verdict{State: classify.AtPrompt, Prompt: p.text, Confidence: classify.Known, Kind: classify.Shell, Continuation: p.more}
	return Situation{Verdict: v, Facts: facts, Own: true, Marked: true}
}

func (s *Stream) classifierInput(facts link.Facts) classify.Input {
	tail, _ := s.tape.Tail(0, classify.TailSize)
	return classify.Input{Screen: s.term.Screen(), Tail: tail, Facts: facts, Seen: &s.prompts}
}

// Look says what the terminal is waiting for. lineEmpty is whether nothing has been typed since the last Enter.
func (s *Stream) Look(facts link.Facts, lineEmpty bool) Situation {
	switch {
	case s.Exited():
		return Situation{Verdict: classify.Verdict{State: classify.Exited}}
	case s.mayRunTypedAhead() && facts.Activity == link.Sleeping:
		return Situation{Verdict: classify.Verdict{State: classify.Running}, Facts: facts}
	case s.promptedSinceInput() && lineEmpty:
		at := s.ownPrompt(facts)
		at.MayRunAhead = s.mayRunTypedAhead() && s.shell.own.Plain && facts.Activity < link.Listening
		return at
	}
	in := s.classifierInput(facts)
	at := Situation{Verdict: s.seeThroughLog(classify.Classify(in), in.Screen, facts), Facts: facts}
	cursorLine := in.Screen.Lines[in.Screen.CursorRow].String()
	switch {
	case s.shell.ready():
		return s.editingAtOwnPrompt(at, cursorLine)
	case s.shell.stillEditing(facts, s.term.Feeds()):
		at = s.ownPrompt(facts)
		at.Continuation, at.Confidence = !s.shell.submitted.abandons || s.shell.own.prompt.more, classify.Weak
	case facts.Busy() || at.Painted || !at.Is(classify.AtPrompt, classify.Unknown, classify.InputPrompt):
	case s.shell.foreignPromptAt(s.term.Feeds(), cursorLine):
		return s.atForeignPrompt(at, cursorLine)
	default:
		at.Unproven = s.unproven(at)
	}
	return at
}

// unproven reports whether a prompt is more likely to be part of a command's output, or the one that the command was typed at.
func (s *Stream) unproven(at Situation) bool {
	m, facts := &s.shell, at.Facts
	if at.State != classify.AtPrompt || !m.commandOpen() || m.entered {
		return false
	}
	if m.submitted.atOwnPrompt && s.term.Feeds() == m.submitted.feeds && !m.own.drawsElsewhere {
		return true
	}
	likeAShell := at.Kind == classify.Shell || at.Kind != classify.REPL && strings.TrimRight(at.Prompt, "$#%") != at.Prompt
	kernelVouches := facts.Activity == link.Reading || facts.Known && !facts.Canonical && !facts.Relayed()
	return likeAShell && !kernelVouches && !s.term.Modes().BracketedPaste && !shell.LeadsToPrompt(s.setUps.opener.text)
}

// InDoubt reports whether a shell with hooks is running a command, and the screen can't say for sure what that is doing.
func (s *Stream) InDoubt(at Situation) bool {
	switch m := &s.shell; {
	case at.Painted, at.LinePager, at.State == classify.Exited:
		return false
	case at.Own:
		return s.mayRunTypedAhead()
	case m.entered && at.State == classify.AtPrompt && at.Confidence == classify.Known:
		return false
	default:
		pastTheEcho := s.term.Feeds() > m.submitted.feeds || !m.submitted.atOwnPrompt
		return m.commandOpen() && pastTheEcho || s.mayRunTypedAhead()
	}
}

// editingAtOwnPrompt believes our shell's prompt, unless keys typed there have opened a completion list, a picker or an editor.
func (s *Stream) editingAtOwnPrompt(seen Situation, cursorLine string) Situation {
	_, typed, onPrompt := strings.Cut(cursorLine, s.shell.own.prompt.text)
	if seen.Is(classify.Menu, classify.Fullscreen) || !onPrompt && seen.Is(classify.Pager, classify.Confirmation) {
		return seen
	}
	if !onPrompt { // the line has wrapped
		typed = cursorLine
	}
	at := s.ownPrompt(seen.Facts)
	at.Typed = strings.TrimSpace(typed)
	return at
}

func (s *Stream) atForeignPrompt(at Situation, cursorLine string) Situation {
	at.Marked = true
	if p := s.shell.foreign.prompt; p.end > p.start {
		if at.State != classify.AtPrompt {
			_, typed, _ := strings.Cut(cursorLine, p.text)
			at.Typed = strings.TrimSpace(typed)
		}
		at.State, at.Prompt, at.Kind, at.Confidence = classify.AtPrompt, p.text, classify.Shell, max(at.Confidence, classify.Likely)
	}
	return at
}

// Settled learns from the situation in which a wait has ended.
func (s *Stream) Settled(at Situation) {
	s.shell.typedAhead, s.closing = false, at.ClosingPrompt()
	if at.State == classify.AtPrompt {
		s.shell.firstPromptDue, s.promptKind = false, at.Kind
		s.shell.entered = !at.Own && s.shell.commandOpen()
	}
	s.last.Settled = true
	s.noteRest(at)
	if at.Own && at.Continuation && s.shell.own.Editor.Redraws && !s.shell.own.jobs && s.shell.awaitingStart() {
		s.cuts.relabel(s.shell.submitted.offset, s.End(), hiddenPiece)
		s.EndUnseen()
	}
	if at.Marked && !at.Own {
		s.cutForeignPrompt()
	}
	// A later prompt that only its form vouches for is learnt when it is typed at, so that a wrong guess is not repeated.
	if !at.Own && at.State == classify.AtPrompt && (!at.Blind() || !s.prompts.Any()) {
		s.prompts.Learn(s.classifierInput(at.Facts), at.Verdict)
	}
	s.shown.add(at)
}

// PromptKind is the kind of the latest command prompt at which a wait has ended.
func (s *Stream) PromptKind() classify.Kind { return s.promptKind }

// cutForeignPrompt takes a foreign shell's marks as the bounds of its prompt, now that it is believed.
func (s *Stream) cutForeignPrompt() {
	p := s.shell.foreign.prompt
	if s.cuts.at(p.start, s.End()).offset == p.start {
		return
	}
	if done := s.shell.foreign.done.offset; done >= s.shell.submitted.offset && done > 0 {
		s.cuts.add(cut{offset: done, kind: betweenPiece})
	}
	if p.end > p.start {
		s.cuts.add(cut{offset: p.start, kind: promptPiece})
		s.cuts.add(cut{offset: p.end, kind: idlePiece})
	}
}

// Menu returns the menu that a screen offers in this situation, or nil.
func (at Situation) Menu(screen *vt.Screen) *menu.Menu {
	if at.Is(classify.Exited, classify.AtPrompt, classify.Running, classify.Pager) {
		return nil
	}
	return menu.Read(screen)
}

// Choices is Menu for a caller who has asked to choose, and so also takes the rows of a browser.
func (at Situation) Choices(screen *vt.Screen) *menu.Menu {
	if m := at.Menu(screen); m != nil || at.State != classify.Fullscreen {
		return m
	}
	return menu.ReadBrowser(screen)
}

// ExitCodeSince returns the exit code of the program, or of a command that finished after an offset. It may be nil.
func (s *Stream) ExitCodeSince(offset int64, at Situation) *int {
	if at.State == classify.Exited {
		return s.Exit().Code
	}
	if end := s.commandEnd(at); end != nil && end.offset >= offset && !at.Continuation && !at.MayRunAhead {
		return end.code
	}
	return nil
}

// CommandEndedSince reports whether a shell has marked a command's end after an offset. Our own need not have prompted yet,
// but must have begun no other command, as an older bash does within one paste.
func (s *Stream) CommandEndedSince(offset int64, at Situation) bool {
	own := s.shell.own
	return own.sequence > 0 && own.done.offset >= max(offset, own.started) || at.State != classify.Exited && s.ExitCodeSince(offset, at) != nil
}

// Cwd returns the folder of the shell whose prompt is showing, if it has said.
func (s *Stream) Cwd(at Situation) string {
	if end := s.commandEnd(at); end != nil {
		return end.cwd
	}
	return ""
}

// OutputEnd returns where output that starts at an offset ends: at our shell's mark if only its prompt follows.
func (s *Stream) OutputEnd(start int64, at Situation) int64 {
	if own := s.shell.own; at.Own && s.shell.finished() && own.done.offset >= start && own.prompt.end == s.End() {
		return own.done.offset
	}
	return s.End()
}

// commandEnd returns the mark that led to the prompt now showing, if there is one.
func (s *Stream) commandEnd(at Situation) *commandEnd {
	switch {
	case at.State != classify.AtPrompt:
	case s.shell.finished():
		return &s.shell.own.done
	case at.Marked && !at.Own && s.shell.foreign.done.offset >= s.shell.submitted.offset:
		return &s.shell.foreign.done
	}
	return nil
}

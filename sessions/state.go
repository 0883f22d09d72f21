package sessions

import (
	"strings"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
)

// State is what a terminal is waiting for.
type State = classify.State

// The states.
const (
	AtPrompt       = classify.AtPrompt
	PasswordPrompt = classify.PasswordPrompt
	Confirmation   = classify.Confirmation
	InputPrompt    = classify.InputPrompt
	Menu           = classify.Menu
	Pager          = classify.Pager
	Fullscreen     = classify.Fullscreen
	Running        = classify.Running
	Exited         = classify.Exited
	Unknown        = classify.Unknown
)

const maxPrompt = 400

// reading is the session's view of where the terminal stands: the classifier's, corrected by shell marks.
type reading struct {
	classify.Verdict
	facts link.Facts
	// own is set at a prompt of the shell that we started, and marked at any prompt that a shell has marked.
	own, marked bool
}

func (r reading) status() Status {
	prompt := r.Prompt
	if r.State == Running {
		prompt = ""
	}
	return Status{State: r.State, LastPrompt: runes.Last(prompt, maxPrompt), AwaitingSecret: r.State == PasswordPrompt, IsAlive: r.State != Exited}
}

// asks reports whether the state is a question that stands until somebody answers it.
func (r reading) asks() bool {
	return r.State == PasswordPrompt || r.State == Confirmation || r.State == InputPrompt || r.State == Menu || r.State == Pager
}

func (s *Session) probe() link.Facts {
	if s.prober == nil || s.ended {
		return link.Facts{}
	}
	facts := s.prober.Probe()
	if s.replying { // it is waiting for our answer to a query, not for keys
		facts.Activity = link.Working
	}
	return facts
}

// drained reports whether the screen has all that the program has written, as far as can be known.
func (s *Session) drained() bool { return s.prober == nil || s.prober.Drained(s.received) }

func (s *Session) evidence(facts link.Facts) classify.Input {
	tail, _ := s.tape.Tail(0, classify.TailSize)
	return classify.Input{Screen: s.term.Screen(), Tail: tail, Facts: facts, Seen: &s.prompts}
}

// atFreshPrompt reports whether our own shell has prompted and nothing has been typed since.
func (s *Session) atFreshPrompt() bool {
	return s.shell.ready() && s.shell.prompt.end > s.last.offset && !s.ended
}

func (s *Session) ownPrompt(facts link.Facts) reading {
	p := s.shell.prompt
	v := classify.Verdict{State: AtPrompt, Prompt: p.text, Confidence: classify.Known, Kind: classify.Shell, Continuation: p.more}
	return reading{Verdict: v, facts: facts, own: true, marked: true}
}

// look says where the terminal stands now.
func (s *Session) look(facts link.Facts) reading {
	switch {
	case s.ended:
		return reading{Verdict: classify.Verdict{State: Exited}}
	case s.atFreshPrompt() && s.lineTyped == 0:
		return s.ownPrompt(facts)
	}
	in := s.evidence(facts)
	r := reading{Verdict: classify.Classify(in), facts: facts}
	cursorLine := in.Screen.Lines[in.Screen.CursorRow].String()
	switch {
	case s.shell.ready():
		// Keys typed at the prompt may have opened a completion list, a picker or an editor.
		_, typed, onPrompt := strings.Cut(cursorLine, s.shell.prompt.text)
		if r.State == Menu || r.State == Fullscreen || !onPrompt && (r.State == Pager || r.State == Confirmation) {
			return r
		}
		r = s.ownPrompt(facts)
		if !onPrompt { // the line has wrapped
			typed = cursorLine
		}
		r.Typed = strings.TrimSpace(typed)
	case s.shell.unfinished(facts):
		r = s.ownPrompt(facts)
		r.Continuation, r.Confidence = !s.shell.submitted.abandons || s.shell.prompt.more, classify.Weak
	case facts.Busy():
	case s.shell.foreignPromptAt(s.term.Feeds(), cursorLine) && !r.Painted && (r.State == AtPrompt || r.State == Unknown || r.State == InputPrompt):
		r.marked = true
		if p := s.shell.foreign.prompt; p.end > p.start {
			_, typed, _ := strings.Cut(cursorLine, p.text)
			if r.State != AtPrompt {
				r.Typed = strings.TrimSpace(typed)
			}
			r.State, r.Prompt, r.Kind, r.Confidence = AtPrompt, p.text, classify.Shell, max(r.Confidence, classify.Likely)
		}
	}
	return r
}

// resultSince returns the exit code of the program, or of a command that finished after an offset.
func (s *Session) resultSince(offset int64, r reading) *int {
	if r.State == Exited {
		return s.exitCode
	}
	if end := s.commandEnd(r); end != nil && end.offset >= offset && !r.Continuation {
		return end.code
	}
	return nil
}

func (s *Session) cwd(r reading) string {
	if end := s.commandEnd(r); end != nil {
		return end.cwd
	}
	return ""
}

// commandEnd returns the mark that led to the prompt now showing, if there is one.
func (s *Session) commandEnd(r reading) *commandEnd {
	switch {
	case r.State != AtPrompt:
	case s.shell.finished():
		return &s.shell.done
	case r.marked && !r.own && s.shell.foreign.done.offset >= s.shell.submitted.offset:
		return &s.shell.foreign.done
	}
	return nil
}

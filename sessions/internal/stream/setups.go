package stream

import (
	"slices"
	"strings"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
)

const (
	// maxRefusals bounds the prompts at which the probe may fail in one session.
	maxRefusals = 8
	// maxOpener bounds the end of a command that is kept.
	maxOpener = 1000
)

// setUps is what decides where hooks are typed.
type setUps struct {
	mode shell.Mode
	// family is a key of this session's, from which others are made.
	family string
	opener opener
	// program is the latest command that a shell with hooks was given, or else the session's own.
	program string
	// typed is set once a line has been entered, so that the far end may no longer be what the link led to.
	typed bool
	// refused holds the prompts that have not answered the probe. gaveUp is set after one, for the modes that it may have.
	refused []string
	gaveUp  bool
	// current is nil unless hooks are going in.
	current *SetUp
	// unanswered is the latest probe if it had no answer in time, until a prompt has followed it.
	unanswered *Input
}

// opener is the latest command that was entered at a command prompt, or else the session's own.
type opener struct {
	text   string
	offset int64
	// prompt is the one that it was typed at, unless a shell with hooks showed that.
	prompt string
	// near is set if it ran on this machine.
	near bool
}

func (u *setUps) retry() { u.gaveUp = false }

// SetShellMode says where hooks may be typed from now on.
func (s *Stream) SetShellMode(mode shell.Mode) { s.setUps.mode = mode }

func (s *Stream) noteEntered(k Keys, at Situation) {
	text := strings.TrimSpace(k.Text)
	if k.Bytes == Interrupt {
		s.setUps.unanswered = nil
	}
	if !k.Submits || k.Bytes == Interrupt || text == "" && at.Typed == "" {
		return
	}
	u := &s.setUps
	u.typed = true
	if at.State != classify.AtPrompt {
		return
	}
	text = strings.TrimSpace(at.Typed + " " + text[strings.LastIndexAny(text, "\r\n")+1:])
	u.opener = opener{text: strings.Clone(text[max(0, len(text)-maxOpener):]), offset: s.End(), prompt: at.Prompt}
	if at.Own {
		u.opener.prompt, u.opener.near, u.program = "", s.shell.own.near, u.opener.text
	}
	if u.gaveUp && shell.LeadsToPrompt(u.opener.text) {
		u.retry()
	}
}

// WantsHooks reports whether the terminal stands at the empty prompt of a Unix shell that lacks them.
func (s *Stream) WantsHooks(at Situation) bool {
	u, m := &s.setUps, &s.shell
	emptyPrompt := at.State == classify.AtPrompt && at.Typed == "" && !at.Continuation && !at.Buried && !at.Unproven
	switch {
	case u.mode == shell.Off, !emptyPrompt, m.typedAhead, len(u.refused) >= maxRefusals:
		return false
	case at.Own:
		return m.own.damaged
	case m.finished(), u.gaveUp, slices.Contains(u.refused, at.Prompt):
		return false
	case at.Painted, s.term.Modes().AltScreen: // tmux and screen let no mark through
		return false
	}
	sight := shell.Sight{Prompt: at.Prompt, Kind: at.Kind, Pasting: s.term.Modes().BracketedPaste, Facts: at.Facts, HookedPID: m.own.PID, Program: u.program}
	sight.Tail, _ = s.tape.Tail(u.opener.offset, classify.TailSize)
	if at.Prompt != u.opener.prompt {
		sight.Opener = u.opener.text
	}
	return sight.IsShell(u.mode)
}

// LateProbe reports whether a probe that had no answer in time is still out, and if so whether a shell has answered
// it since. That shell would take the next line for its hooks.
func (s *Stream) LateProbe(at Situation) (out, answered bool) {
	probe := s.setUps.unanswered
	if probe == nil {
		return false, false
	}
	_, end := shell.FindAnswer(s.tape.Bytes(max(probe.Offset, s.Start()), probe.Offset+maxHeld))
	if movedOn := at.State == classify.AtPrompt && at.Typed == "" || at.Asks() && end == 0; movedOn && s.LineEndedSince(probe) {
		s.setUps.unanswered = nil
		return false, false
	}
	return true, end > 0
}

// isNear reports whether the shell at a prompt runs on this machine.
func (s *Stream) isNear(at Situation) bool {
	if at.Own {
		return s.shell.own.near
	}
	opener := s.setUps.opener
	return at.Facts.Local() && (at.Facts.Shell || opener.near && shell.OpensNearShell(opener.text))
}

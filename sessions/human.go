package sessions

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/vt"
)

const maxAction = 120

var lineBreak = regexp.MustCompile(`(?i)[\r\n]|<(enter|cr|return|c-m|c-j)>`)

// audience is the people watching a session.
type audience struct {
	viewers int
	// handovers counts each taking and each handing back of control, so it is odd while a person has it.
	handovers int
	// typed is set from a person's key until the agent has been told, and unchecked until the agent's next line.
	typed, unchecked bool
	lastAction       string
}

func (a *audience) inControl() bool { return a.handovers%2 == 1 }

var errHumanInControl = fault.New(fault.HumanInControl, "a person has taken over this terminal; reading still works, so wait and try again")

// Control gives a person the keyboard until ctx ends. It calls granted once they have it.
func (s *Session) Control(ctx context.Context, granted func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ended || s.closed:
		return s.closedError()
	case s.people.inControl():
		return fault.New(fault.HumanInControl, "another viewer has control")
	case s.holder != nil:
		s.holder.stop(errHumanInControl)
	}
	handOver := func() {
		s.people.handovers++
		s.events.signal(rare)
	}
	handOver()
	defer handOver()
	s.mu.Unlock()
	defer s.mu.Lock()
	if err := granted(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-s.done:
	}
	return nil
}

// FollowControl reports each taking and handing back of control, until the session or ctx ends.
func (s *Session) FollowControl(ctx context.Context, report func(taken bool) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for seen := s.people.handovers; !s.ended || seen < s.people.handovers; {
		_, err := s.await(ctx, time.Now().Add(time.Hour), func(time.Time) pause {
			return pause{done: seen < s.people.handovers || s.ended, wakeOn: rare}
		})
		if err == nil && seen < s.people.handovers {
			seen++
			s.mu.Unlock()
			err = report(seen%2 == 1)
			s.mu.Lock()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HumanInput is one of its fields.
type HumanInput struct {
	Key   *vt.Key   `json:"key,omitempty"`
	Mouse *vt.Mouse `json:"mouse,omitempty"`
	Paste string    `json:"paste,omitempty"`
}

// Type sends what the person in control has typed. It doesn't wait for an answer.
func (s *Session) Type(ctx context.Context, inputs []HumanInput) error {
	typing, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	s.begin()
	defer s.mu.Unlock()
	c := &call{s: s, ctx: ctx, typing: typing, human: true}
	for _, in := range inputs {
		r := s.standing()
		k, err := s.encodeHuman(in, r)
		if err == nil && k.bytes != "" {
			s.people.typed, s.people.unchecked = true, true
			err = c.press(k, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) encodeHuman(in HumanInput, r reading) (keystrokes, error) {
	modes := s.term.Modes()
	switch {
	case in.Key != nil:
		return s.encodeKey(*in.Key), nil
	case in.Mouse != nil:
		report, _ := in.Mouse.Encode(modes) // a click that the program has no use for is no fault
		return keystrokes{bytes: string(report), binary: true}, nil
	case len(in.Paste) > MaxInput:
		return keystrokes{}, fault.New(fault.InputTooLarge, "the paste is larger than %d bytes", MaxInput)
	case modes.BracketedPaste:
		return pasted(keystrokes{text: in.Paste})
	}
	text := strings.NewReplacer("\r\n", s.enter, "\n", s.enter).Replace(in.Paste)
	return keystrokes{bytes: text, text: text, submits: strings.Contains(text, s.enter)}, s.checkLineLengths(text, r)
}

// checkLeftovers refuses the agent's first line after a person has left part of one.
func (c *call) checkLeftovers() error {
	s := c.s
	if !s.people.unchecked {
		return nil
	}
	s.people.unchecked = false
	r, what := c.breathe(longQuiet), "some text" // its echo may be on the way
	switch {
	case r.State == AtPrompt && r.Typed != "":
		what = fmt.Sprintf("%q", runes.Last(r.Typed, maxPrompt))
	case r.State == AtPrompt || r.Painted || s.lineTyped == 0:
		return nil
	case r.State != PasswordPrompt && (r.facts.Echo || !r.facts.Local):
		screen := s.term.Screen()
		what = fmt.Sprintf("text in %q", screen.Lines[screen.CursorRow].String())
	}
	// It is not retryable: repeating the call blindly would run the two together.
	return &fault.Error{Code: fault.HumanInControl, Message: "a person left " + what + " typed but not entered, so nothing was typed; " +
		"clear it with send_control ctrl+u or ctrl+c, or send again to add to it"}
}

// noteAction keeps a line about the agent's input for viewers. What answers a password prompt is left out.
func (s *Session) noteAction(in Input) {
	verb := map[InputKind]string{Text: "typed", Key: "pressed", Keys: "pressed", Option: "selected"}[in.Kind]
	// Only the first line is shown, since a later one may come to answer such a prompt.
	first := in.Text
	if i := lineBreak.FindStringIndex(first); i != nil && i[1] < len(first) {
		first = first[:i[1]] + "…"
	}
	s.people.lastAction = verb + " " + runes.First(first, maxAction)
	if s.hidesInput(in) {
		s.people.lastAction = verb + " (hidden)"
	}
	s.events.signal(routine)
}

// hidesInput reports whether an input may hold a password.
func (s *Session) hidesInput(in Input) bool {
	if in.Kind == Option || in.Kind == Key && len([]rune(in.Text)) > 1 {
		return false
	}
	r := s.standing()
	return r.State == PasswordPrompt || s.secrets.halfTyped || r.facts.Canonical && !r.facts.Echo && r.State != AtPrompt
}

// Past is a screen and the rows above it, oldest first.
type Past struct {
	Screen  *vt.Screen `json:"screen"`
	History []vt.Line  `json:"history,omitempty"`
}

// Peek returns the screen and up to n rows of history. Unlike Screen, it leaves no trace in the session.
func (s *Session) Peek(_ context.Context, n int) (Past, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Past{s.term.Screen(), s.term.History(n)}, nil
}

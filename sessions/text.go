package sessions

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/local"
	"pty-mcp/sessions/internal/screen/classify"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// quoteNext is ctrl+v. A line editor takes the next key as text, and so does the driver's line mode.
	quoteNext = "\x16"
	// remoteMaxLine is Linux's limit, which we assume where we can't see the terminal's mode.
	remoteMaxLine = 4095
)

// sendText types text, and Enter unless it is raw.
func (c *call) sendText(in Input) error {
	s, r := c.s, c.s.standing()
	if in.Paste && s.term.Modes().BracketedPaste {
		if in.Raw {
			return c.paste(keystrokes{text: in.Text}, r)
		}
		return c.paste(keystrokes{text: in.Text, submits: true}, r)
	}
	if in.Raw {
		if err := s.checkLineLengths(in.Text, r); err != nil {
			return err
		}
		return c.press(keystrokes{bytes: in.Text, text: in.Text, submits: strings.ContainsAny(in.Text, "\r\n"+interrupt)}, r)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(in.Text)
	// A final newline is the Enter that we add anyway. A second would answer whatever is asked next.
	text, closesBlock := strings.CutSuffix(text, "\n")
	lines := strings.Split(text, "\n")
	wantsPaste := len(lines) > 1 || r.State == AtPrompt && strings.Contains(text, "\t")
	// zsh turns pasting on a moment after it has drawn its prompt.
	if len(lines) > 1 && r.facts.Busy() || wantsPaste && r.own && !s.term.Modes().BracketedPaste {
		s.shell.unsure = true
		var err error
		if r, err = c.awaitReady(MaxTimeout, false); err != nil {
			return err
		}
	}
	if err := s.checkLineLengths(text, r); err != nil {
		return err
	}
	if s.term.Modes().BracketedPaste && wantsPaste {
		if closesBlock && r.Kind == classify.REPL {
			text += "\n"
		}
		return c.paste(keystrokes{text: text, submits: true}, r)
	}
	return c.sendLines(lines, closesBlock && len(lines) > 1, r)
}

func (c *call) paste(k keystrokes, r reading) error {
	k, err := pasted(k)
	if err != nil {
		return err
	}
	return c.enter(k, r)
}

// pasted fills in the bytes of a bracketed paste.
func pasted(k keystrokes) (keystrokes, error) {
	if strings.Contains(k.text, pasteEnd) {
		return k, fault.New(fault.InvalidParams, "input holds the sequence that ends a paste, so the rest would run as keys; remove it")
	}
	k.bytes, k.pasted = pasteStart+strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(k.text)+pasteEnd, true
	return k, nil
}

// enter types keystrokes, with an Enter after them if they submit.
func (c *call) enter(k keystrokes, r reading) error {
	switch {
	case !k.submits:
	case k.bytes != "" && c.s.detectsBursts(r):
		k.lateEnter = c.s.enter
	default:
		k.bytes += c.s.enter
	}
	return c.press(k, r)
}

// sendLines types each line when the program is ready for it, since many drop what comes early.
func (c *call) sendLines(lines []string, closesBlock bool, r reading) error {
	if closesBlock {
		lines = append(lines, "")
	}
	promptless, patient := false, r.State == AtPrompt
	for i, line := range lines {
		if i > 0 {
			var err error
			switch {
			case promptless:
				r, err = c.awaitEcho()
			case i == 1 && r.State == Running && r.facts.Activity != link.Sleeping:
				// A far program that was reading without a prompt will not show one between lines either.
				r, err = c.awaitReady(doubtfulQuiet, false)
				promptless = r.State == Running
			default:
				r, err = c.awaitReady(MaxTimeout, patient)
			}
			if err != nil {
				return err
			}
			if closesBlock && i == len(lines)-1 && !r.Continuation {
				return nil
			}
			if !answers(line, r) {
				return c.writeError(fmt.Errorf("the terminal stopped at %q (%s), which line %d doesn't answer, so it and the rest were not sent",
					r.status().LastPrompt, r.State, i+1))
			}
			if err := c.s.checkLineLengths(line, r); err != nil {
				return c.writeError(err)
			}
		}
		if err := c.sendLine(line, r); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) sendLine(line string, r reading) error {
	keys := line
	if r.State == AtPrompt && !r.facts.Canonical && (r.Kind == classify.Shell || r.Kind == classify.REPL) {
		keys = strings.ReplaceAll(line, "\t", quoteNext+"\t") // a bare tab would complete
	}
	return c.enter(keystrokes{bytes: keys, text: line, submits: true}, r)
}

var shortAnswer = regexp.MustCompile(`^(?i:\S{0,3}|confirm|quit)$`)

// answers reports whether a line can have been meant for what is being asked. A command typed into a pager
// loses its first letter, and "no shutdown" becomes something else.
func answers(line string, r reading) bool {
	switch r.State {
	case Pager:
		return !r.LinePager || len(line) <= 1
	case Confirmation:
		return shortAnswer.MatchString(strings.TrimSpace(line))
	case PasswordPrompt:
		return !strings.Contains(line, " ")
	}
	return true
}

// awaitReady waits for the program to ask for more, between the parts of one input, or to be silent for so
// long. If it is patient, a mere pause in an unfinished line is not enough.
func (c *call) awaitReady(silence time.Duration, patient bool) (reading, error) {
	for {
		settler := c.s.newSettler(c.s.last)
		done, err := c.s.await(c.typing, c.deadline, func(now time.Time) pause {
			next, quiet := settler.check(now), now.Sub(later(c.s.lastOutput, c.s.last.at))
			if r := settler.reading; next.done && patient && settler.ending == EndedQuiet && !r.Painted && r.State != AtPrompt {
				return pause{done: r.asks() && quiet >= doubtfulQuiet, limit: longQuiet}
			}
			if next.done || quiet >= silence && !settler.reading.facts.Busy() {
				return finished
			}
			return next.within(silence - quiet)
		})
		if !done || err != nil || c.s.ended {
			return reading{}, c.writeError(cmp.Or(context.Cause(c.typing), context.DeadlineExceeded))
		}
		r := settler.conclude(true)
		if !c.autoPage || !r.LinePager {
			return r, nil
		}
		if err := c.turnPage(r); err != nil {
			return r, err
		}
	}
}

var wantsEnter = regexp.MustCompile(`(?i)\b(enter|return|ret|cr)\b`)

func (c *call) turnPage(r reading) error {
	key := keystrokes{bytes: " ", mustAnswer: true}
	if r.facts.Canonical || wantsEnter.MatchString(r.Prompt) && !strings.Contains(strings.ToLower(r.Prompt), "space") {
		key.bytes = c.s.enter
	}
	if strings.Contains(r.Prompt, "(END)") { // it has shown everything, and stays until it is told to quit
		key.bytes = "q"
	}
	return c.press(key, r)
}

// awaitEcho paces lines for a far program that gives no sign of being ready.
func (c *call) awaitEcho() (reading, error) {
	gap, roundTrip := c.s.pace()
	if err := c.s.sleep(c.typing, 2*gap+roundTrip); err != nil {
		return reading{}, c.writeError(context.Cause(c.typing))
	}
	return c.s.standing(), nil
}

// checkLineLengths refuses a line that the terminal's line mode would silently cut.
func (s *Session) checkLineLengths(text string, r reading) error {
	limit := local.MaxLine
	if r.facts.Local {
		// A program that relays to another terminal, as ssh does, hides that one's mode.
		if !r.facts.Canonical && (r.State != InputPrompt && r.State != PasswordPrompt && r.State != Running || !s.relayed(r)) {
			return nil
		}
	} else if limit = remoteMaxLine; s.term.Modes().BracketedPaste || r.Painted {
		return nil
	}
	carried := s.lineTyped
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if carried+len(line) > limit {
			return fault.New(fault.InputTooLarge,
				"a line of %d bytes would be cut, because the terminal's line mode takes %d; send shorter lines, or go through a file",
				carried+len(line), limit)
		}
		carried = 0
	}
	return nil
}

// relays are programs that pass the keyboard on to a terminal of their own.
var relays = map[string]bool{
	"ssh": true, "sudo": true, "su": true, "docker": true, "podman": true, "kubectl": true, "tmux: client": true, "screen": true, "script": true, "telnet": true,
}

func (s *Session) relayed(r reading) bool {
	return relays[r.facts.Foreground] && !s.term.Modes().BracketedPaste && !r.Painted
}

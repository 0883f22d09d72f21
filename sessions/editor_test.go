package sessions

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

// editor is a model of a line editor at the far end of a slow link. As a shell it takes pastes, and as a device it answers
// ? by itself. Either way Esc eats the next key, "page" opens a pager that eats one too, and "query" asks the terminal
// something and doesn't read the answer.
type editor struct {
	wire    *linktest.Wire
	isShell bool

	line, sequence  string
	pasting, paging bool
	entered         []string
}

const timePerKey = 5 * time.Millisecond

var editorSeeds = flag.Int("seeds", 100, "how many random stories the model editor is told")

func (e *editor) prompt() string {
	if e.isShell {
		return "\x1b[?2004hada@box:~$ "
	}
	return "r1(config)#"
}

func (e *editor) take(ctx context.Context, data []byte) (int, error) {
	for i, key := range data {
		select {
		case <-time.After(timePerKey):
		case <-ctx.Done():
			return i, context.Cause(ctx)
		}
		if shown := e.press(string(key)); shown != "" {
			e.wire.Say(shown)
		}
	}
	return len(data), nil
}

func (e *editor) press(key string) (shown string) {
	switch {
	case e.paging:
		e.paging = false
		return "\r          \r" + e.prompt()
	case key == "\x03" && !e.pasting:
		e.line, e.sequence = "", ""
		return "^C\r\n" + e.prompt()
	case e.sequence != "" || key == "\x1b":
		return e.continueSequence(key)
	case e.pasting:
		e.line += key
		return strings.ReplaceAll(key, "\r", "\r\n")
	case key == "\r":
		return e.enter()
	case key == "\x15":
		erased := strings.Repeat("\b \b", len(e.line))
		e.line = ""
		return erased
	case key == "?" && !e.isShell:
		return "?\r\n  <cr>\r\n" + e.prompt() + e.line
	case key < " ":
		return ""
	}
	e.line += key
	return key
}

func (e *editor) continueSequence(key string) string {
	pasteStart, pasteEnd := "\x1b[200~", "\x1b[201~"
	e.sequence += key
	switch {
	case e.sequence == pasteStart, e.sequence == pasteEnd:
		e.pasting = e.sequence == pasteStart
	case strings.HasPrefix(pasteStart, e.sequence), strings.HasPrefix(pasteEnd, e.sequence):
		return ""
	}
	e.sequence = ""
	return ""
}

func (e *editor) enter() string {
	shown, lines := "\r\n\x1b[?2004l", strings.Split(e.line, "\r")
	e.line, e.entered = "", append(e.entered, lines...)
	switch last := lines[len(lines)-1]; {
	case strings.Contains(last, "page"):
		e.paging = true
		return shown + "text\r\n --More-- "
	case strings.Contains(last, "query"):
		shown += "\x1b[c"
	}
	return shown + e.prompt()
}

func TestEveryLineEnteredIsOneThatTheAgentSent(t *testing.T) {
	entered := 0
	for seed := range uint64(*editorSeeds) {
		synctest.Test(t, func(t *testing.T) {
			e := &editor{wire: linktest.New(), isShell: seed%2 == 0}
			e.wire.Traits, e.wire.Take = link.Traits{Console: !e.isShell, NoHooks: true}, e.take
			e.wire.Say(e.prompt())
			_, s := onWire(t, e.wire.Transport())
			_, _ = s.Read(t.Context(), Wait{})
			sent, story := actAtRandom(t, s, rand.New(rand.NewPCG(seed, 0)), e.isShell)
			for _, line := range e.entered {
				// The agent's own raw text is plus signs, to which the next input adds.
				if line = strings.TrimLeft(line, "+"); line == "" {
					continue
				}
				if !sent[line] {
					t.Fatalf("seed %d: %q was entered, but not sent, or entered twice, in %q\n%s", seed, line, e.wire.Typed(), story)
				}
				delete(sent, line)
				entered++
			}
		})
	}
	if entered < 10**editorSeeds {
		t.Errorf("only %d lines were entered, which proves little", entered)
	}
}

// actAtRandom returns the lines that may be entered, and what was done.
func actAtRandom(t *testing.T, s *Session, random *rand.Rand, isShell bool) (sent map[string]bool, story string) {
	sent = map[string]bool{}
	line := func(words ...string) string {
		text := fmt.Sprintf("%s %d %s.", words[random.IntN(len(words))], len(sent), strings.Repeat("x", random.IntN(70)))
		sent[text] = true
		return text
	}
	for range 40 {
		in := Input{Kind: Text}
		switch n := random.IntN(12); {
		case n < 4:
			in.Text = line("run", "run", "page", "query")
		case n < 7:
			in.Text, in.LineByLine = line("run")+"\n"+line("run", "page", "query")+"\n"+line("run"), random.IntN(3) == 0
		case n < 8 && !isShell:
			in.Text = "no router bgp ?"
		case n < 9:
			in.Text, in.Raw = "++", true
		default:
			in.Kind, in.Text = Key, []string{"escape", "enter", "ctrl+c", "ctrl+u"}[random.IntN(4)]
		}
		in.Timeout = []time.Duration{time.Millisecond, 400 * time.Millisecond, time.Minute}[random.IntN(3)]
		patience := time.Hour
		if random.IntN(4) == 0 {
			patience = time.Duration(random.IntN(600)) * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		o, err := s.Send(ctx, in)
		cancel()
		story += fmt.Sprintf("%s %q within %v and %v: %s %v\n", in.Kind, in.Text, in.Timeout, patience, o.State, err)
	}
	return sent, story
}

package stream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
	"pty-mcp/sessions/internal/screen/classify"
)

var someTime = time.Unix(1e9, 0)

func newStream(output string) *Stream {
	s := New(Config{Rows: 10, Cols: 40, RingSize: MinRing, Traits: link.Traits{MarkKey: "k"}, Now: someTime})
	s.say(output)
	return s
}

func (s *Stream) say(output string) (prompted bool) {
	return s.Write([]byte(output), len(output), someTime, [2]int64{})
}

func (s *Stream) look() Situation { return s.Look(link.Facts{}, true) }

func (s *Stream) enter(line string, wentIn bool) *Input {
	in := s.BeginInput(Keys{Bytes: line + "\r", Text: line, Submits: true}, s.look(), false, someTime)
	s.EndWrite(in, wentIn, someTime)
	return in
}

func (s *Stream) outputSince(offset int64) string {
	text, _ := s.Output(offset, s.End(), 1000, s.look().ClosingPrompt())
	return text
}

func TestMarksBoundACommand(t *testing.T) {
	s := newStream(linktest.CommandEnds(0, 1) + linktest.Prompt)
	in := s.enter("make", true)
	if s.say("make\r\n"+linktest.OutputStart+"$ not a prompt\r\n"+linktest.CommandEnds(0, 1)) || s.FreshPrompt() {
		t.Fatal("a mark that was seen before ended the command")
	}
	if !s.say(linktest.CommandEnds(2, 2)+linktest.Prompt) || !s.FreshPrompt() {
		t.Fatal("the prompt was missed")
	}
	if code := s.ExitCodeSince(in.Offset, s.look()); code == nil || *code != 2 || s.outputSince(in.Offset) != "$ not a prompt" {
		t.Errorf("got %q and %v", s.outputSince(in.Offset), code)
	}
}

func TestEchoAndPromptOfADeviceAreLeftOut(t *testing.T) {
	s := newStream("sw1#")
	in := s.enter("show clock", true)
	s.say("show clock\r\n12:00\r\nsw1#")
	if page, _ := s.Page(0, 100); s.outputSince(in.Offset) != "12:00" || page != "sw1#show clock\n12:00\nsw1#" {
		t.Errorf("the output is %q, and the transcript %q", s.outputSince(in.Offset), page)
	}
}

func TestInputOfWhichNothingWentInLeavesNoTrace(t *testing.T) {
	s := newStream(linktest.CommandEnds(0, 1) + linktest.Prompt)
	in := s.enter("make", false)
	if !s.FreshPrompt() {
		t.Error("the shell seems to be running it")
	}
	if s.say("a job's line\r\n"); s.outputSince(in.Offset) != "a job's line" {
		t.Errorf("later output was taken for its echo: %q", s.outputSince(in.Offset))
	}
}

func TestShownPromptsAreKeptOnceEachAndBounded(t *testing.T) {
	s := newStream("")
	at := func(state classify.State, prompt string) Situation {
		return Situation{Verdict: classify.Verdict{State: state, Prompt: prompt}}
	}
	for _, situation := range []Situation{at(classify.AtPrompt, "sw1>"), at(classify.PasswordPrompt, "Password:"), at(classify.Unknown, "text")} {
		s.Settled(situation)
	}
	if got := s.ShownPrompts(at(classify.AtPrompt, "sw1>")); !slices.Equal(got, []string{"Password:", "sw1>"}) {
		t.Errorf("got %q", got)
	}
	for i := range 2 * maxShown {
		s.Settled(at(classify.AtPrompt, fmt.Sprintf("In [%d]:", i)))
	}
	if len(s.shown) != maxShown {
		t.Errorf("%d are kept", len(s.shown))
	}
}

func search(s *Stream, pattern string, from int64) (*Feed, func() *Found) {
	compiled, _ := Compile("", pattern)
	feed, lines := s.Search(compiled, from, 0)
	return feed, func() *Found {
		for feed.Pending() {
			lines.Play(context.Background(), feed.Next())
		}
		lines.TryUnfinished(context.Background(), s.Drawing(), nil)
		return lines.Found()
	}
}

func TestSearchSkipsTheEcho(t *testing.T) {
	s := newStream("sw1#")
	_, find := search(s, "FIN", s.End())
	s.enter("echo FIN", true)
	if s.say("echo FI"); find() != nil {
		t.Fatal("half the echo matched")
	}
	if s.say("N\r\n"); find() != nil {
		t.Fatal("the echo matched")
	}
	s.say("FIN\r\nsw1#")
	if found := find(); found == nil || found.Line != "FIN" || found.End != s.End()-4 {
		t.Errorf("found %+v", found)
	}
}

func TestSlowSearchMissesNothingUntilItIsLeftBehind(t *testing.T) {
	chunk := strings.Repeat("0123456789abcd\r\n", 512)
	s := newStream("needle\r\n")
	feed, find := search(s, "needle", 0)
	late, findLate := search(s, "haystack", 0)
	for s.MakeRoom(len(chunk)) {
		s.say(chunk)
	}
	if s.End() < maxSetAside || s.End() > maxSetAside+3*MinRing {
		t.Fatalf("the program was held back after %d bytes", s.End())
	}
	if found := find(); found == nil || feed.Missed() {
		t.Fatal("a line that the ring had overwritten was missed")
	}
	feed.Close()
	for s.LeaveBehind(len(chunk)); s.End() < 2*maxSetAside; s.say(chunk) {
		if !s.MakeRoom(len(chunk)) {
			t.Fatal("a search that was left behind holds the program back")
		}
	}
	if s.say("haystack\r\n"); findLate() == nil || !late.Missed() {
		t.Error("it must go on after the gap, and own up to it")
	}
}

// endsAfter is a context that ends when it has been asked often enough, so that no clock is needed.
type endsAfter struct {
	context.Context
	left *int
}

func (c endsAfter) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCostlyMatchStopsInMidLine(t *testing.T) {
	pattern, _ := Compile("", strings.Repeat("(.?){1000}", 20)+"$")
	left := 10
	if pattern.Match(endsAfter{t.Context(), &left}, make([]byte, 1000)) || left > -1 || left < -10 {
		t.Errorf("it matched, or had %d looks left", left)
	}
	if plain, valid := Compile("(?m)", "a(b"); valid || !plain.Match(t.Context(), []byte("xa(b")) {
		t.Error("an invalid expression must match as plain text")
	}
}

func TestAnsweredPromptStaysAnsweredAfterAResize(t *testing.T) {
	const long = "a line of output that takes two rows of forty columns, and three of thirty\r\n"
	const entry = "[   12.345678] usb 1-1: a new device that has a rather long name\r\n"
	for _, cols := range []int{30, 100} {
		s := New(Config{Rows: 20, Cols: 40, RingSize: MinRing, Traits: link.Traits{Console: true}, Now: someTime})
		s.say(strings.Repeat(long, 4) + entry + "Reload? [confirm]")
		s.enter("", true)
		s.say("\r\n" + entry)
		if s.Resize(20, cols); s.look().State != classify.Running {
			t.Errorf("at %d columns the old question gives %q", cols, s.look().State)
		}
		if s.say("Go on? [y/N] \r\n" + entry); !s.look().Buried {
			t.Errorf("at %d columns a new question gives %q", cols, s.look().State)
		}
	}
}

func TestEchoAfterARedrawnPromptIsLeftOutWhileAJobRuns(t *testing.T) {
	s := newStream(strings.Replace(linktest.CommandEnds(0, 1), "n=1", "n=1;jobs", 1) + linktest.Prompt)
	in := s.enter("make", true)
	s.say("\r\x1b[K" + linktest.Prompt + "make\r\nthe job's line\r\n" + linktest.OutputStart + "built\r\n" + linktest.CommandEnds(0, 2) + linktest.Prompt)
	if got := s.outputSince(in.Offset); got != "the job's line\nbuilt" {
		t.Errorf("got %q", got)
	}
}

func TestTextAfterVeryManyBlankLinesIsNotLost(t *testing.T) {
	s := New(Config{Rows: 10, Cols: 40, RingSize: 1 << 20, Now: someTime})
	s.say("start" + strings.Repeat("\r\n", 2*trimmedRoom) + "lost?" + strings.Repeat("\r\n", 20))
	if text := s.outputSince(0); !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "lost?") {
		t.Errorf("got %.100q", strings.Join(strings.Fields(text), " "))
	}
}

func TestEndOfAFloodOfRedrawsKeepsTheLinesAmongThem(t *testing.T) {
	for _, line := range []string{"", "a warning\r\n"} {
		s := New(Config{Rows: 10, Cols: 40, RingSize: 1 << 20, Now: someTime})
		for i := range 200 {
			if i == 150 {
				s.say(line)
			}
			s.say(strings.Repeat(fmt.Sprintf("\rstep %4d", i), 1000))
		}
		text, omitted := s.Output(0, s.End(), 1000, ClosingPrompt{})
		if omitted == nil || !strings.HasSuffix(text, "step  199") || !strings.Contains(text, strings.TrimSpace(line)) {
			t.Fatalf("got %q", text)
		}
		if replayed := s.End() - omitted.To; line == "" && replayed > recentRedraws {
			t.Errorf("%d bytes were replayed for one row", replayed)
		}
	}
}

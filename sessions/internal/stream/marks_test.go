package stream

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pty-mcp/sessions/internal/link/linktest"
)

// FuzzMarks has a command print anything, in reads of any size. Without the key that can't end the command,
// and it can't keep the shell's own marks from ending it.
func FuzzMarks(f *testing.F) {
	f.Add("\x1b]133;D;0\a\x1b]133;A\a$ \x1b]133;B\a\x1b]7;file://h/a%20b\x1b\\", uint8(0))
	f.Add("\x1b[?1049h\x1b]633;D;1;key=x;n=9\a\x1bP\x1b]0;title", uint8(4))
	f.Add("a\r\n"+linktest.CommandEnds(1, 5)+linktest.Prompt+"\x1b]133;A;key=k.1;n=7;status=2;cwd=/\a"+linktest.OutputStart, uint8(200))
	f.Fuzz(func(t *testing.T, output string, step uint8) {
		s := newStream(linktest.CommandEnds(0, 1) + linktest.Prompt)
		in := s.enter("make", true)
		s.say("make\r\n" + linktest.OutputStart)
		// Controls inside a sequence are skipped, so the key may be spelled with them.
		hasKey := strings.Count(output, "k") > strings.Count(output, "key=x")
		for piece := range slices.Chunk([]byte(output), min(int(step)+1, MinRing/2)) {
			if (s.say(string(piece)) || s.FreshPrompt()) && !hasKey {
				t.Fatal("the output ended the command")
			}
		}
		s.say(linktest.CommandEnds(3, 2) + linktest.Prompt)
		if code := s.ExitCodeSince(in.Offset, s.look()); !hasKey && (!s.FreshPrompt() || code == nil || *code != 3) {
			t.Fatalf("the command's end was missed: %+v", s.look())
		}
		if text := s.outputSince(in.Offset); !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\a") || len(text) > 2000 {
			t.Fatalf("the output is %q", text)
		}
		for from := s.Start(); from < s.End(); {
			_, next := s.Page(from, 100)
			if next <= from || next > s.End() {
				t.Fatalf("the page at %d ends at %d, of %d", from, next, s.End())
			}
			from = next
		}
	})
}

package vt

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// picture shows the history, a bar, the screen and the cursor. A row that wraps ends in a backslash.
func picture(term *Terminal) string {
	show := func(l Line) string {
		if l.Wrapped {
			return l.Text + `\`
		}
		return l.Text
	}
	s := term.Screen()
	return fmt.Sprintf("%s|%s@%d,%d", Join(term.History(99), show), strings.TrimRight(Join(s.Lines, show), "\n"), s.CursorRow, s.CursorCol)
}

func TestResize(t *testing.T) {
	for _, c := range []struct {
		name, before string // on 3 rows of 6 columns
		rows, cols   int
		after, want  string
	}{
		{"narrower uses blank rows first", "abcde", 3, 3, "", "|abc\\\nde@1,2"},
		{"narrower pushes into history", "abcde\r\nf\r\ng", 3, 3, "", "abc\\|de\nf\ng@2,1"},
		{"wider brings history back", "0\r\n1\r\nabcdefgh\r\n", 3, 9, "", "0|1\nabcdefgh@2,0"},
		{"a line that starts in history", "abcdefgh\r\n1\r\n2", 3, 9, "", "|abcdefgh\n1\n2@2,1"},
		{"taller brings history back", "0\r\n1\r\n2\r\n3\r\n4", 4, 6, "", "0|1\n2\n3\n4@3,1"},
		{"not from before a clearing", "0\r\n1\r\n2\r\n3\x1b[H\x1b[2Jx", 5, 6, "", "0|x@0,1"},
		{"shorter keeps rows below the cursor", "0\r\n1\r\n2\x1b[2H", 2, 6, "", "0|1\n2@0,0"},
		{"shorter keeps the cursor's row", "0\r\n1\r\n2\x1b[H", 2, 6, "", "|0\n1@0,0"},
		{"a wide character at the new edge", "ab中文", 3, 3, "", "|ab\\\n中\\\n文@2,2"},
		{"a wide character at the old edge", "abcde中", 3, 9, "", "|abcde中@0,7"},
		{"a space at the old edge", "abcde 中", 3, 9, "", "|abcde 中@0,8"},
		{"no wide character fits one column", "a中b", 3, 1, "", "|a\\\nb@1,0"},
		{"clusters", "abe\u0301e\u0301", 3, 3, "", "|abe\u0301\\\ne\u0301@1,1"},
		{"the cursor stays on its character", "abcdefgh\x1b[1;5H", 3, 3, "X", "|abc\\\ndXf\\\ngh@1,2"},
		{"a prompt keeps its space", "ab$ ", 3, 3, "x", "|ab$\\\n x@1,2"},
		{"a wrap is no longer pending", "abcdef", 3, 9, "g", "|abcdefg@0,7"},
		{"a wrap becomes pending", "abc", 3, 3, "d", "|abc\\\nd@1,1"},
		{"a forced wrap stays", "abcdef \r", 4, 6, "\rg", "|abcdef\\\ng@1,1"},
		{"the saved cursor", "abcd\x1b7e\r\n", 3, 3, "\x1b8X", "|abc\\\ndX@1,2"},
		{"the alternate screen is cut", "\x1b[?1049habcde", 3, 3, "", "|abc@0,2"},
		{"the main one behind it is not", "abcde\x1b[?1049h", 3, 3, "\x1b[?1049lf", "|abc\\\ndef@1,2"},
		{"a background doesn't wrap", "a\x1b[44m\x1b[K\x1b[m\r\nb", 3, 3, "", "|a  \nb@1,1"},
	} {
		term := fed(3, 6, c.before)
		term.Resize(c.rows, c.cols)
		if term.Write([]byte(c.after)); picture(term) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, picture(term), c.want)
		}
	}
}

func mixedLines(r *rand.Rand, n int) string {
	pieces := []string{"a", "word ", "中", "文字", "e\u0301", "😀", "\tx", "\U00100001", "\x1b[31mred\x1b[m", "\x1b[7m b \x1b[m."}
	var out strings.Builder
	for range n {
		for range r.IntN(9) {
			out.WriteString(pieces[r.IntN(len(pieces))])
		}
		out.WriteString(".\r\n")
	}
	return out.String()
}

func TestResizingAndBackLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, lines := range []int{0, 1, 2, 3, 5, 8, 30, 2 * historyRows} {
		term := fed(6, 20, mixedLines(r, lines)+"$ ")
		screen, history := term.Screen(), term.History(maxHistoryRows)
		for range 5 {
			term.Resize(1+r.IntN(12), 4+r.IntN(400))
		}
		term.Resize(6, 20)
		if got := term.History(maxHistoryRows); !reflect.DeepEqual(got, history) {
			t.Errorf("%d lines: the history has changed, from %d rows to %d", lines, len(history), len(got))
		}
		if !reflect.DeepEqual(term.Screen(), screen) {
			t.Errorf("%d lines: the screen is\n%s\nand was\n%s", lines, term.Screen().ANSI(), screen.ANSI())
		}
	}
}

func TestRewrappedHistoryIsBounded(t *testing.T) {
	term := fed(2, 100, strings.Repeat("x", 100*historyRows))
	if term.Resize(2, 2); len(term.History(1<<30)) != maxHistoryRows {
		t.Errorf("%d narrow rows are kept", len(term.History(1<<30)))
	}
	term.Write([]byte(strings.Repeat("\r\n", maxHistoryRows)))
	term.Resize(2, MaxCols)
	if term.Write([]byte("\r\n")); len(term.History(1<<30)) != historyCells/MaxCols {
		t.Errorf("%d wide rows are kept", len(term.History(1<<30)))
	}
}

func TestResizingChangesNoOutput(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		term := fed(1+r.IntN(8), 2+r.IntN(30), mixedLines(r, r.IntN(9))+"$ ")
		tr := NewTranscript(new(term.Checkpoint()), 1<<20)
		text := []rune(strings.NewReplacer("\x1b[31m", "", "\x1b[7m", "", "\x1b[m", "").Replace(mixedLines(r, 9)))
		for rest := text; len(rest) > 0; {
			n := min(len(rest), 1+r.IntN(40))
			term.Write([]byte(string(rest[:n])))
			tr.Write([]byte(string(rest[:n])))
			if rest = rest[n:]; !strings.ContainsAny(string(text[len(text)-len(rest)-1]), "\t\r") {
				term.Resize(1+r.IntN(8), 2+r.IntN(30))
				tr.Follow(new(term.Checkpoint()))
			}
		}
		want := strings.ReplaceAll(string(text), "\r", "")
		if got := tr.Cut(); got != want {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	}
}

func TestReplayAddressesTheSameRowsAfterAResize(t *testing.T) {
	term := fed(5, 6, "abcdefgh\r\n")
	tr := NewTranscript(new(term.Checkpoint()), 100)
	term.Write([]byte("one\r\n1%"))
	tr.Write([]byte("one\r\n1%"))
	term.Resize(5, 9)
	tr.Follow(new(term.Checkpoint()))
	tr.Write([]byte("\x1b[3H99%"))
	if got := tr.Cut(); got != "one\n99%" {
		t.Errorf("got %q", got)
	}
}

func TestHistoryKeepsDoubleByteWidths(t *testing.T) {
	term := New(Config{Rows: 1, Cols: 6, DoubleByte: true})
	term.Write([]byte("●\x1b[2b\r\n"))
	if term.Resize(1, 4); picture(term) != "●●\\\n●|@0,0" {
		t.Errorf("got %q", picture(term))
	}
}

func TestHistoryKeepsTheWidthsItWasPrintedIn(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after bool
		text, want    string
	}{
		{"double bytes turned on", false, true, "éééabc.", "éééabc."},
		{"double bytes turned off", true, false, "éééabc.", "éééabc."},
		{"the line-drawing set stays narrow", true, true, "\x1b(0qq\x1b(B●12.", "──●12."},
	} {
		term := New(Config{Rows: 3, Cols: 6, DoubleByte: c.before})
		term.Write([]byte(c.text))
		term.SetDoubleByte(c.after)
		term.Write([]byte("\r\n\n\n\n"))
		if term.Resize(9, 20); term.Screen().Text() != c.want {
			t.Errorf("%s: got %q, want %q", c.name, term.Screen().Text(), c.want)
		}
	}
}

func BenchmarkResize(b *testing.B) {
	term := fed(40, 120, strings.Repeat(strings.Repeat("compile ", 12)+"\r\n", historyRows))
	for b.Loop() {
		term.Resize(40, 80)
		term.Resize(40, 120)
	}
}

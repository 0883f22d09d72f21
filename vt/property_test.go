package vt

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

// randomStream mixes text with every kind of operation, in range and out of it.
func randomStream(r *rand.Rand, tokens int) []byte {
	pieces := []string{
		"word ", "a longer run of plain text", "中文", "日本語の出力と한국어", "e\u0301", "\u0301", "😀", "\U00100001", "\xff", "\xe4\xb8", " ",
		"\r\n", "\r\n", "\r\n", "\n", "\r", "\t", "\b", "\x1bM", "\x1b7", "\x1b8", "\x1b(0", "\x1b(B", "\x1b[m", "\x1b[44m",
		"\x1b[1;7m", "\x1b[4h", "\x1b[4l", "\x1b[?7l", "\x1b[?7h", "\x1b[?6h", "\x1b[?6l", "\x1b[?1049h", "\x1b[?1049l",
		"\x1b[?1049l", "\x1b[r", "\x1b]2;title\a", "\x1b[6n", "\x1b[2 @", "\x1b['}",
		"\x04", "\x1bP", "\x1b]2;", "\x1b]52;", "\x1b\\", "\x1b", "\x1b)0\x0e", "\x1b[2;3H", "\x1b[;1H", "\x1b[1;120H", "\x1b[38;5;99m", "\x1b[38;5;256m",
		"\x1b#8", "\x1b[0m", "\x1b[32m", "\x1b[38m", "\x1b[1m", "\x1b[22m", "\x1b[39m", "\x1b[103m", "é", "\u0085", "\xed\xa0\x80", "\xe0\x80\x80", "\x1b[3g", "\x1b[?3h", "\x1b[1\"q", "\x1b[\"q", "\x1b[?J", "\x1b[?1K", "\x1b[K",
	}
	var out []byte
	for range tokens {
		if r.IntN(4) > 0 {
			out = append(out, pieces[r.IntN(len(pieces))]...)
			continue
		}
		const finals = "@ABCDGHHJKKLMPSTXZbdmr"
		out = fmt.Appendf(out, "\x1b[%d", r.IntN(1+r.IntN(14)))
		if r.IntN(3) == 0 {
			out = fmt.Appendf(out, ";%d", r.IntN(30))
		}
		out = append(out, finals[r.IntN(len(finals))])
	}
	return out
}

type outcome struct {
	Screen     *Screen
	History    []Line
	Replies    string
	Transcript string
}

// run feeds data in pieces, with a resize half way. Looking after each piece defeats the fast path,
// because every change then goes through vt10x.
func run(rows, cols int, data []byte, size func() int, look bool) outcome {
	var o outcome
	term := New(Config{Rows: rows, Cols: cols, Noisy: len(data)%2 == 1, Reply: func(b []byte) { o.Replies += string(b) }})
	start := term.Checkpoint()
	tr := NewTranscript(&start, 1<<20)
	watched := NewTranscript(&start, 0)
	watched.Watch(func([]byte, bool) {})
	for half, rest := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
		if half == 1 {
			term.Resize(cols%7+1, rows+3)
			tr.Follow(new(term.Checkpoint()))
			watched.Resize(cols%7+1, rows+3)
		}
		for len(rest) > 0 {
			n := min(size(), len(rest))
			term.Write(rest[:n])
			tr.Write(rest[:n])
			watched.Write(rest[:n])
			if rest = rest[n:]; look {
				term.Screen()
			}
		}
	}
	watched.Unfinished()
	o.Screen, o.History, o.Transcript = term.Screen(), term.History(historyRows), tr.Cut()
	return o
}

func checkShortcutsChangeNothing(t *testing.T, rows, cols int, data []byte, r *rand.Rand) {
	t.Helper()
	want := run(rows, cols, data, func() int { return 1 }, true)
	for name, got := range map[string]outcome{
		"whole": run(rows, cols, data, func() int { return len(data) }, false),
		"split": run(rows, cols, data, func() int { return 1 + r.IntN(60) }, true),
	} {
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s, %dx%d, %q:\n%+v\n%+v\nbyte by byte:\n%+v\n%+v", name, rows, cols, data, got, got.Screen, want, want.Screen)
		}
	}
	for _, line := range want.Screen.Lines {
		if len(line.Cells()) > want.Screen.Cols {
			t.Fatalf("%q is wider than %d columns", line.Text, want.Screen.Cols)
		}
	}
}

func TestFastPathAndSplittingChangeNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		checkShortcutsChangeNothing(t, 1+r.IntN(8), 1+r.IntN(24), randomStream(r, r.IntN(300)), r)
	}
}

func FuzzTerminal(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	f.Add([]byte("\x1b[-5@\x1b[9223372036854775807@\x1b[2000000000I\x1b[2000000000b"), uint8(4), uint8(9))
	for range 8 {
		f.Add(randomStream(r, 40), uint8(r.IntN(9)), uint8(r.IntN(20)))
	}
	f.Fuzz(func(t *testing.T, data []byte, rows, cols uint8) {
		checkShortcutsChangeNothing(t, 1+int(rows%10), 1+int(cols%30), data, rand.New(rand.NewPCG(5, 6)))
		if got := fed(3, 9, string(data)+"\x18\x1bcback").Screen().Text(); got != "back" {
			t.Fatalf("after a reset the screen is %q", got)
		}
	})
}

func TestCommonWideCharactersAreWideInUnicode(t *testing.T) {
	for r := range rune(0x10000) {
		if isCommonWide(r) && unicodeWidths.RuneWidth(r) != 2 {
			t.Errorf("%U is not wide", r)
		}
	}
}

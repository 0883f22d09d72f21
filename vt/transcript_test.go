package vt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// randomLines is mostly runs of simple lines, with lines that nearly are, and anything at all in between.
func randomLines(r *rand.Rand) []byte {
	simple := []string{
		"word", " ", "a longer run of plain text", "中文", "é", "e\u0301", "😀", "\t", "%", "\x1b[m", "\x1b[0m", "\x1b[31m", "\x1b[44m", "\x1b[1;7m", "x\x1b[K",
	}
	nearly := []string{
		"\u0301", "\t\u0301", "\t\t\t\t\x1b[K", "e" + strings.Repeat("\u0301", 20), "\x1b[2m⏎", "\u0085", "\uffff", "\ufffd", "\xff", "\U00100001", "\x7f", "\r", "\n",
		"\x1b[" + strings.Repeat(";", 40) + "1m", "\x1b[4:3m", "\x1b[1K", "\x1b[2K", "\x1b[A", "\x1b[3A", strings.Repeat("\t", MaxCols+9),
	}
	var out []byte
	for range 1 + r.IntN(4) {
		out = append(out, randomStream(r, r.IntN(6))...)
		end, start := "\r\n", ""
		if r.IntN(3) == 0 { // frames
			end, start = "\r", []string{"", "\x1b[0K", "\x1b[2K"}[r.IntN(3)]
		}
		for range r.IntN(40) {
			out = append(out, start...)
			for range r.IntN(6) {
				from := simple
				if r.IntN(40) == 0 {
					from = nearly
				}
				out = append(out, from[r.IntN(len(from))]...)
			}
			out = append(out, end...)
		}
	}
	return append(out, randomStream(r, r.IntN(6))...)
}

// asCells takes away the shortcut of packed rows, if it comes after each byte.
func asCells(tr *Transcript) {
	for y := range tr.term.rows {
		tr.term.load(tr.term.grid, y)
	}
}

// replayed returns all that a watcher is offered, and then the text. The window is resized after 400 bytes.
func replayed(rows, cols int, data []byte, size int, afterWrite func(*Transcript)) (seen []string, end state) {
	from := New(Config{Rows: rows, Cols: cols, Noisy: len(data)%4 == 0}).Checkpoint()
	tr, watched := NewTranscript(&from, 1<<30), NewTranscript(&from, 0)
	watched.Watch(func(line []byte, finished bool) {
		if finished || len(line) > 0 {
			seen = append(seen, fmt.Sprintf("%q %v at %d", line, finished, watched.Offset()))
		}
	})
	for _, tr := range []*Transcript{tr, watched} {
		for i, half := range [][]byte{data[:min(len(data), 400)], data[min(len(data), 400):]} {
			if i > 0 && len(half)%3 == 1 {
				tr.Resize(cols%5+1, rows+7)
			}
			for part := range slices.Chunk(half, size) {
				tr.Write(part)
				afterWrite(tr)
			}
		}
	}
	watched.Unfinished()
	return append(seen, tr.Cut()), tr.term.state
}

// The plain way is byte by byte and in cells, so that nothing is skimmed, packed or stowed.
func checkReplayShortcutsChangeNothing(t *testing.T, rows, cols int, data []byte) {
	t.Helper()
	// A row that scrolls away as text wraps is offered at the offset of the latest control, or of the write.
	withoutOffset := func(a, b string) bool {
		a, _, _ = strings.Cut(a, " false at ")
		b, _, _ = strings.Cut(b, " false at ")
		return a == b
	}
	want, wantState := replayed(rows, cols, data, 1, asCells)
	for size, afterWrite := range map[int]func(*Transcript){1 << 20: asCells, 200: func(*Transcript) {}, 19: (*Transcript).stowAll} {
		if got, state := replayed(rows, cols, data, size, afterWrite); !slices.EqualFunc(got, want, withoutOffset) || state != wantState {
			for len(got) > 1 && len(want) > 1 && withoutOffset(got[0], want[0]) {
				got, want = got[1:], want[1:]
			}
			t.Fatalf("%dx%d in pieces of %d: got %q, want %q, from %q\n%+v\n%+v", rows, cols, size, got[0], want[0], data, state, wantState)
		}
	}
}

func TestReplayShortcutsChangeNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 400 {
		checkReplayShortcutsChangeNothing(t, 1+r.IntN(6), 1+r.IntN(1+r.IntN(120)), randomLines(r))
	}
}

func FuzzTranscript(f *testing.F) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 8 {
		f.Add(randomLines(r), uint8(r.IntN(5)), uint8(r.IntN(20)))
	}
	f.Fuzz(func(t *testing.T, data []byte, rows, cols uint8) {
		checkReplayShortcutsChangeNothing(t, 1+int(rows%5), 1+int(cols%100), data)
	})
}

func TestSimpleLinesAreNotDrawn(t *testing.T) {
	from := fed(5, 20, "$ ").Checkpoint()
	tr := NewTranscript(&from, 1<<20)
	tr.Write(bytes.Repeat([]byte("\x1b[32mok\x1b[0m\t編譯\r\n"), 1000))
	if drawn := tr.term.feeds; drawn > 20 || tr.Cut() != strings.Repeat("ok\t編譯\n", 1000) {
		t.Errorf("%d lines were drawn, or the text is wrong", drawn)
	}
}

func TestFramesAreOfferedWithoutBeingDrawn(t *testing.T) {
	from := fed(5, 20, "").Checkpoint()
	tr := NewTranscript(&from, 0)
	offered, drawn := 0, 0
	tr.Watch(func(line []byte, _ bool) {
		if offered++; tr.isShowing(line) {
			drawn++
		}
	})
	for i := range 2 {
		var data []byte
		for n := range 500 {
			data = fmt.Appendf(data, "\r█ %4d", 500*i+n)
		}
		tr.Write(data)
	}
	if offered != 999 || drawn > 100 {
		t.Errorf("%d frames were offered, and %d drawn", offered, drawn)
	}
}

func (tr *Transcript) isShowing(line []byte) bool {
	row, _ := tr.appendRow(nil, tr.term.main.lines[tr.term.y])
	return bytes.Equal(row, line)
}

func TestManyReplaysOfALargeWindowAreSmall(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var data []byte
	for y := range MaxRows {
		data = fmt.Appendf(data, "\x1b[%dH%s\x1b[3%dm%d%s", y+1, strings.Repeat("\t", y%2), y%8, y, strings.Repeat("編", 490))
	}
	for _, start := range []string{"", "\x1b[?1049h"} {
		from, before := fed(MaxRows, MaxCols, start).Checkpoint(), heap()
		replays := make([]*Transcript, 8)
		for i := range replays {
			replays[i] = NewTranscript(&from, 0)
			replays[i].Watch(func([]byte, bool) {})
			replays[i].SaveMemory(true)
			replays[i].Write(data)
			replays[i].Unfinished()
		}
		if each := (heap() - before) / int64(len(replays)); each > 600<<10 {
			t.Errorf("after %q each replay holds %d bytes", start, each)
		}
		runtime.KeepAlive(replays)
	}
}

func TestSavingMemoryChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	from := fed(40, MaxCols, "").Checkpoint()
	for range 20 {
		plain, saving := NewTranscript(&from, 1<<30), NewTranscript(&from, 1<<30)
		saving.SaveMemory(true)
		for range 5 {
			data := append([]byte(strings.Repeat("\x1b[990Gx\r\n", 30)), randomLines(r)...)
			plain.Write(data)
			saving.Write(data)
		}
		if got, want := saving.Cut(), plain.Cut(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestStowedRowKeepsItsClustersThroughASweep(t *testing.T) {
	const line = "a\u0301b\u0301c\u0301\t"
	tr := NewTranscript(new(fed(3, 20, "").Checkpoint()), 100)
	tr.Write([]byte(line + "\r\n"))
	tr.stowAll()
	tr.term.clusters.credit = 1
	if got := tr.Cut(); got != line+"\n" {
		t.Errorf("got %+q", got)
	}
}

func TestSkimmingStopsAtTheLimitAsDrawingDoes(t *testing.T) {
	from, data := fed(3, 20, "").Checkpoint(), bytes.Repeat([]byte("line\r\n"), 50)
	for limit := range 30 {
		drawn, skimmed := NewTranscript(&from, limit), NewTranscript(&from, limit)
		drawn.term.Write(data)
		skimmed.Write(data)
		if got, want := skimmed.Cut(), drawn.Cut(); got != want {
			t.Errorf("limit %d: got %q, want %q", limit, got, want)
		}
	}
}

func TestEndlessLineAmongSimpleOnesIsOfferedInPieces(t *testing.T) {
	short := strings.Repeat("line\r\n", 20)
	checkReplayShortcutsChangeNothing(t, 3, 80, []byte(strings.Repeat(short, 5)+strings.Repeat("x", watchPiece+500)+"\r\n"+short))
}

func TestReleasedTranscriptLeavesNoTrace(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	from := fed(4, 12, "$ ").Checkpoint()
	for range 100 {
		used := NewTranscript(&from, 50)
		used.Flatten(true)
		used.Write(randomLines(r))
		used.Release()
		tr := NewTranscript(&from, 1000)
		if tr.Write([]byte("a\r\n\x1b[?1049hb\x1b[?1049l\x1b[2B")); tr.Cut() != "a\n" {
			t.Fatal("the text has something of an earlier transcript")
		}
	}
}

func TestLineIsOfferedBeforeItIsOverwrittenByTheNextWrite(t *testing.T) {
	if seen, _ := replayed(3, 20, []byte("ready\rbusy!"), len("ready\r"), asCells); seen[0] != `"ready" false at 6` {
		t.Errorf("got %q", seen)
	}
}

func TestClearingByNewlinesIsNotOutput(t *testing.T) {
	for _, rows := range []int{5, 24, 40, MaxRows} {
		lines := func(n int) string { return strings.Repeat("\r\n", n) }
		vite := lines(rows-2) + "\x1b[1;1H\x1b[0J"
		for _, c := range []struct{ name, before, input, want string }{
			{"on a blank screen", "", vite + "ready", "ready"},
			{"at the bottom", lines(rows), vite + "ready", "ready"},
			{"after text", "", "a\r\n\r\nb\r\n" + vite + "ready", "a\n\nb\nready"},
			{"after an unfinished line", "", "a" + vite + "ready", "a\nready"},
			{"the end of a prompt's line stays", "$ ", vite + "ready", "\nready"},
			{"again and again", "", vite + "a\r\n" + vite + vite + "b", "a\nb"},
			{"with more than a screenful", "", "a\r\n" + lines(3*rows) + "\x1b[2J\x1b[Hb", "a\nb"},
			{"with a reset", "", "a\r\n" + lines(rows) + "\x1bcb", "a\nb"},
			{"a blank line before a clear stays", "", "a\r\n\r\n\x1b[H\x1b[2Jb", "a\n\nb"},
			{"blank lines after it stay", "", vite + lines(2) + "b", "\n\nb"},
			{"blank lines before text stay", "", lines(rows) + "a\x1b[H\x1b[2Jb", strings.Repeat("\n", rows) + "a\nb"},
		} {
			from := fed(rows, 20, c.before).Checkpoint()
			tr := NewTranscript(&from, 1<<20)
			tr.Write([]byte(c.input))
			if got := tr.Cut(); got != c.want {
				t.Errorf("%d rows, %s: got %q, want %q", rows, c.name, got, c.want)
			}
		}
	}
}

func TestTextPastTheLimitStaysPastItAfterAClear(t *testing.T) {
	from := fed(5, 20, "").Checkpoint()
	tr := NewTranscript(&from, 10)
	tr.Write([]byte(strings.Repeat("\r\n", 20) + "left out\r\n\x1b[H\x1b[2J"))
	if got := tr.Cut(); len(got) <= 10 {
		t.Errorf("%q passes for all of it", got)
	}
}

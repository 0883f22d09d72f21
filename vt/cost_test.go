package vt

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var words = strings.Fields("compile link error src/main.go warning 0x1f3a request GET /api/v1/users 200 took 12ms")

// page draws 40 rows of ten words, as vim does for a page down.
func page(seed uint64, coloured bool) []byte {
	r, out := rand.New(rand.NewPCG(seed, 0)), []byte("\x1b[?25l\x1b[H\x1b[2J")
	for y := range 40 {
		out = fmt.Appendf(out, "\x1b[%d;1H", y+1)
		for i := range 10 {
			if coloured && i%2 == 0 {
				out = fmt.Appendf(out, "\x1b[3%dm%s\x1b[m ", r.IntN(7), words[r.IntN(len(words))])
			} else {
				out = append(out, words[r.IntN(len(words))]+" "...)
			}
		}
	}
	return append(out, "\x1b[H\x1b[?25h"...)
}

// alternate returns a function that writes one of two changes to a full screen, and looks at it.
func alternate(changes [2][]byte) func() {
	term, turn := fed(40, 120, string(page(0, true))), 0
	return func() {
		turn = 1 - turn
		term.Write(changes[turn])
		term.Screen()
	}
}

var smallChanges = map[string][2][]byte{
	"key":    {[]byte("\x1b[9;9Hx"), []byte("\x1b[9;9Hy")},
	"scroll": {[]byte("\x1b[40H\nx"), []byte("\x1b[H\x1bMy")},
	"same":   {page(0, true), page(0, true)},
}

func TestSnapshotCostsWhatChanged(t *testing.T) {
	for name, changes := range smallChanges {
		if n := testing.AllocsPerRun(10, alternate(changes)); n > 40 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkSnapshot(b *testing.B) {
	run := func(name string, changes [2][]byte) {
		b.Run(name, func(b *testing.B) {
			change := alternate(changes)
			for b.Loop() {
				change()
			}
		})
	}
	for name, changes := range smallChanges {
		run(name, changes)
	}
	run("page", [2][]byte{page(1, false), page(2, false)})
	run("coloured page", [2][]byte{page(1, true), page(2, true)})
}

// storms are short sequences that each do much, and what must come first for that.
var storms = map[string]struct{ first, each string }{
	"REP": {"", "x\x1b[65535b"}, "wide REP": {"", "中\x1b[65535b"}, "inserting REP": {"\x1b[4h", "x\x1b[65535b"},
	"DECALN": {"", "\x1b#8"}, "DECALN and SU": {"", "\x1b#8\x1b[999S"}, "DECCOLM": {"", "\x1b[?3h"}, "RIS": {"", "\x1bc"},
	"SU": {"\x1b[44m", "\x1b[999S"}, "SD": {"\x1b[44m", "\x1b[499T"}, "IL and DL": {"\x1b[44m", "\x1b[99L\x1b[99M"},
	"LF": {"\x1b[44m", "\n"}, "RI": {"\x1b[44m", "\x1bM"}, "ED": {"\x1b[44m", "\x1b[2J"}, "ED below": {"\x1b[44m\x1b[2H", "\x1b[J"},
	"ICH and DCH": {"\x1b#8", "\x1b[@\x1b[P"}, "ECH": {"\x1b[44m", "\x1b[998X"}, "far column": {"", "\x1b[999Gx\n"},
	"tabs": {"", "\x1b[999I\x1b[999Z"}, "no tab stops": {"\x1b[3g", "\t\r"}, "alternate screen": {"", "\x1b[?1049h\x1b[?1049l"},
	"SL": {"\x1b#8\x1b[44m", "\x1b[ @"}, "SR": {"\x1b#8\x1b[44m", "\x1b[ A"}, "SL and SR": {"\x1b#8", "\x1b[ @\x1b[ A"},
}

// BenchmarkStorm plays 50 KB on the largest window: live, for text, and for a watcher.
func BenchmarkStorm(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(storms)) {
		storm := storms[name]
		data := []byte(storm.first + strings.Repeat(storm.each, 50_000/len(storm.each)))
		term := fed(MaxRows, MaxCols, "")
		start := term.Checkpoint()
		b.Run(name+"/live", func(b *testing.B) {
			for b.Loop() {
				term.Write([]byte("\x1bc"))
				term.Write(data)
			}
		})
		b.Run(name+"/text", func(b *testing.B) {
			for b.Loop() {
				tr := NewTranscript(&start, 1<<20)
				tr.Write(data)
				tr.Cut()
			}
		})
		b.Run(name+"/watched", func(b *testing.B) {
			for b.Loop() {
				tr := NewTranscript(&start, 0)
				tr.Watch(func([]byte, bool) {})
				tr.Write(data)
			}
		})
	}
}

func TestRepeatingIsBoundedButKeepsTheColumn(t *testing.T) {
	const repeat, times = "x\x1b[65535b", 1000
	position := func(s *Screen) int { return (int(s.Scrolled)+s.CursorRow)*s.Cols + s.CursorCol }
	if got := position(fed(40, 120, repeat).Screen()); got != 65536 {
		t.Errorf("one REP printed %d characters", got)
	}
	got := position(fed(40, 120, strings.Repeat(repeat, times)).Screen())
	if got > 65536+times*2*120 || got%120 != times*65536%120 {
		t.Errorf("%d of them printed %d characters", times, got)
	}
}

func TestStormsTouchFewCells(t *testing.T) {
	for _, name := range []string{"DECALN", "DECALN and SU", "SU", "SD", "IL and DL", "LF", "RI", "ED", "ED below", "alternate screen"} {
		term := fed(50, MaxCols, storms[name].first+strings.Repeat(storms[name].each, 100))
		held := 0
		for _, r := range term.main.lines {
			held += cap(r.cells)
		}
		for _, r := range term.history.rows {
			held += cap(r.text)
		}
		each := []byte(storms[name].each)
		term.Write(bytes.Repeat(each, historyRows))
		if allocations := testing.AllocsPerRun(10, func() { term.Write(each) }); held > MaxCols || allocations > 0 {
			t.Errorf("%s: %d cells were filled, and each takes %v allocations", name, held, allocations)
		}
	}
}

// BenchmarkWrite draws its floods at random, since a pattern would spare the processor its wrong guesses.
func BenchmarkWrite(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	word := func() string { return words[r.IntN(len(words))] }
	line := func(n int, gap string, part func() string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = part()
		}
		return strings.Join(parts, gap) + "\r\n"
	}
	for name, piece := range map[string]func() string{
		"plain": func() string { return line(10, " ", word) },
		"colour": func() string {
			return line(10, " ", func() string { return fmt.Sprintf("\x1b[3%dm%s\x1b[0m", 1+r.IntN(6), word()) })
		},
		"wide":     func() string { return line(1+r.IntN(11), "\t", func() string { return word() + " 編譯完成 é" }) },
		"cyrillic": func() string { return line(1+r.IntN(11), " ", func() string { return "сборка ✓ " + word() }) },
		"redraw": func() string {
			return fmt.Sprintf("\x1b[%d;%dH\x1b[38;5;%dm%s %s\x1b[K", 1+r.IntN(40), 1+r.IntN(90), r.IntN(256), word(), word())
		},
	} {
		var data []byte
		for len(data) < 1<<20 {
			data = append(data, piece()...)
		}
		b.Run(name, func(b *testing.B) {
			term := New(Config{Rows: 40, Cols: 120})
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				for read := range slices.Chunk(data, 4095) {
					term.Write(read)
				}
			}
		})
	}
}

package vt

import (
	"fmt"
	"math/rand/v2"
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

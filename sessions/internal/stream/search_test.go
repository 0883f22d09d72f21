package stream

import (
	"fmt"
	"strings"
	"testing"
)

// floods give the nth piece of each kind of output.
var floods = map[string]func(n int) string{
	"plain": func(n int) string {
		return fmt.Sprintf("%08d compiling module %d of the project, with nothing to report\r\n", n, n%977)
	},
	"colour": func(n int) string {
		return fmt.Sprintf("\x1b[2m%08d\x1b[0m \x1b[1;3%dmINFO\x1b[0m request \x1b[38;5;%dm/items/%d\x1b[0m took\r\n", n, 1+n%6, n%256, n%977)
	},
	"wide": func(n int) string {
		return fmt.Sprintf("%d\t%s\r\n", n, strings.Repeat("日本語の出力と한국어 text\t", 1+n%12))
	},
	"redraw": func(n int) string {
		return fmt.Sprintf("\x1b[%d;%dH\x1b[38;5;%dmlink error %d\x1b[K", 1+n*7%40, 1+n*13%90, n%256, n)
	},
	"endless":  func(n int) string { return fmt.Sprintf("%08d and on it goes ", n) },
	"progress": func(n int) string { return fmt.Sprintf("\r%3d%% [%-50s] %d kB", n%101, strings.Repeat("#", n%51), n) },
	"yes":      func(int) string { return "y\r\n" },
}

// flooded returns a stream whose ring holds size bytes of a flood, or a little more.
func flooded(rows, cols, size int, piece func(n int) string) *Stream {
	s := New(Config{Rows: rows, Cols: cols, RingSize: max(MinRing, 2*size), Now: someTime})
	var chunk []byte
	for n := 0; s.End() < int64(size); n++ {
		if chunk = append(chunk, piece(n)...); len(chunk) >= min(size, 4096) {
			s.say(string(chunk))
			chunk = chunk[:0]
		}
	}
	return s
}

func BenchmarkSearch(b *testing.B) {
	run := func(name, flood, pattern string) {
		b.Run(name, func(b *testing.B) {
			s := flooded(40, 120, 1<<20, floods[flood])
			b.SetBytes(s.End())
			for b.Loop() {
				feed, find := search(s, pattern, 0)
				find()
				feed.Close()
			}
		})
	}
	for flood := range floods {
		run(flood, flood, `(ERROR|panic): \w+`)
	}
	for _, pattern := range []string{"Listening", "(?i)error|failed", `^\$ $`, `\d+ passed`, `[A-Z]{5}\d`, `\bmodule.*done\b`} {
		run(pattern, "plain", pattern)
	}
}

func BenchmarkOutput(b *testing.B) {
	for name, s := range map[string]*Stream{
		"hi":           flooded(40, 120, 4, func(int) string { return "hi\r\n" }),
		"hi, 500 rows": flooded(500, 1000, 4, func(int) string { return "hi\r\n" }),
		"yes":          flooded(40, 120, 1<<20, floods["yes"]),
		"plain":        flooded(40, 120, 1<<20, floods["plain"]),
		"progress":     flooded(40, 120, 1<<20, floods["progress"]),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.Output(0, s.End(), 16<<10, ClosingPrompt{})
			}
		})
	}
}

package stream

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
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
	"words": func(n int) string {
		var line string
		for i := range 10 {
			line += fmt.Sprintf("\x1b[3%dm%s\x1b[0m ", 1+i%6, "compiling/it"[:3+(n*n+i*i*n/7)%9])
		}
		return line + "\r\n"
	},
	"wide": func(n int) string {
		return fmt.Sprintf("%d\t%s\r\n", n, strings.Repeat("日本語の出力と한국어 text\t", 1+n%12))
	},
	"redraw": func(n int) string {
		return fmt.Sprintf("\x1b[%d;%dH\x1b[38;5;%dmlink error %d\x1b[K", 1+n*7%40, 1+n*13%90, n%256, n)
	},
	"endless":  func(n int) string { return fmt.Sprintf("%08d and on it goes ", n) },
	"progress": func(n int) string { return fmt.Sprintf("\r%3d%% [%-50s] %d kB", n%101, strings.Repeat("#", n%51), n) },
	"bar": func(n int) string {
		return fmt.Sprintf("\r%3d%%|%-30s| %d [00:01<00:02]", n%101, strings.Repeat("█", n%31), n)
	},
	"yes": func(int) string { return "y\r\n" },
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

// Each case has a line that matches somewhere in a flood, and the regexp alone says which is the first.
func TestSearchFindsTheFirstMatchInAFlood(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	patterns := []string{"12 passed", `(ERROR|passed): \s+`, "(?i)PASSED", `^OKAYS7`, `\d+ passed`, `[A-Z]{5}\d`, `\b977\b|é$`, `00000123|\t\t`}
	for _, flood := range []string{"plain", "colour", "wide", "yes"} {
		for _, pattern := range patterns {
			at := r.IntN(900)
			s := flooded(2+r.IntN(40), 20+r.IntN(100), 900*len(floods[flood](11)), func(n int) string {
				if n == at {
					return "\x1b[1mOKAY\x1b[0mS7 12 passed: \t\té  \r\n"
				}
				return floods[flood](n)
			})
			text := regexp.MustCompile("\x1b[^m]*m| *\r").ReplaceAllString(string(s.tape.Bytes(0, s.End())), "")
			lines := strings.Split(text, "\n")
			first := slices.IndexFunc(lines, regexp.MustCompile(pattern).MatchString)

			compiled, _ := Compile("", pattern)
			feed, search := s.Search(compiled, 0, 2)
			for feed.Pending() {
				search.Play(t.Context(), feed.Next())
			}
			want := strings.Join(lines[max(0, first-2):first+3], "\n")
			if found := search.Found(); found == nil || found.Context(1<<20) != want {
				t.Errorf("%s, %q: found %+v, want %q", flood, pattern, found, want)
			} else if ended := strings.Count(string(s.tape.Bytes(0, found.End)), "\n"); ended != first+1 {
				t.Errorf("%s, %q: the match ends after line %d, not %d", flood, pattern, ended, first+1)
			}
		}
	}
}

func TestSearchesShareWhatTheySetAside(t *testing.T) {
	s := newStream("")
	var feeds []*Feed
	for range 20 {
		s.say("a line\r\n")
		feed, _ := search(s, "never", s.End())
		feeds = append(feeds, feed)
	}
	for chunk := strings.Repeat("x", 4096); s.MakeRoom(len(chunk)); {
		s.say(chunk)
	}
	copies := map[any]bool{}
	for _, feed := range feeds {
		for _, b := range feed.ready {
			copies[b.tape] = true
		}
	}
	if len(copies) > 3*len(feeds[0].ready) {
		t.Errorf("%d copies for %d batches each", len(copies), len(feeds[0].ready))
	}
}

func TestSearchThatKeepsUpCopiesIntoOneBuffer(t *testing.T) {
	s := flooded(40, 120, 2<<20, floods["endless"])
	feed, find := search(s, "never", 0)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	find()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 || feed.Pending() {
		t.Errorf("it allocated %d bytes", allocated)
	}
}

func TestEndlessLineIsCutWithoutRenderingAllOfIt(t *testing.T) {
	s, rendered := flooded(40, 120, 1<<20, floods["endless"]), int64(0)
	text, _ := s.tape.Rear(0, s.End(), 4000, func(from, to int64) string {
		rendered += to - from
		return s.transcript(1<<20)(from, to)
	})
	if len(text) < 3500 || len(text) > 4000 || rendered > 512<<10 {
		t.Errorf("%d bytes were rendered for %d", rendered, len(text))
	}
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
		"endless":      flooded(40, 120, 1<<20, floods["endless"]),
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

package vt

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func fed(rows, cols int, input string) *Terminal {
	term := New(Config{Rows: rows, Cols: cols})
	term.Write([]byte(input))
	return term
}

func TestReferenceScreens(t *testing.T) {
	for _, c := range testenv.Screens(t, "..") {
		s := fed(c.Rows, c.Cols, string(c.Input)).Screen()
		if want := strings.TrimRight(strings.Join(c.Lines, "\n"), "\n"); s.Text() != want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.Name, s.Text(), want)
		}
		if c.Cursor.Row > 0 && (s.CursorRow+1 != c.Cursor.Row || s.CursorCol+1 != c.Cursor.Col) || s.AltScreen != c.AltScreen {
			t.Errorf("%s: cursor %d,%d alt %v; want %v %v", c.Name, s.CursorRow+1, s.CursorCol+1, s.AltScreen, c.Cursor, c.AltScreen)
		}
	}
}

func TestANSIRenderingDrawsTheSameCells(t *testing.T) {
	for _, c := range testenv.Screens(t, "..") {
		s := fed(c.Rows, c.Cols, string(c.Input)).Screen()
		again := fed(c.Rows, c.Cols, strings.ReplaceAll(s.ANSI(), "\n", "\r\n")).Screen()
		for y := range s.Lines {
			if !slices.Equal(s.Lines[y].Cells(), again.Lines[y].Cells()) {
				t.Errorf("%s: row %d is %q, was %q", c.Name, y, again.Lines[y].ANSI(), s.Lines[y].ANSI())
			}
		}
	}
}

func TestStylesSurviveTheStore(t *testing.T) {
	got := fed(1, 20, "\x1b[1;31ma\x1b[0;7;32mb\x1b[0;2mc\x1b[0;38;2;0;0;5md\x1b[38:5:5me\x1b[0;48:2::1:2:3mf").Screen().ANSI()
	want := "\x1b[0;1;31ma\x1b[0;7;32mb\x1b[0;2mc\x1b[0;38;2;0;0;5md\x1b[0;35me\x1b[0;48;2;1;2;3mf\x1b[0m"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQueries(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[3;7H中\x1b[6n":                   "\x1b[3;9R",
		"\x1b[2;9r\x1b[?6h\x1b[2;1H\x1b[6n":   "\x1b[2;1R",
		"\x1b[999;999Hx\x1b[6n":               "\x1b[24;80R",
		"\x1b[5n\x1b[c":                       "\x1b[0n\x1b[?1;2c",
		"\x1b[18t":                            "\x1b[8;24;80t",
		"\x1b[?2004h\x1b[?2004$p\x1b[?2026$p": "\x1b[?2004;1$y\x1b[?2026;2$y",
		"\x1b[?9999$p":                        "\x1b[?9999;0$y",
		"\x1b[>q":                             "\x1bP>|pty-mcp\x1b\\",
		"\x1b]11;?\a":                         "\x1b]11;rgb:1010/1010/1010\x1b\\",
		"\x1b]2;rm -rf\a\x1b[21t\x1b]52;c;?\a\x1b[?u": "",
		"\x1b[>0;10;0c\x1b[?1;2c\x1b[3;9R":            "", // echoed answers must not start a loop
	} {
		got := ""
		New(Config{Rows: 24, Cols: 80, Reply: func(b []byte) { got += string(b) }}).Write([]byte(input))
		if got != want {
			t.Errorf("%q was answered %q, want %q", input, got, want)
		}
	}
}

func TestHistoryKeepsWrapFlagsAndIsBounded(t *testing.T) {
	term := fed(2, 4, "abcdef\r\ng\r\nh\r\n\x1b[?1049h1\n2\n3\n\x1b[?1049l")
	if got, want := term.History(9), []Line{{Text: "abcd", Wrapped: true}, {Text: "ef"}, {Text: "g"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("history is %v, want %v", got, want)
	}
	for i := range 3 * historyRows {
		term.Write(fmt.Appendf(nil, "%d\r\n", i))
	}
	if got := term.History(1 << 30); len(got) != historyRows || got[len(got)-1].Text != "5998" {
		t.Errorf("history has %d rows ending in %v", len(got), got[len(got)-1])
	}
}

func TestTablesStayBounded(t *testing.T) {
	term := New(Config{Rows: 2, Cols: 10})
	for i := range 20000 {
		term.Write(fmt.Appendf(nil, "\x1b[H\x1b[38;2;%d;%d;1m%c%c", i/256, i%256, 0x4e00+i, 0x301))
		term.Screen()
	}
	if got := term.Screen().Text(); got != string([]rune{0x4e00 + 19999, 0x301}) {
		t.Errorf("screen is %q", got)
	}
	if len(term.clusters.texts) > 2000 || len(term.main.store.styles) > 400 {
		t.Errorf("%d clusters and %d styles are kept", len(term.clusters.texts), len(term.main.store.styles))
	}
}

func TestOnlyOurOwnMarkResetsModes(t *testing.T) {
	var marks []Mark
	term := New(Config{Rows: 3, Cols: 9, MarkKey: "k", Mark: func(m Mark) { marks = append(marks, m) }})
	term.Write([]byte("\x1b[?1049h\x1b[?1000h\x1b(0\x1b]133;D;0\a"))
	if !term.Modes().AltScreen {
		t.Error("a foreign mark left the alternate screen")
	}
	term.Write([]byte("\x1b]133;D;137;key=k\aq$ \x1b]133;B;key=k\a"))
	if term.Modes() != (Modes{}) || len(marks) != 3 || marks[0].Own || !marks[2].Own || marks[2].Prompt != "q$" {
		t.Errorf("modes %+v, marks %+v", term.Modes(), marks)
	}
}

func TestTranscript(t *testing.T) {
	for _, c := range []struct{ name, before, input, want string }{
		{"wrapped rows are joined", "", "0123456789 abc\r\n", "0123456789 abc\n"},
		{"a wide character at the edge adds no space", "", "012345678中\r\n", "012345678中\n"},
		{"a redrawn line appears once", "", "1%\r50%\r100%\r\n", "100%\n"},
		{"redrawn rows appear once", "", "a 1\r\nb 1\r\n\x1b[2Aa 2\r\nb 2\r\n", "a 2\nb 2\n"},
		{"tabs stay tabs", "", "\ta\t\tb\r\n", "\ta\t\tb\n"},
		{"blank lines stay", "", "a\r\n\r\n\r\n\r\n\r\nb", "a\n\n\n\n\nb"},
		{"the alternate screen is not output", "", "a\r\n\x1b[?1049hx\r\ny\x1b[?1049lb", "a\nb"},
		{"starting on the alternate screen", "\x1b[?1049h", "x\r\ny\x1b[?1049lb", "b"},
		{"clearing loses nothing", "", "a\r\n\x1b[H\x1b[2Jb", "a\nb"},
		{"what was there before is left out", "one\r\n$ ", "ls\r\n", "ls\n"},
		{"starting inside a sequence", "\x1b[3", "1mred", "red"},
		{"starting inside a character", "\xc3", "\xa9", "é"},
		{"zsh's sign is not output", "", "ab\x1b[1;7m%\x1b[m         \r \r$ ", "ab\n$ "},
	} {
		from := fed(3, 10, c.before).Checkpoint()
		tr := NewTranscript(&from, 1000)
		tr.Write([]byte(c.input))
		if got := tr.Cut(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWatcherSeesWholeLines(t *testing.T) {
	from := New(Config{Rows: 2, Cols: 4}).Checkpoint()
	tr := NewTranscript(&from, 0)
	var got []string
	tr.Watch(func(line []byte, _ bool) { got = append(got, string(line)) })
	tr.Write([]byte("a line of many rows\r\n1%\r2%\r\nok> "))
	tr.Unfinished()
	if want := []string{"a line of many rows", "1%", "2%", "ok> "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeys(t *testing.T) {
	for name, want := range map[string]string{
		"ctrl+c": "\x03", "C-c": "\x03", "^C": "\x03", "CTRL-C": "\x03", "Ctrl + C": "\x03", "ctrl+]": "\x1d", "ctrl+space": "\x00",
		"esc": "\x1b", "Enter": "\r", "shift+tab": "\x1b[Z", "alt+B": "\x1bb", "shift+a": "A", "alt+-": "\x1b-", "Y": "Y",
		"up": "\x1b[A", "ctrl+shift+left": "\x1b[1;6D", "Page_Down": "\x1b[6~", "f1": "\x1bOP", "shift+f5": "\x1b[15;2~",
	} {
		if k, err := ParseKey(name); err != nil || string(k.Encode(Modes{})) != want {
			t.Errorf("%s is %q (%v), want %q", name, k.Encode(Modes{}), err, want)
		}
	}
	if got := (Key{Name: "down"}).Encode(Modes{AppCursor: true}); string(got) != "\x1bOB" {
		t.Errorf("down in application mode is %q", got)
	}
	for _, name := range []string{"", "dwon", "ctrl+", "ctrl+é", "f13"} {
		if _, err := ParseKey(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestNewlineConventions(t *testing.T) {
	for newline, want := range map[Newline]string{
		NewlineCRLF: "a\n b\nc\ned", NewlineLF: "a\nb\nc\ne", NewlineCR: "a\n b\nc\n d\ne", NewlineGuess: "a\nb\nc\ned",
	} {
		term := New(Config{Rows: 9, Cols: 9, Newline: newline})
		term.Write([]byte("a\nb\r\nc\nd\re"))
		if got := term.Screen().Text(); got != want {
			t.Errorf("convention %d gives %q, want %q", newline, got, want)
		}
	}
}

func TestRareSequences(t *testing.T) {
	for input, want := range map[string]string{ // on 3 rows of 6 columns
		"a\r\nb\x1b[1;2r\x1b[?3hc\n\nd":           "|c\n\n d@2,2",
		"abcdef\x1b[?1049h\x1b[?1049lg":           "|abcdef\\\ng@1,1",
		"a\x1b[1\"q\x1b[mb\x1b[\"qc\r\nd\x1b[?2J": "| b@1,1",
		"a\x1b[1\"qb\x1b[2K":                      "|@0,2",
		"\x1b#8\x1b[2;3Hx\x1b[P\x1b[S":            "EEEEEE|EExEE\nEEEEEE@1,3",
		"a中\x1b[3b":                               "|a中中\\\n中中@1,4",
		"\x1b[?7lab\x1b[9b":                       "|abbbbb@0,5",
		"xyz\r\x1b[4ha\x1b[2b":                    "|aaaxyz@0,3",
	} {
		if got := picture(fed(3, 6, input)); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func TestWidths(t *testing.T) {
	for text, want := range map[string]int{
		"é─\u00ad\u2028\u0cf3": 5, "中あ한😀": 8, "\u0301\u200d\ufe0f\u1161\U000e0067": 0,
		"\U0001fae9\u2630": 4, "\U0001faea": 2, "\u1acf": 0, // from Unicode 16 and 17
	} {
		if got := Width(text); got != want {
			t.Errorf("%+q takes %d cells, want %d", text, got, want)
		}
	}
}

func TestNewClusterSurvivesASweep(t *testing.T) {
	term := fed(1, 9, "\U00100001")
	term.Screen()
	term.Write([]byte("\r\ne\u0301\r"))
	term.clusters.credit = 0
	if term.Write([]byte("\U00100001")); term.Screen().Text() != "\U00100001" {
		t.Errorf("the screen is %q", term.Screen().Text())
	}
}

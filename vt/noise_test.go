package vt

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

const afterNoise = "\r\nboot done\r\nmcu> ping\r\npong\r\nmcu> "

// garbage returns up to 500 random bytes. If biased, half of them are those that a bad line favours, or ESC.
func garbage(r *rand.Rand, biased bool) string {
	out := make([]byte, 1+r.IntN(500))
	for i := range out {
		out[i] = byte(r.Uint32())
		if biased && r.IntN(2) == 0 {
			out[i] = []byte{esc, 0x00, 0xff, out[i] | 0x80}[r.IntN(4)]
		}
	}
	return string(out)
}

// play returns the terminal, its transcript and its replies.
func play(noisy bool, input string) (term *Terminal, transcript, replies string) {
	term = New(Config{Rows: 24, Cols: 80, Noisy: noisy, Reply: func(b []byte) { replies += string(b) }})
	tr := NewTranscript(new(term.Checkpoint()), 1<<20)
	term.Write([]byte(input))
	tr.Write([]byte(input))
	return term, tr.Cut(), replies
}

func TestTextAfterRandomNoiseIsReadable(t *testing.T) {
	const seeds = 400
	want := strings.TrimSpace(strings.ReplaceAll(afterNoise, "\r", ""))
	// The second is what a curses program for a VT100 leaves: one SO is then enough.
	for _, before := range []string{"", "\x1b)0"} {
		before += strings.Repeat("an earlier line of the log\r\n", 30)
		for _, c := range []struct{ noisy, biased bool }{{true, false}, {true, true}, {false, false}, {false, true}} {
			lost, answered, promptLost := 0, 0, 0
			for seed := range uint64(seeds) {
				noise := garbage(rand.New(rand.NewPCG(seed, 7)), c.biased)
				term, text, replies := play(c.noisy, before+noise+afterNoise)
				if !strings.HasSuffix(term.Screen().Text(), "\n"+want) || !strings.HasSuffix(text, "\n"+want+" ") {
					lost++
				}
				if replies != "" {
					answered++
				}
				// A sequence that the noise left unfinished takes the first letter.
				if _, text, _ := play(c.noisy, before+noise+"mcu> "); !strings.Contains(text, "cu> ") {
					promptLost++
				}
			}
			report := t.Logf
			if lost > seeds/100 || c.noisy && (answered > seeds/100 || promptLost > seeds/100) {
				report = t.Errorf
			}
			report("G1 set: %v, %+v: of %d, %d lost text, %d lost a bare prompt, %d were answered", before[0] == esc, c, seeds, lost, promptLost, answered)
		}
	}
}

func TestNoiseLeavesNothingBehind(t *testing.T) {
	for _, sequence := range []string{
		"\x1b]", "\x1b]0;", "\x1bP", "\x1bPq", "\x1b_", "\x1b_G", "\x1b^", "\x1bX", "\x1bk", "\x1b", "\x1b[", "\x1b[3", "\x1b(",
		"\x1b(0", "\x1b)0\x0e", "\x1b[?1049h", "\x1b[?47h", "\x1b[2;3r", "\x1b[4h", "\x1b[?7l", "\x1b[?6h", "\x1b[8m",
		"\x1b[?2026h", "\x1b[?25l", "\x1b#8", "\x1b8", "\x1bM\x1bM", "\x1b[H", "\x1bZ",
	} {
		for _, noisy := range []bool{false, true} {
			term, text, replies := play(noisy, "one\r\ntwo, which is long\r\nthree\r\n\x8c\x04"+sequence+afterNoise)
			const want = "\nboot done\nmcu> ping\npong\nmcu>"
			if screen := term.Screen().ANSI(); !strings.HasSuffix(screen, want) || !strings.HasSuffix(text, want+" ") || replies != "" {
				t.Errorf("%q: screen %q, transcript %q, replies %q", sequence, screen, text, replies)
			}
			if term.Modes() != (Modes{}) || term.insert || term.noWrap || term.origin || term.top != 0 || term.bottom != 23 {
				t.Errorf("%q left a mode set", sequence)
			}
		}
	}
}

func TestQueriesAmidNoise(t *testing.T) {
	for input, want := range map[string]string{
		"\xff\x00\x1b[c\x1b[6n":                   "",
		"\xff\x00\r\n\x1b[6n":                     "\x1b[2;1R",
		"caf\xe9\x1b[6n":                          "\x1b[1;5R",
		"\xff\x00\x1b7\x1b[r\x1b[999;999H\x1b[6n": "\x1b[24;80R", // U-Boot
	} {
		if _, _, got := play(true, input); got != want {
			t.Errorf("%q was answered %q, want %q", input, got, want)
		}
	}
}

func TestSwallowedTextIsShown(t *testing.T) {
	long := strings.Repeat("a line\n", 1000)
	for _, c := range []struct {
		noisy       bool
		input, want string
	}{
		{false, "\x1bPone\ntwo", "one\ntwo"},
		{false, "\x1b]2;title\none\n\x1b[mtwo", "\none\ntwo"},
		{false, "\x1b]2;title\n" + long, "\n" + long},
		{false, "\x1b]52;c;QUJD\nboot\nis done", "\nboot\nis done"},
		{true, "\x1b]2;title\nmcu> ", "\nmcu> "},
		{true, "\x1b]133;D\n" + long[:700], "\n" + long[:700]},
		{true, "\x1bPq#0~~\nmcu> ", "\nmcu> "},
		{true, "\x1b]mcu> ", "mcu> "},
		{true, "\x1bk\x92mcu> ", "\ufffdmcu> "},
		{true, "\xff\x1bXmcu> ", "\ufffdmcu> "},
		{true, "\xff\x1b(0mcu> ", "\ufffdmcu> "},
		{true, "\x1b(0\nlogin: root, please", "\nlogin: root, please"},
		{true, "\x1b[\nboot", "\nboot"},
	} {
		input := strings.ReplaceAll(c.input, "\n", "\r\n")
		term, got, _ := play(c.noisy, input)
		if got != c.want || term.offset != int64(len(input)) {
			t.Errorf("%.40q gives %.40q, want %.40q", c.input, got, c.want)
		}
	}
}

func TestNoiseRulesSpareWhatIsMeant(t *testing.T) {
	lines := strings.Repeat(strings.Repeat("QUJD", 19)+"\r\n", 200)
	for input, want := range map[string]string{
		"a\x1bP0;1q\"1;1;9;9#0;2;0;0;0\r\n" + strings.Repeat("#0!9~-\r\n", 2000) + "\x1b\\b": "ab",
		"a\x1b_Ga=T,f=100;" + lines + "\x1b\\b":                                              "ab",
		"a\x1b]52;c;" + lines + "\ab":                                                        "ab",
		"a\x1b]1337;File=inline=1:" + lines + "\ab":                                          "ab",
		"a\x1bPtmux;\x1b\x1b_Ga=T;" + lines + "\x1b\x1b\\\x1b\\b":                            "ab",
		"a\x1b]7;file:///\xff\x04 x\r\ny z\ab":                                               "ab",
		"a\x1bk編譯 é\x1b\\\x1b]0;caf\xe9\ab":                                                  "ab",
		"\xff\x04\x1b]0;title\a\x1bP+q544e\x1b\\b":                                           "\ufffdb",
		"\x1b)0\x0elqk\x00\x00\r\nx\x0f\xe9\x0ex\r\nmqj\x0fbe":                               "┌─┐\n│\ufffd│\n└─┘be",
		"\x1b(0lqk\r\n\x1b(B\x1b(0abcde":                                                     "┌─┐\n▒␉␌␍␊",
		"main\x1b[?1049hcaf\xe9\r\nmore":                                                     "    caf\ufffd\nmore",
		"\xff\x04\x1b[?1049h\x1b[?1h\rless\r\nmore":                                          "less\nmore",
		"\xff\x04\x1b[?1049h\x1b[Hvi\r\n~":                                                   "vi\n~",
		"\r\n\r\n\xff\x04\x1b[H\x1b[Jmenu\r\nitem":                                           "menu\nitem",
	} {
		for _, noisy := range []bool{false, true} {
			if term, _, _ := play(noisy, input); term.Screen().Text() != want {
				t.Errorf("%.40q shows %.80q, want %q", input, term.Screen().Text(), want)
			}
		}
	}
	if _, got, _ := play(false, "a\x1b]2;for x\r\ndo y\r\ndone\ab"); got != "ab" {
		t.Errorf("a title of several lines gives %q", got)
	}
}

func TestReferenceScreensOnANoisyLine(t *testing.T) {
	for _, c := range testenv.Screens(t, "..") {
		term := New(Config{Rows: c.Rows, Cols: c.Cols, Noisy: true})
		term.Write(c.Input)
		if want := fed(c.Rows, c.Cols, string(c.Input)).Screen(); !term.Screen().Equal(want) {
			t.Errorf("%s:\n%s\nwant:\n%s", c.Name, term.Screen().Text(), want.Text())
		}
	}
}

func TestReplayRecoversAsTheTerminalDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 9))
	for range 500 {
		data := append([]byte(garbage(r, true)), randomStream(r, 40)...)
		at := r.IntN(len(data))
		term := New(Config{Rows: 9, Cols: 40, Noisy: r.IntN(2) == 0})
		term.Write(data[:at])
		from := term.Checkpoint()
		term.Write(data[at:])
		tr := NewTranscript(&from, 0)
		for i := range data[at:] {
			tr.Write(data[at+i:][:1])
		}
		if tr.term.state != term.state {
			t.Fatalf("%q from %d:\n%+v\nwant:\n%+v", data, at, tr.term.state, term.state)
		}
	}
}

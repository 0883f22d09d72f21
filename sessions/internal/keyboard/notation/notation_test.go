package notation

import (
	"strings"
	"testing"

	"pty-mcp/vt"
)

func encode(keys string, modes vt.Modes) (string, error) {
	steps, err := Parse(keys, func(name string) bool { return name == "break" })
	var out strings.Builder
	for _, step := range steps {
		out.WriteString(step.Text + step.Signal)
		if step.Key != nil {
			out.Write(step.Key.Encode(modes))
		}
		if step.Mouse != nil {
			report, _ := step.Mouse.Encode(modes)
			out.Write(report)
		}
	}
	return out.String(), err
}

func TestParse(t *testing.T) {
	for keys, want := range map[string]string{
		"ihé<Esc>:wq<Enter>": "ihé\x1b:wq\r", "<Down*2><Space>": "\x1b[B\x1b[B ", "<C-x><ctrl+C>": "\x18\x03", "<lt>p>": "<p>",
		"a << b <= 3 <": "a << b <= 3 <", "<A->><A-*>": "\x1b>\x1b*", "a\r\nb\n": "a\rb\r", "<Break>": "break", "</p>": "</p>",
	} {
		if got, err := encode(keys, vt.Modes{}); got != want || err != nil {
			t.Errorf("%q gives %q (%v), want %q", keys, got, err, want)
		}
	}
	for _, keys := range []string{"x<Dwon>", "<Enter", "<p>", "<Down*0>", "<Down*99999999999999999999>", "<Click 5>", strings.Repeat("<Up*1000>", 11)} {
		if _, err := encode(keys, vt.Modes{}); err == nil {
			t.Errorf("%q was accepted", keys)
		}
	}
}

func TestMouseEncodings(t *testing.T) {
	for encoding, want := range map[int]string{
		0: "\x1b[M \x84%\x1b[Ma!!", 1005: "\x1b[M \u0084%\x1b[Ma!!", 1006: "\x1b[<0;100;5M\x1b[<65;1;1M", 1015: "\x1b[32;100;5M\x1b[97;1;1M",
	} {
		if got, _ := encode("<Click 5,100><WheelDown 1,1>", vt.Modes{Mouse: 1000, MouseEncoding: encoding}); got != want {
			t.Errorf("encoding %d gives %q, want %q", encoding, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"ihello<Esc>:wq<Enter>", "<Down*3><C-->", "<Click 5,10*2>", "<a->>", "a<\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = encode(text, vt.Modes{Mouse: 1000})
		text = strings.NewReplacer("\r", "", "\n", "").Replace(text[:min(len(text), 4000)])
		if got, err := encode(strings.ReplaceAll(text, "<", "<lt>"), vt.Modes{}); got != text || err != nil {
			t.Fatalf("escaped text %q came back as %q (%v)", text, got, err)
		}
	})
}

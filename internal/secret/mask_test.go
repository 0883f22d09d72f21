package secret

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
)

// FuzzMasker echoes a secret amid any output, plain and with something between its characters, in reads of any size.
func FuzzMasker(f *testing.F) {
	f.Add("hunter22", "Password: ", "Password:", uint8(0), uint8(0))
	f.Add("abababab", "abab\x1b]0;aba", "", uint8(1), uint8(1))
	f.Add("pässword:1", "\x1b]133;A;pässw\a\x1b[3", "pässword:", uint8(6), uint8(2))
	f.Add("1;m", "\x1b[1;m", "", uint8(2), uint8(3))
	f.Fuzz(func(t *testing.T, secret, around, prompt string, step, style uint8) {
		// A secret that is part of a prompt shows there by design.
		partOfPrompt := strings.Contains(strings.ReplaceAll(prompt, " ", ""), strings.ReplaceAll(secret, " ", ""))
		if _, err := New([]byte(secret)); err != nil || partOfPrompt || strings.Contains(secret, "*") {
			return
		}
		between := []string{"", "\r\n", "\x1b[0;31m", "\x1b]133;B\a"}[style%4]
		// CAN ends a sequence that the other output has left open.
		lead, echo := around+"\x18", strings.Join(strings.Split(secret, ""), between)
		stream := []byte(lead + echo + "\r\n" + around + secret)

		var m Masker
		var out []byte
		now := time.Now()
		m.Add([]byte(secret), now, prompt)
		for piece := range slices.Chunk(bytes.Clone(stream), int(step)+1) {
			passed, _ := m.Filter(piece, now, false)
			out = append(out, passed...)
		}
		rest, holding := m.Filter(nil, now, true)
		if out = append(out, rest...); holding || len(out) != len(stream) {
			t.Fatalf("%q became %q", stream, out)
		}
		for i, b := range out {
			if b != stream[i] && b != '*' {
				t.Fatalf("%q became %q, which has text of its own", stream, out)
			}
		}
		if len(secret) >= shortest && bytes.Contains(out, []byte(secret)) || string(out[len(lead):][:len(echo)]) == echo {
			t.Fatalf("%q shows in %q", secret, out)
		}
	})
}

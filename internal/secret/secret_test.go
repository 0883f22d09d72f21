package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pty-mcp/vt"
)

func TestValueCannotLeakByAccident(t *testing.T) {
	v, _ := New([]byte("hunter"))
	hidden := struct{ v Value }{v}
	if text := fmt.Sprintf("%v %+v %#v %s %x %v %#v", v, v, v, v, v, hidden, hidden); strings.Contains(text, "hunter") || strings.Contains(text, "104 117") {
		t.Errorf("it printed as %s", text)
	}
	if _, err := json.Marshal(v); err == nil {
		t.Error("it was marshalled")
	}
	for _, bad := range []string{"a\nb", "a\rb", "a\x1b", "a\tb", "a\u0085", strings.Repeat("a", MaxLength+1)} {
		data := []byte(bad)
		if _, err := New(data); err == nil || data[0] != 0 {
			t.Errorf("%.9q was accepted or left in memory", bad)
		}
	}
}

func TestNoSecretSurvivesAnyChunking(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	random := func(alphabet []string, n int) (text string) {
		for range n {
			text += alphabet[r.IntN(len(alphabet))]
		}
		return text
	}
	letters := strings.Split("aab1é;[m$", "")
	noise := append([]string{"\r\n", "\x1b[1m", "\x1b[", "\x1b]0;", "\a", " "}, letters...)
	for range 3000 {
		password, now := random(letters, shortest+r.IntN(12)), time.Now()
		coloured := strings.Join(strings.Split(password, ""), random([]string{"", "\x1b[32m", "\x1b[m"}, 1))
		stream := random(noise, r.IntN(20)) + password + random(noise, r.IntN(9)) + password + "\x18\r\n" + coloured + "\r\n"
		var m Masker
		// Prompts that share some of the secret must not let the whole through.
		m.Add([]byte(password), now, password[:len(password)/2]+":", "<"+password[1:], password[:shortest-1])
		var got []byte
		for rest := []byte(stream); len(rest) > 0; {
			n := 1 + r.IntN(min(len(rest), 9))
			out, _ := m.Filter(rest[:n], now, n == len(rest) || r.IntN(20) == 0)
			got, rest = append(got, out...), rest[n:]
		}
		term := vt.New(vt.Config{Rows: 8, Cols: 100})
		term.Write(got)
		if len(got) != len(stream) || strings.Contains(string(got), password) || strings.Contains(term.Screen().Text(), password) {
			t.Fatalf("%q in %q became %q", password, stream, got)
		}
	}
}

func TestMaskingSparesSequencesAndEnds(t *testing.T) {
	var m Masker
	now := time.Now()
	m.Add([]byte("33"), now)
	kept := m.matchers[0].secret
	out, holding := m.Filter([]byte("\x1b[33m\x1b]133;D;33\a33 3"), now, false)
	if string(out) != "\x1b[33m\x1b]133;D;33\a** " || !holding {
		t.Errorf("got %q", out)
	}
	out, holding = m.Filter(nil, now.Add(MaskFor), false)
	if _, active := m.Expiry(); string(out) != "3" || holding || active || kept[0] != 0 {
		t.Errorf("after expiry: %q, and %q is kept", out, kept)
	}
}

func TestEchoThatIsWrappedOrCutIsMasked(t *testing.T) {
	var m Masker
	m.Add([]byte("walnut-9-Lantern"), time.Now())
	if out, _ := m.Filter([]byte("walnut-\r-9-Lantern; ut-9-Lantern: not found"), time.Now(), false); string(out) != "*******\r**********; ************: not found" {
		t.Errorf("got %q", out)
	}
}

func TestPromptsShownBeforeAreSpared(t *testing.T) {
	for _, test := range []struct{ secret, prompt, stream, want string }{
		{"Password123", "Password:", "denied\r\nPassword: ", "denied\r\nPassword: "},
		{"Password123", "Password:", "Password123\r\nPassword: Password123", "***********\r\nPassword: ***********"},
		{"Password123", "Password", "Password123\r\nPassword ", "***********\r\nPassword "},
		{"Password: 1", "Password:", "Password: 1\r\nPassword: ", "***********\r\nPassword: "},
		{"my secret word", "Enter secret word:", "Enter secret word: my secret word", "Enter secret word: **************"},
		{"admin", "admin@r1#", "admin\r\n\x1b[1madmin\x1b[m@r1# admin is in", "*****\r\n\x1b[1madmin\x1b[m@r1# ***** is in"},
		{"root", "root@box #", "root@elsewhere # \r\nroot@box # ", "****@elsewhere # \r\nroot@box # "},
		{"xPassword:", "Password:", "xPassword:", "**********"},
	} {
		for size := 1; size <= len(test.stream); size++ {
			var m Masker
			now := time.Now()
			m.Add([]byte(test.secret), now, "$", test.prompt)
			var got []byte
			for part := range slices.Chunk([]byte(test.stream), size) {
				out, _ := m.Filter(part, now, false)
				got = append(got, out...)
			}
			if rest, _ := m.Filter(nil, now, true); string(got)+string(rest) != test.want {
				t.Errorf("%q in reads of %d became %q, want %q", test.stream, size, string(got)+string(rest), test.want)
				break
			}
		}
	}
}

func TestSparedPromptIsNotHeldBack(t *testing.T) {
	var m Masker
	m.Add([]byte("Password123"), time.Now(), "Password:")
	if out, holding := m.Filter([]byte("Password: "), time.Now(), false); string(out) != "Password: " || holding {
		t.Errorf("got %q", out)
	}
}

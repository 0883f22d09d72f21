package clues

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
)

func sieveFor(pattern string) *Sieve {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return NewSieve(Of(tree.Simplify()))
}

func checkMissesNothing(t *testing.T, re *regexp.Regexp, s *Sieve, text string) {
	t.Helper()
	if re.MatchString(text) && !s.MayHold([]byte(text)) {
		t.Fatalf("%q matches %q, which was ruled out", re, text)
	}
}

func TestSieveMissesNoMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) (text string) {
		for range 1 + r.IntN(most) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 2000 {
		pattern := join(6, "a", "k", "passed", "é", "中", "1", "|", "|", "(ab|Sk)", "(ab)+", "b?", "[aA]", `\d`, "(?i)", "(?i)", `\x{fffd}`, `\x00`, "$")
		re, s := regexp.MustCompile(pattern), sieveFor(pattern)
		for range 50 {
			checkMissesNothing(t, re, s, join(8, "a", "A", "b", "k", "\u212a", "S", "ſ", "passed", "PAſSED", "é", "É", "中", "1", " ", "\xff", "\x00"))
		}
	}
}

func TestSieveRulesOutOrdinaryLines(t *testing.T) {
	for _, pattern := range []string{"Listening", `(ERROR|panic): \w+`, `(?i)\bfatal\b|^done$`, `\d+ passed`, `error.{0,60}timeout`, `\$ $`, "完成"} {
		for n := range 8 {
			if sieveFor(pattern).MayHold([]byte(strings.Repeat(" ", n) + "an error in 編譯 took 12 ms at /api/users")) {
				t.Errorf("%q let the line through", pattern)
			}
		}
	}
}

func FuzzSieve(f *testing.F) {
	f.Add(`(?i)(task|é+)\d|ok`, "TAſK1")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if re, err := regexp.Compile(pattern); err == nil {
			checkMissesNothing(t, re, sieveFor(pattern), text)
		}
	})
}

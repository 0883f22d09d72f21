package dfa

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
)

func compile(pattern string) (*regexp.Regexp, *Filter) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, nil
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	return re, New(program)
}

func checkAgrees(t *testing.T, re *regexp.Regexp, f *Filter, text string) {
	t.Helper()
	trimmed := strings.TrimRight(text, " ")
	got, want := f.MayMatch([]byte(trimmed), []byte(text[len(trimmed):])), re.MatchString(trimmed) || re.MatchString(text)
	if exact := f != nil && f.bytes < maxBytes; got != want && (want || exact) {
		t.Fatalf("%q on %q: got %v", re, text, got)
	}
}

func join(r *rand.Rand, most int, pieces ...string) string {
	var out strings.Builder
	for range r.IntN(most + 1) {
		out.WriteString(pieces[r.IntN(len(pieces))])
	}
	return out.String()
}

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return join(r, 3, "a", "b", "k", "S", " ", "é", "中", "1", `\n`, `\x{fffd}`, ".", `\d`, `\w`, `\W`, `\s`, `\pL`, `[^a]`, `[a-k]`,
			`[^\x00-\x{10ffff}]`, "^", "$", `\b`, `\B`, `\A`, `\z`, "(?i)", "(?m)", "(?s)")
	}
	repeat := join(r, 1, "*", "+", "?", "{2}", "{1,3}", "*?")
	return randomPattern(r, 0) + "(" + randomPattern(r, depth-1) + join(r, 1, "|") + randomPattern(r, depth-1) + ")" + repeat + randomPattern(r, 0)
}

func randomText(r *rand.Rand) string {
	return join(r, 8, "a", "A", "b", "k", "K", "\u212a", "s", "ſ", " ", "é", "É", "中", "1", "_", "\n", "\t", "\xff", "\xe4\xb8", "\U0010ffff")
}

func TestFilterAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		re, f := compile(randomPattern(r, r.IntN(3)))
		for range 40 {
			checkAgrees(t, re, f, randomText(r))
		}
	}
}

func TestFullTableMissesNothingAndIsBegunAgain(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	re, f := compile(`a[ab]{16}c`) // it has a state for each of 65,536 histories
	for range 2000 {
		checkAgrees(t, re, f, join(r, 60, "a", "b")+"c")
	}
	if f.bytes < maxBytes || f.bytes > maxBytes+1024 {
		t.Fatalf("the table has %d bytes", f.bytes)
	}
	if f.MayMatch([]byte(strings.Repeat("aab", restartAfter)), nil) {
		t.Error("the table stayed full of states that are no longer of use")
	}
}

func FuzzFilter(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		f.Add(randomPattern(r, 1), randomText(r), randomText(r))
	}
	f.Fuzz(func(t *testing.T, pattern, first, second string) {
		if re, filter := compile(pattern); filter != nil {
			checkAgrees(t, re, filter, first)
			checkAgrees(t, re, filter, second)
		}
	})
}

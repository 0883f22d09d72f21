package secret

import (
	"bytes"
	"slices"
	"strings"
)

// promptFinder follows a stream's text for the prompts that a matcher would otherwise mask. It leaves out spaces,
// which programs also draw by moving the cursor.
type promptFinder struct {
	prompts [][]byte
	// text is the longest end of the stream that starts one of them, as it was before masking. places has an entry for
	// each of its bytes, as a matcher's does.
	text   []byte
	places []int
	// whole is set if text is all of a prompt.
	whole bool
}

// newPromptFinder keeps the prompts that have n bytes in a row in common with a secret.
func newPromptFinder(prompts []string, secret []byte, n int) (f promptFinder) {
	longest := 0
	for _, prompt := range prompts {
		if overlaps([]byte(prompt), secret, n) {
			f.prompts, longest = append(f.prompts, []byte(strings.ReplaceAll(prompt, " ", ""))), max(longest, len(prompt))
		}
	}
	f.text = make([]byte, 0, longest+1)
	return f
}

func overlaps(prompt, secret []byte, n int) bool {
	for i := 0; i+n <= len(prompt); i++ {
		if bytes.Contains(secret, prompt[i:i+n]) {
			return true
		}
	}
	return false
}

func (f *promptFinder) step(b byte, place int) {
	f.text, f.places = append(f.text, b), append(f.places, place)
	drop := 0
	for drop < len(f.text) && !slices.ContainsFunc(f.prompts, func(p []byte) bool { return bytes.HasPrefix(p, f.text[drop:]) }) {
		drop++
	}
	f.text, f.places = slices.Delete(f.text, 0, drop), slices.Delete(f.places, 0, drop)
	f.whole = slices.ContainsFunc(f.prompts, func(p []byte) bool { return bytes.Equal(p, f.text) })
}

func (f *promptFinder) shift(n int) {
	for i := range f.places {
		f.places[i] -= n
	}
}

func (f *promptFinder) reset() {
	clear(f.text)
	f.text, f.places, f.whole = f.text[:0], f.places[:0], false
}

// sparePrompt takes a byte of text, and unmasks a prompt that it completes. If the secret goes on from there,
// the next byte masks it again.
func (x *matcher) sparePrompt(b byte, place int) {
	f := &x.prompts
	if len(f.prompts) == 0 {
		return
	}
	if b != ' ' {
		f.step(b, place)
	}
	if !f.whole || len(x.recent) >= x.enough && !x.withinPrompt() {
		return
	}
	next := 0
	for at := max(0, f.places[0]); at <= place; at++ {
		for f.places[next] < at && next+1 < len(f.places) {
			next++
		}
		if f.places[next] == at {
			x.held[at] = f.text[next]
		} else if x.held[at] == '*' { // besides the prompt's text, only its spaces can have been masked
			x.held[at] = ' '
		}
	}
}

// withinPrompt reports whether a prompt has just ended, and all that matches the secret is part of it.
func (x *matcher) withinPrompt() bool {
	return x.prompts.whole && (len(x.places) == 0 || x.places[0] >= x.prompts.places[0])
}

// undecidedPrompt returns where the bytes begin that may yet turn out to be a prompt and be unmasked,
// or that were unmasked as one and may yet turn out to be the secret.
func (x *matcher) undecidedPrompt() int {
	f := &x.prompts
	if f.whole {
		mayGoOn := len(x.recent) >= x.enough && !bytes.HasSuffix(x.secret, x.recent)
		if mayGoOn && x.withinPrompt() {
			return max(0, x.places[0])
		}
		return len(x.held)
	}
	if len(f.places) > 0 {
		start := max(0, f.places[0])
		if masked := bytes.IndexByte(x.held[start:], '*'); masked >= 0 {
			return start + masked
		}
	}
	return len(x.held)
}

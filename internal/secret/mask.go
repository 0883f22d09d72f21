package secret

import (
	"slices"
	"sync"
	"time"
)

const (
	// MaskFor is how long after sending a secret its echo is masked.
	MaskFor = 30 * time.Second
	// HoldFor is how long output that may be the start of an echo is held back.
	HoldFor = time.Second

	maxMasked = 16
	maxHeld   = 64 << 10
	// A start of the secret is masked from this length when time runs out, and from half its length, but
	// at least brokenStart, when it breaks off, as in an echo that is cut short.
	lateStart   = 4
	brokenStart = 6
	// shortest is the length below which a secret inside an escape sequence is taken for chance.
	shortest = 5
)

// Masker replaces each byte of an echoed secret with an asterisk, so that the screen keeps its shape.
// It finds one that is split across reads, wrapped, or coloured. The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu       sync.Mutex
	matchers []*matcher
}

// Add starts masking a copy of a secret. It reports false if too many are being masked already.
func (m *Masker) Add(data []byte, now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.matchers) >= 2*maxMasked {
		return false
	}
	// The literal matchers go first, since the others also mask parts, which would hide a whole from them.
	if len(data) >= shortest {
		m.matchers = slices.Insert(m.matchers, 0, newMatcher(data, true, now))
	}
	if len(data) > 0 {
		m.matchers = append(m.matchers, newMatcher(data, false, now))
	}
	return true
}

// Filter returns what may be passed on. With flush, it holds nothing back. It zeroes the secrets that have expired.
func (m *Masker) Filter(data []byte, now time.Time, flush bool) (out []byte, holding bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.matchers = slices.DeleteFunc(m.matchers, func(x *matcher) bool {
		expired := !now.Before(x.until)
		data = x.filter(data, flush || expired)
		if holding = holding || len(x.held) > 0; expired {
			clear(x.secret)
			clear(x.fallback)
		}
		return expired
	})
	return data, holding
}

// Expiry returns when the next secret expires, if there is one.
func (m *Masker) Expiry() (first time.Time, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, x := range m.matchers {
		if !ok || x.until.Before(first) {
			first, ok = x.until, true
		}
	}
	return first, ok
}

// matcher is Knuth-Morris-Pratt over the bytes of a stream, or over only its text.
type matcher struct {
	secret   []byte
	fallback []int
	literal  bool
	until    time.Time

	held []byte
	// places has an entry for each byte matched so far: its index in held, or a negative one if it has gone out.
	places []int
	escape escapeState
}

func newMatcher(data []byte, literal bool, now time.Time) *matcher {
	x := &matcher{secret: slices.Clone(data), fallback: make([]int, len(data)+1), literal: literal, until: now.Add(MaskFor)}
	for i, k := 1, 0; i < len(data); i++ {
		for k > 0 && data[i] != data[k] {
			k = x.fallback[k]
		}
		if data[i] == data[k] {
			k++
		}
		x.fallback[i+1] = k
	}
	return x
}

func (x *matcher) filter(data []byte, flush bool) []byte {
	start := len(x.held)
	x.held = append(x.held, data...)
	for i, b := range data {
		if x.literal || x.escape.isText(b) {
			x.step(b, start+i)
		}
	}
	end := len(x.held)
	if flush || end > maxHeld {
		if !x.literal && len(x.places) >= lateStart {
			x.mask()
		}
	} else if i := slices.IndexFunc(x.places, func(p int) bool { return p >= 0 }); i >= 0 {
		end = x.places[i]
	}
	out := x.held[:end:end]
	x.held = slices.Clone(x.held[end:])
	for i := range x.places {
		x.places[i] -= end
	}
	return out
}

func (x *matcher) step(b byte, place int) {
	for n := len(x.places); n > 0 && b != x.secret[n]; n = len(x.places) {
		if !x.literal && n >= max(brokenStart, len(x.secret)/2) {
			x.mask()
		}
		x.places = x.places[n-x.fallback[n]:]
	}
	if b == x.secret[len(x.places)] {
		x.places = append(x.places, place)
	}
	if n := len(x.places); n == len(x.secret) {
		x.mask()
		x.places = x.places[n-x.fallback[n]:]
	}
}

func (x *matcher) mask() {
	for _, place := range x.places {
		if place >= 0 {
			x.held[place] = '*'
		}
	}
}

// escapeState follows a stream just enough to tell text from controls, CSI sequences and shell marks.
type escapeState int

const (
	inText escapeState = iota
	afterEscape
	inCSI
	inOSC // plus how much of markStart it has matched
)

const markStart = "133;"

func (s *escapeState) isText(b byte) bool {
	inMark := inOSC + escapeState(len(markStart))
	switch {
	case b == 0x1b:
		*s = afterEscape
	case b == '\a' && *s >= inOSC, b == 0x18, b == 0x1a:
		*s = inText
	case b < ' ' || b == 0x7f, *s == inMark:
	case *s == afterEscape:
		*s = map[byte]escapeState{'[': inCSI, ']': inOSC}[b]
	case *s == inCSI:
		if b >= '@' {
			*s = inText
		}
	case *s >= inOSC && b == markStart[*s-inOSC]:
		*s++
	default: // any other string, such as a title, may hold the secret
		*s = inText
		return true
	}
	return false
}

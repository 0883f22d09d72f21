package secret

import (
	"bytes"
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
	// Any fragment of this many bytes is masked, since an editor may wrap, scroll or cut an echo.
	fragment = 6
	// A shorter one is held back from heldFragment bytes on, and masked from lateFragment if time runs out.
	heldFragment = 3
	lateFragment = 4
	// shortest is the length below which a secret inside an escape sequence is taken for chance.
	shortest = 5
)

// Masker replaces each byte of an echoed secret with an asterisk, so that the screen keeps its shape.
// It finds one that is split across reads, wrapped, or coloured. The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu       sync.Mutex
	matchers []*matcher
}

// Add starts masking a copy of a secret, except inside prompts that were shown before it was typed, since those
// can't be its echo. It reports false if too many are being masked already.
func (m *Masker) Add(data []byte, now time.Time, shownPrompts ...string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.matchers) >= 2*maxMasked {
		return false
	}
	// The literal matchers go first, since the others also mask parts, which would hide a whole from them.
	if len(data) >= shortest {
		m.matchers = slices.Insert(m.matchers, 0, newMatcher(data, true, now, shownPrompts))
	}
	if len(data) > 0 {
		m.matchers = append(m.matchers, newMatcher(data, false, now, shownPrompts))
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
			clear(x.recent[:cap(x.recent)])
			x.prompts.reset()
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

// matcher looks for a whole secret in the bytes of a stream if it is literal, or else for fragments in its text.
type matcher struct {
	secret  []byte
	literal bool
	enough  int // how much must match to be masked
	until   time.Time

	held []byte
	// recent is the longest end of the stream that is part of the secret. places has an entry for each of
	// its bytes: the index in held, or a negative one if it has gone out.
	recent  []byte
	places  []int
	escape  escapeState
	prompts promptFinder
}

func newMatcher(data []byte, literal bool, now time.Time, shownPrompts []string) *matcher {
	x := &matcher{secret: slices.Clone(data), recent: make([]byte, 0, len(data)+1), literal: literal, enough: len(data), until: now.Add(MaskFor)}
	if !literal {
		x.enough = min(len(data), fragment)
	}
	x.prompts = newPromptFinder(shownPrompts, data, min(x.enough, lateFragment))
	return x
}

func (x *matcher) filter(data []byte, flush bool) []byte {
	start := len(x.held)
	x.held = append(x.held, data...)
	for i, b := range data {
		isText := x.escape.isText(b)
		if x.literal || isText {
			x.step(b, start+i)
		}
		if isText {
			x.sparePrompt(b, start+i)
		} else if b == '\n' {
			x.prompts.reset()
		}
	}
	end := len(x.held)
	if !flush && end <= maxHeld {
		end = min(x.undecided(), x.undecidedPrompt())
	} else if !x.literal && len(x.recent) >= lateFragment && !x.withinPrompt() {
		x.mask()
	}
	out := x.held[:end:end]
	x.held = slices.Clone(x.held[end:])
	for i := range x.places {
		x.places[i] -= end
	}
	x.prompts.shift(end)
	return out
}

// undecided returns where the bytes begin that may yet have to be masked.
func (x *matcher) undecided() int {
	worthHolding := !x.literal && len(x.recent) >= heldFragment
	for i := 0; i < len(x.recent) && (x.literal || len(x.recent) < x.enough); i++ {
		if worthHolding = worthHolding || bytes.HasPrefix(x.secret, x.recent[i:]); worthHolding && x.places[i] >= 0 {
			return x.places[i]
		}
	}
	return len(x.held)
}

func (x *matcher) step(b byte, place int) {
	x.recent, x.places = append(x.recent, b), append(x.places, place)
	drop := 0
	for !bytes.Contains(x.secret, x.recent[drop:]) {
		drop++
	}
	x.recent, x.places = slices.Delete(x.recent, 0, drop), slices.Delete(x.places, 0, drop)
	if len(x.recent) >= x.enough {
		x.mask()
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

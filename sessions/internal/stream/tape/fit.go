package tape

import (
	"bytes"
	"strings"
)

// longLine is more bytes than a line has that may yet be erased or redrawn.
const longLine = 32 << 10

// Render turns a range of the stream into text.
type Render func(from, to int64) string

// Head returns the text of the longest start of a range that fits the budget, and where that ends.
// It cuts between lines, unless one line alone is too long.
func (t *Tape) Head(from, to int64, budget int, render Render) (string, int64) {
	return t.head(from, to, budget, nearlyAll(budget), render)
}

// Whole returns the text of a range, if that fits the budget.
func (t *Tape) Whole(from, to int64, budget int, render Render) (text string, fits bool) {
	text, end := t.head(from, to, budget, 0, render)
	return text, end == to
}

func nearlyAll(budget int) int { return budget - budget/8 }

func (t *Tape) head(from, to int64, budget, enough int, render Render) (string, int64) {
	text, n := fit(to-from, budget, enough, func(n int64) string { return render(from, from+n) },
		func(low, n int64) int64 {
			cut := low
			t.each(from+low, from+n, func(part []byte) {
				if i := bytes.LastIndexByte(part, '\n'); i >= 0 {
					cut = low + int64(i) + 1
				}
				low += int64(len(part))
			})
			return cut
		})
	return text, from + n
}

// Rear is Head from the other end. It returns where the text starts.
func (t *Tape) Rear(from, to int64, budget int, render Render) (string, int64) {
	text, n := fit(to-from, budget, nearlyAll(budget), func(n int64) string { return render(to-n, to) },
		func(low, n int64) int64 {
			cut := low
			t.each(to-n-1, to-low-1, func(part []byte) {
				if i := bytes.IndexByte(part, '\n'); i >= 0 {
					cut = max(cut, n-int64(i))
				}
				n -= int64(len(part))
			})
			return cut
		})
	return text, to - n
}

// fit finds a size of at most total bytes whose text fits the budget, and is all or enough. Raw bytes say little about
// text: a progress bar is a lot of one and little of the other. So it grows, then bisects.
// snap returns the largest size in (low, n] that cuts between lines, or else low.
func fit(total int64, budget, enough int, render func(n int64) string, snap func(low, n int64) int64) (string, int64) {
	var best string
	var size int64
	tooLarge := total + 1
	search := func(snap func(low, n int64) int64) {
		for low, n := size, min(total, int64(budget), tooLarge-1); n > low; {
			cut, had := n, len(best)
			if n < total {
				cut = snap(low, n)
			}
			if cut == low && n-size >= longLine && low-size < longLine && len(render(n)) > max(budget, longLine/2) {
				tooLarge = n // so the rest of an endless line need not be rendered
			} else if cut == low {
				low = n
			} else if text := render(cut); len(text) > budget {
				tooLarge = cut
			} else {
				best, size, low = text, cut, n
			}
			switch {
			case tooLarge > total && size > 0 && len(best) < had+had/4: // the same rows are being drawn again
				if n *= 8; n > total/4 {
					n = total
				}
			case tooLarge > total && len(best) < budget/8:
				n = min(total, 4*n)
			case tooLarge > total:
				n = min(total, 2*n)
			case len(best) >= enough:
				return
			default:
				n = (low + tooLarge) / 2
			}
		}
	}
	search(snap)
	if size < total && strings.TrimSpace(best) == "" {
		search(func(_, n int64) int64 { return n })
	}
	return best, size
}

// Package tape keeps the recent part of a session's raw stream, and replays any range of it.
package tape

import (
	"bytes"
	"slices"
	"sort"

	"pty-mcp/vt"
)

const (
	// checkpointEvery bounds how much must be replayed to reach an offset.
	checkpointEvery = 16 << 10
	// keptHead is how much is saved from a pinned offset when the ring overwrites it.
	keptHead   = 64 << 10
	maxLayouts = 1024
)

// Tape is a ring of bytes addressed by their offset in the stream. It is not safe for concurrent use.
type Tape struct {
	ring        []byte // grows to size, so that an idle session costs little
	size        int
	base, end   int64            // the first offset, and the one after the newest byte
	checkpoints []*vt.Checkpoint // by offset; the first may be older than the ring
	layouts     []*vt.Checkpoint // from just after each change of size or encoding, which the stream doesn't hold
	heads       []head
}

// head is the start of some output that the ring has overwritten.
type head struct {
	pin  int64
	from *vt.Checkpoint
	base int64
	data []byte
}

// New returns a tape that keeps size bytes, for a terminal that has consumed nothing yet.
func New(size int, term *vt.Terminal) *Tape {
	t := &Tape{size: size}
	t.Checkpoint(term)
	t.base = t.checkpoints[0].Offset()
	t.end = t.base
	return t
}

// Size is how many bytes the ring keeps.
func (t *Tape) Size() int64 { return int64(t.size) }

// Start is the offset of the oldest byte in the ring.
func (t *Tape) Start() int64 { return t.end - int64(len(t.ring)) }

// End is the offset after the newest byte.
func (t *Tape) End() int64 { return t.end }

// Append adds what term has just consumed, which must be at most half the ring.
// If that overwrites one of the pins, the bytes after the pin stay readable until it is no longer given.
func (t *Tape) Append(data []byte, term *vt.Terminal, pins ...int64) {
	t.keepHeads(t.end+int64(len(data)-t.size), pins)
	for len(data) > 0 {
		var n int
		if len(t.ring) < t.size {
			n = min(len(data), t.size-len(t.ring))
			if need := len(t.ring) + n; need > cap(t.ring) {
				t.ring = append(make([]byte, 0, t.grown(need)), t.ring...)
			}
			t.ring = append(t.ring, data[:n]...)
		} else {
			n = copy(t.ring[(t.end-t.base)%int64(t.size):], data)
		}
		data, t.end = data[n:], t.end+int64(n)
	}
	if t.end-t.checkpoints[len(t.checkpoints)-1].Offset() >= checkpointEvery {
		t.Checkpoint(term)
	}
}

// grown skips the larger steps, which would only leave garbage behind a flood.
func (t *Tape) grown(need int) int {
	if need > 32<<10 {
		return min(t.size, max(1<<20, 4*need))
	}
	return 2 * need
}

// Trim frees the room that was set aside for more output.
func (t *Tape) Trim() {
	if len(t.ring) < t.size {
		t.ring = slices.Clone(t.ring)
	}
}

func (t *Tape) keepHeads(newStart int64, pins []int64) {
	t.heads = slices.DeleteFunc(t.heads, func(h head) bool { return !slices.Contains(pins, h.pin) })
	for _, pin := range pins {
		// The replay starts at a checkpoint, so that is what must not be lost.
		from := t.checkpointFor(pin)
		base := max(from.Offset(), t.Start())
		if pin >= t.Start() && pin < t.end && base < newStart && t.headAt(pin) == nil {
			t.heads = append(t.heads, head{pin, from, base, t.Bytes(base, min(t.end, pin+keptHead))})
		}
	}
}

// Checkpoint makes replaying from the current end cheap.
func (t *Tape) Checkpoint(term *vt.Terminal) {
	c := term.Checkpoint()
	if n := len(t.checkpoints); n >= 2 && c.Offset()-t.checkpoints[n-2].Offset() < checkpointEvery {
		t.checkpoints = t.checkpoints[:n-1]
	}
	for len(t.checkpoints) > 1 && t.checkpoints[1].Offset() <= t.Start() {
		t.checkpoints = t.checkpoints[1:]
	}
	t.checkpoints = append(t.checkpoints, &c)
}

// LayoutChanged notes that term's size, or the width of its characters, changed at the current end.
func (t *Tape) LayoutChanged(term *vt.Terminal) {
	t.Checkpoint(term)
	t.layouts = slices.DeleteFunc(t.layouts, func(c *vt.Checkpoint) bool { return c.Offset() == t.end })
	t.layouts = append(t.layouts[max(0, len(t.layouts)-maxLayouts):], t.checkpoints[len(t.checkpoints)-1])
}

func (t *Tape) checkpointFor(offset int64) *vt.Checkpoint {
	i := sort.Search(len(t.checkpoints), func(i int) bool { return t.checkpoints[i].Offset() > offset })
	return t.checkpoints[max(0, i-1)]
}

func (t *Tape) headAt(offset int64) *head {
	var best *head
	for i := range t.heads {
		if h := &t.heads[i]; offset >= h.base && offset < h.end() && (best == nil || h.end() > best.end()) {
			best = h
		}
	}
	return best
}

func (h *head) end() int64 { return h.base + int64(len(h.data)) }

// Reach returns how far the stream can be read without a gap from an offset. It is the offset itself
// if that byte is gone.
func (t *Tape) Reach(from int64) int64 {
	for from < t.Start() {
		h := t.headAt(from)
		if h == nil {
			return from
		}
		from = h.end()
	}
	return t.end
}

// each visits the bytes of a range, and stops at a gap.
func (t *Tape) each(from, to int64, visit func([]byte)) {
	for from < to {
		var part []byte
		if from >= t.Start() {
			part = t.ring[(from-t.base)%int64(t.size):]
		} else if h := t.headAt(from); h != nil {
			part = h.data[from-h.base:]
		} else {
			return
		}
		part = part[:min(int64(len(part)), to-from)]
		visit(part)
		from += int64(len(part))
	}
}

// Bytes copies a range, up to the first gap in it.
func (t *Tape) Bytes(from, to int64) []byte {
	out := make([]byte, 0, max(0, min(to, t.Reach(from))-from))
	t.each(from, min(to, t.end), func(part []byte) { out = append(out, part...) })
	return out
}

// HasLineFeed reports whether a range holds one.
func (t *Tape) HasLineFeed(from, to int64) (found bool) {
	t.each(from, to, func(part []byte) { found = found || bytes.IndexByte(part, '\n') >= 0 })
	return found
}

// Tail copies up to the last n bytes, from no earlier than an offset. It returns where they start.
func (t *Tape) Tail(from int64, n int) ([]byte, int64) {
	from = max(from, t.Start(), t.end-int64(n))
	return t.Bytes(from, t.end), from
}

// Replay returns a blank transcript positioned at an offset.
func (t *Tape) Replay(from int64, limit int) *vt.Transcript {
	checkpoint, base := t.checkpointFor(from), t.Start()
	if h := t.headAt(from); h != nil {
		checkpoint, base = h.from, h.base
	}
	tr := vt.NewTranscript(checkpoint, -1)
	if checkpoint.Offset() < base || checkpoint.Offset() > from {
		tr.SkipTo(min(base, from))
	}
	t.Play(tr, from)
	tr.Discard()
	tr.SetLimit(limit)
	return tr
}

// Clip copies a range of the ring onto a tape of its own, which can be played while this one moves on.
// It reuses the memory of an earlier clip, unless that is nil.
func (t *Tape) Clip(from, to int64, spent *Tape) *Tape {
	var ring []byte
	if spent != nil {
		ring = spent.ring[:0]
	}
	ring = slices.Grow(ring, int(to-from))
	t.each(from, to, func(part []byte) { ring = append(ring, part...) })
	return &Tape{ring: ring, size: max(1, len(ring)), base: from, end: to, layouts: slices.Clone(t.layoutsIn(from, to))}
}

func (t *Tape) layoutsIn(from, to int64) []*vt.Checkpoint {
	first := sort.Search(len(t.layouts), func(i int) bool { return t.layouts[i].Offset() >= from })
	last := sort.Search(len(t.layouts), func(i int) bool { return t.layouts[i].Offset() > to })
	return t.layouts[first:max(first, last)]
}

// Play advances a transcript to an offset.
func (t *Tape) Play(tr *vt.Transcript, to int64) {
	for _, layout := range t.layoutsIn(tr.Offset(), to) {
		t.each(tr.Offset(), layout.Offset(), tr.Write)
		tr.Follow(layout)
	}
	t.each(tr.Offset(), to, tr.Write)
	if tr.Offset() < to {
		tr.SkipTo(to)
	}
}

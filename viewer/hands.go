package viewer

import "time"

// hands follows the person's use of the keyboard and mouse, so that no key is taken for what it wasn't meant for.
type hands struct {
	// still is how long they must have rested before a question opens by itself.
	still time.Duration
	// beat is the least time in which a person sees something new, and chooses a key for it.
	beat time.Duration

	last time.Time
	// stray is set from a key that meant nothing to the viewer until the typing pauses. Such text is for somewhere
	// else, so none of its letters may close a session or answer a question.
	stray bool
}

func newHands() hands { return hands{still: 3 * time.Second, beat: 700 * time.Millisecond} }

func (h *hands) note(when time.Time) {
	h.stray, h.last = h.stray && when.Sub(h.last) < h.beat, when
}

func (h *hands) resting() bool { return time.Since(h.last) >= h.still }

package sessions

import (
	"slices"
	"time"
)

const (
	// orderPatience bounds the wait for an earlier input, which may have been refused before it got here.
	orderPatience = time.Second
	keptTokens    = 256
)

// order keeps inputs in the order in which their caller made them, although each travels by itself.
type order struct {
	// begun holds the tokens of the latest inputs that have started to type, or never will.
	begun []string
	// interrupts counts the calls that have pressed ctrl+c and are waiting for its answer.
	interrupts int
}

// awaitEarlier waits for the input before this one to begin. Any input but a key also lets a ctrl+c be
// answered first, because a shell throws away what arrives while it handles one.
func (c *call) awaitEarlier(in Input) {
	o := &c.s.order
	_, _ = c.s.await(c.typing, time.Now().Add(orderPatience), func(time.Time) pause { // mayType reports a cancellation
		return pause{done: (in.After == "" || slices.Contains(o.begun, in.After)) && (in.Kind == Key || o.interrupts == 0), wakeOn: urgent}
	})
}

// markBegun lets the next input go ahead. It is called with the pen held, or as the call gives up.
func (c *call) markBegun() {
	if o := &c.s.order; c.token != "" {
		o.begun = append(slices.Delete(o.begun, 0, max(0, len(o.begun)+1-keptTokens)), c.token)
		c.token = ""
		c.s.events.signal(urgent)
	}
}

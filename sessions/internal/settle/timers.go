package settle

import (
	"time"

	"pty-mcp/sessions/internal/link"
)

const (
	// A timer of up to shortTimer may be a pause in an answer. A longer one is a clock, or a wait for the rest of a mapping.
	shortTimer = 250 * time.Millisecond
	// timersFor is how long after a key such pauses are waited out.
	timersFor = time.Second
)

func isShort(timer time.Duration) bool { return timer > 0 && timer <= shortTimer }

func (q *inquiry) shortTimer() bool { return isShort(q.At.Facts.Rest.Timer) }

// keySetTimer reports whether a full-screen program has a short timer that it didn't have before the key.
// One that it had is the tick of a loop that looks for keys.
func (q *inquiry) keySetTimer() bool {
	return q.At.Painted && q.Input.Screen != nil && q.shortTimer() && !isShort(q.Input.Timer) && q.age() < timersFor
}

// pastTimer is the silence in which a timer that the key has set runs out and the program draws. It is zero without one.
func (q *inquiry) pastTimer(p link.Pace) time.Duration {
	if !q.keySetTimer() {
		return 0
	}
	return q.At.Facts.Rest.Timer + likely(p)
}

// timerDue reports whether a timer may run out within the silence that a redraw would otherwise need.
func (q *inquiry) timerDue() bool {
	timer := q.At.Facts.Rest.Timer
	return q.shortTimer() && (timer != q.Input.Timer || timer <= 2*LikelyQuiet)
}

// soundAsleep reports whether waiting for that silence would prove no more than the kernel does.
func (q *inquiry) soundAsleep() bool {
	return q.activity() == link.Listening && q.At.Facts.Rest.Undisturbed && !q.timerDue()
}

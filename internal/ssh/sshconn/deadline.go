package sshconn

import "time"

// deadline is a timer that can be paused while a person answers a question. One goroutine uses it.
type deadline struct {
	timer *time.Timer
	since time.Time
	left  time.Duration
}

func newDeadline(limit time.Duration, expire func()) *deadline {
	return &deadline{timer: time.AfterFunc(limit, expire), since: time.Now(), left: limit}
}

func (d *deadline) pause() {
	d.timer.Stop()
	d.left -= time.Since(d.since)
}

func (d *deadline) resume() {
	d.since = time.Now()
	d.timer.Reset(d.left)
}

package sshconn

import (
	"net"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

// silentIntervals in a row mean a dead link, which is thus noticed within one interval more.
const silentIntervals = 3

// wire notes what reading from a connection has shown.
type wire struct {
	net.Conn
	heard, broken atomic.Bool
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.heard.Store(true)
	}
	if err != nil {
		w.broken.Store(true)
	}
	return n, err
}

// keepAlive probes the target, and so every hop before it. Any data counts as life: on a slow link a reply queues behind output.
func (c *Conn) keepAlive(w *wire) {
	// A request hangs on a dead link, so the judging is done apart from it.
	c.everyInterval(func() {
		start := time.Now()
		if _, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil); err == nil {
			c.noteRoundTrip(time.Since(start))
		}
	})
	silent := 0
	c.everyInterval(func() {
		silent++
		if w.heard.Swap(false) {
			silent = 0
		}
		if silent == silentIntervals {
			c.end(fault.New(fault.SSHConnectFailed, "%s stopped answering keepalives; check the network and connect again", c.Target))
		}
	})
}

func (c *Conn) everyInterval(do func()) {
	c.tasks.Go(func() {
		for {
			select {
			case <-time.After(c.limits.keepalive):
				do()
			case <-c.Done():
				return
			}
		}
	})
}

// RoundTrip estimates the link's latency. It is zero before the first session or keepalive.
func (c *Conn) RoundTrip() time.Duration { return time.Duration(c.roundTrip.Load()) }

// noteRoundTrip believes a faster sample at once and a slower one by degrees, since that may only have been queued.
func (c *Conn) noteRoundTrip(sample time.Duration) {
	if old := c.RoundTrip(); old != 0 && sample > old {
		sample = old + (sample-old)/4
	}
	c.roundTrip.Store(int64(sample))
}

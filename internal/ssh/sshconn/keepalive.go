package sshconn

import (
	"net"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

// silentIntervals is how many keepalive intervals in a row may pass with no data before the link counts as dead.
const silentIntervals = 3

// watchedConn records whether data has arrived on a connection, and whether a read has failed.
type watchedConn struct {
	net.Conn
	gotData, broken atomic.Bool
}

func (w *watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.gotData.Store(true)
	}
	if err != nil {
		w.broken.Store(true)
	}
	return n, err
}

// keepAlive probes the target, and so every hop before it. Any data shows that the link is alive, because on a
// slow one the reply queues behind output.
func (c *Conn) keepAlive(w *watchedConn) {
	// A request hangs on a dead link, so one goroutine sends and another counts the silence.
	c.everyInterval(func() {
		start := time.Now()
		if _, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil); err == nil {
			c.noteRoundTrip(time.Since(start))
		}
	})
	silent := 0
	c.everyInterval(func() {
		silent++
		if w.gotData.Swap(false) {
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

// noteRoundTrip updates the estimate. A faster sample replaces it; a slower one moves it only a quarter of the way,
// since that reply may just have been queued behind output.
func (c *Conn) noteRoundTrip(sample time.Duration) {
	if old := c.RoundTrip(); old != 0 && sample > old {
		sample = old + (sample-old)/4
	}
	c.roundTrip.Store(int64(sample))
}

package rpc

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSilenceIncludesTheTimeThatTheMachineSlept(t *testing.T) {
	inWorld(t, func(w *world) {
		var slept atomic.Int64
		awake := w.client.wallClock
		w.client.pings, w.client.wallClock = true, func() int64 { return awake() + slept.Load() }
		w.must(w.client.Connect(w.Context()))
		time.Sleep(2 * deadAfter)
		synctest.Wait()
		if !w.client.Connected() {
			w.Fatal("a link that answers was given up")
		}
		w.set(func() { w.delay = time.Hour })
		slept.Store(time.Hour.Milliseconds())
		time.Sleep(pingEvery)
		synctest.Wait()
		if w.client.Connected() {
			w.Error("a link that has been silent for an hour counts as alive")
		}
	})
}

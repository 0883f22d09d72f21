package wait

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

func TestWaitsOnASilentJobShareThePolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waits = 150
		var probes, activity atomic.Int64
		activity.Store(int64(link.Sleeping))
		w := newWaiter(linktest.New().WithKernel(func() link.Facts {
			probes.Add(1)
			return link.Facts{Known: true, Canonical: true, Echo: true, Activity: link.Activity(activity.Load())}
		}))
		w.Monitor.Unlock()
		time.Sleep(time.Second)

		var all sync.WaitGroup
		var answered atomic.Int64
		start := func(ctx context.Context) {
			all.Go(func() {
				w.Monitor.Lock()
				defer w.Monitor.Unlock()
				if outcome, _ := w.AwaitAnswer(ctx, time.Now().Add(time.Hour), Settled); outcome.Done {
					answered.Add(1)
				}
			})
			synctest.Wait()
		}
		first, cancel := context.WithCancel(t.Context())
		start(first)
		for range waits {
			start(t.Context())
		}
		probes.Store(0)
		if time.Sleep(time.Minute); probes.Load() >= waits {
			t.Errorf("the kernel was asked %d times in a minute", probes.Load())
		}

		cancel() // another must take the polling over
		synctest.Wait()
		activity.Store(int64(link.Reading))
		if time.Sleep(10 * time.Second); answered.Load() != waits {
			t.Errorf("%d waits saw the job begin to read", answered.Load())
		}
		all.Wait()
	})
}

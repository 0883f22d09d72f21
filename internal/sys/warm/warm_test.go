package warm

import (
	"sync"
	"testing"
	"testing/synctest"
)

func TestOneGoroutineIsKeptAndNoWorkWaitsForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all sync.WaitGroup
		spawned := 0
		s := New(func(run func()) { spawned++; all.Go(run) })
		burst := func(size, wantSpawned int) {
			var started sync.WaitGroup
			started.Add(size)
			for range size {
				s.Go(func() { started.Done(); started.Wait() })
			}
			started.Wait()
			if synctest.Wait(); spawned != wantSpawned {
				t.Errorf("%d goroutines have been made, want %d", spawned, wantSpawned)
			}
		}
		burst(1, 1)
		burst(1, 1)
		burst(5, 5)
		burst(5, 9)
		s.Close()
		all.Wait()
	})
}

package monitor

import (
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

func TestEventWhileTheConditionHasLetGoIsNotMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Monitor
		m.Lock()
		defer m.Unlock()
		start, happened := time.Now(), false
		done, _ := m.Await(t.Context(), start.Add(time.Hour), func(time.Time) Pause {
			seen := happened
			m.Unlocked(func() {
				m.Lock()
				defer m.Unlock()
				happened = true
				m.Signal(Rare)
			})
			return Pause{Done: seen, WakeOn: Urgent}
		})
		if !done || time.Since(start) > 0 {
			t.Errorf("done is %v after %v", done, time.Since(start))
		}
	})
}

func TestOutputDoesNotWakeAWaitForSomethingUrgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Monitor
		m.Lock()
		defer m.Unlock()
		go func() {
			m.Lock()
			defer m.Unlock()
			m.Signal(Output)
		}()
		asked := 0
		done, err := m.Await(t.Context(), time.Now().Add(time.Second), func(time.Time) Pause {
			asked++
			return Pause{WakeOn: Urgent}
		})
		if done || err != nil || asked != 2 {
			t.Errorf("asked %d times, want at the start and the deadline (%v, %v)", asked, done, err)
		}
	})
}

func TestLockIsWantedOnlyWhileAGoroutineWaitsForIt(t *testing.T) {
	var m Monitor
	if m.Lock(); m.Wanted() {
		t.Error("wanted by its holder")
	}
	taken := make(chan bool)
	go func() {
		m.Lock()
		defer m.Unlock()
		taken <- m.Wanted()
	}()
	testenv.Eventually(t, "the waiter", m.Wanted)
	if m.Unlock(); <-taken {
		t.Error("still wanted once it was taken")
	}
}

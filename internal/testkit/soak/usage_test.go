package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// heapMargin allows for the daemon's memory of up to 65,536 request ids, which is about 3 MB.
const heapMargin = 5 << 20

// usage is what the process holds. Descriptors and children are zero where there is no /proc.
type usage struct {
	goroutines, descriptors, children int
	heap                              uint64
}

func (u usage) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d children, %.2f MiB of heap",
		u.goroutines, u.descriptors, u.children, float64(u.heap)/(1<<20))
}

func (u usage) exceeds(base usage) bool {
	return u.goroutines > base.goroutines || u.descriptors > base.descriptors || u.children > base.children ||
		u.heap > base.heap+heapMargin
}

// steadyUsage waits for the counts to stop changing, because connections and programs end after their sessions.
func steadyUsage() usage {
	last := counts()
	for same := 0; same < 5; same++ {
		time.Sleep(100 * time.Millisecond)
		if now := counts(); now != last {
			last, same = now, -1
		}
	}
	// Counted first, so that a finalizer can't hide a descriptor. The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	last.heap = memory.HeapAlloc
	return last
}

func counts() usage {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	u := usage{goroutines: runtime.NumGoroutine(), descriptors: len(descriptors)}
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	parent := fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())
	for _, path := range paths {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), parent) {
			u.children++
		}
	}
	return u
}

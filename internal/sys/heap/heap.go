// Package heap keeps a program's memory close to what it has in use.
package heap

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// gcPercent is low because most of the heap is output buffers, which hold no pointers, so collecting often is cheap.
	gcPercent = 40
	// quiet is how long after the last work the memory is given back.
	quiet = time.Second
	// smallHeap is not worth a collection, nor the page faults of the next call.
	smallHeap = 8 << 20
)

// release is nil in a program that has not called Tune. It runs only after Used, so never periodically.
var release atomic.Pointer[time.Timer]

// Tune is for a program's main function, since it affects the whole process. It does nothing if GOGC is set.
func Tune() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	timer := time.AfterFunc(quiet, giveBack)
	timer.Stop()
	release.Store(timer)
}

// Used says that some work has ended. If no more follows, its garbage goes back to the system. The runtime collects
// only when it needs room or every two minutes, and is slow to return what it has freed.
func Used() {
	if timer := release.Load(); timer != nil {
		timer.Reset(quiet)
	}
}

func giveBack() {
	held := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(held)
	if held[0].Value.Uint64()+held[1].Value.Uint64() > smallHeap {
		debug.FreeOSMemory()
	}
}

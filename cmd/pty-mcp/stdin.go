package main

import (
	"fmt"
	"os"
	"syscall"
)

// polled opens a pipe again, so that reading it waits in Go's poller. A thread that waits in a read keeps the runtime's
// monitor thread busy, which slows a quick command. Any other input is returned as it is: making it non-blocking would
// change it for every process that shares it, and they may be writing to it.
func polled(in *os.File) *os.File {
	if info, err := in.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		if again, err := os.OpenFile(fmt.Sprint("/proc/self/fd/", in.Fd()), os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			return again
		}
	}
	return in
}

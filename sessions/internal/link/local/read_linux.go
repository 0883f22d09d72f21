package local

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// readUnwatched reads a non-blocking descriptor without telling the Go runtime. Telling it wakes its monitor thread,
// which then polls many times a millisecond and takes the processor from the shell. That thread is also what preempts
// goroutines, so this is not for work that may go on and on.
func readUnwatched(fd int, buffer []byte) (int, error) {
	n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

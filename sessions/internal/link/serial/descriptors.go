package serial

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxUnusedDescriptors is how many unused numbers in a row end a search for descriptors. The kernel always gives
// out the lowest free number, so a new descriptor lies beyond such a gap only if that many have just been closed.
const maxUnusedDescriptors = 4096

// withCloseOnExec calls open, and keeps the descriptors that it opens from being inherited by child processes.
// The serial library opens the port and a pipe without close-on-exec, and doesn't say which descriptors they are.
// No process can start until open returns, so open must not start one.
func withCloseOnExec(open func()) {
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	before := inheritableDescriptors()
	open()
	for _, fd := range inheritableDescriptors() {
		if !slices.Contains(before, fd) {
			syscall.CloseOnExec(fd)
		}
	}
}

// inheritableDescriptors tries each number in turn, because FreeBSD's /dev/fd lists only the first three.
func inheritableDescriptors() (fds []int) {
	for fd, lastOpen := 0, 0; fd-lastOpen <= maxUnusedDescriptors; fd++ {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err != nil {
			continue
		}
		lastOpen = fd
		if flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit waits in the runtime's poller for a child that has not been collected, since the system call would block a
// thread for each session. It returns at once if the kernel is older than 5.10 or has no descriptor to spare.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	process := os.NewFile(uintptr(fd), "pidfd")
	defer process.Close()
	raw, _ := process.SyscallConn() // fails only for a nil file
	// After a failure, the caller's own wait blocks instead.
	_ = raw.Read(func(fd uintptr) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready > 0 || err != nil
	})
}

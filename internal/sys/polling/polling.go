// Package polling decides whether a file is in Go's poller. Only there can Close or a deadline interrupt a read.
package polling

import (
	"os"

	"golang.org/x/sys/unix"
)

// Reopen closes a file and returns a copy. Go polls a new file only if it is non-blocking.
func Reopen(file *os.File, polled bool) (*os.File, error) {
	defer func() { _ = file.Close() }()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, polled); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

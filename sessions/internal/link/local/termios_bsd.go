//go:build !linux

package local

import "golang.org/x/sys/unix"

// maxLine is the longest line, without its newline, that the driver's line mode passes on whole.
const maxLine = 1022

func flushInput(fd int) error {
	const fread = 1
	return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, fread)
}

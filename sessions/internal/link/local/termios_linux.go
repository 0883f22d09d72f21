package local

import "golang.org/x/sys/unix"

// maxLine is the longest line, without its newline, that the driver's line mode passes on whole.
const maxLine = 4095

const getTermios = unix.TCGETS

func flushInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

// enableUTF8 makes a backspace in line mode erase a whole character.
func enableUTF8(fd int) {
	if t, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
		t.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(fd, unix.TCSETS, t) // the terminal works without it
	}
}

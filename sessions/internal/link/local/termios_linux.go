package local

import "golang.org/x/sys/unix"

// maxLine is the longest line, without its newline, that the driver's line mode passes on whole.
const maxLine = 4095

func flushInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

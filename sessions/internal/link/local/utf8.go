package local

import (
	"os"

	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

// iutf8 is the same bit on Linux, macOS and FreeBSD 14. x/sys has no name for it on FreeBSD, where older versions don't use it.
const iutf8 = 0x4000

// enableUTF8 makes a backspace in line mode erase a whole character.
func enableUTF8(slave *os.File) {
	_ = link.Control(slave, func(fd int) error { // the terminal works without it
		t, err := unix.IoctlGetTermios(fd, link.GetTermios)
		if err != nil {
			return err
		}
		t.Iflag |= iutf8
		return unix.IoctlSetTermios(fd, link.SetTermios, t)
	})
}

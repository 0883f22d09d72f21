//go:build !linux

package link

import "golang.org/x/sys/unix"

// The requests that read and change a terminal's settings.
const GetTermios, SetTermios = unix.TIOCGETA, unix.TIOCSETA

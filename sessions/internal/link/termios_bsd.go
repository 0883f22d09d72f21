//go:build !linux

package link

import "golang.org/x/sys/unix"

// The requests that read and change a terminal's settings.
const (
	GetTermios = unix.TIOCGETA
	SetTermios = unix.TIOCSETA
)

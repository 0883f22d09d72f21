package link

import "golang.org/x/sys/unix"

// The requests that read and change a terminal's settings.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)

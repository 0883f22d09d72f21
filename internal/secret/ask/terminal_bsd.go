//go:build darwin || freebsd

package ask

import "golang.org/x/sys/unix"

const (
	getModes         = unix.TIOCGETA
	flushAndSetModes = unix.TIOCSETAF
)

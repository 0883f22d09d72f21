package ask

import "golang.org/x/sys/unix"

const (
	getModes         = unix.TCGETS
	flushAndSetModes = unix.TCSETSF
)

//go:build !freebsd

package serial

import (
	"os"

	bugst "go.bug.st/serial"
)

var openLine = bugst.Open

func changeLine(port bugst.Port, _ *os.File, mode *bugst.Mode) error { return port.SetMode(mode) }

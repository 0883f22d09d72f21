//go:build !freebsd

package serial

import bugst "go.bug.st/serial"

var openLine = bugst.Open

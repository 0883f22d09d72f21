package serial

import (
	"fmt"
	"os"

	bugst "go.bug.st/serial"
	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

// openLine opens a port and then sets its speed and framing itself. On FreeBSD the library knows only the standard
// rates, and writes the rate over the control flags, which changes the framing and can turn the receiver off.
func openLine(path string, mode *bugst.Mode) (bugst.Port, error) {
	// This comes first, because the library's lock keeps later openers out.
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	port, err := bugst.Open(path, &bugst.Mode{Parity: mode.Parity})
	if err != nil {
		return nil, err
	}
	err = setLine(fd, mode)
	if err != nil {
		_ = port.Close()
		return nil, fmt.Errorf("it doesn't take these line settings (%w)", err)
	}
	return port, nil
}

func changeLine(_ bugst.Port, data *os.File, mode *bugst.Mode) error {
	return link.Control(data, func(fd int) error { return setLine(fd, mode) })
}

func setLine(fd int, mode *bugst.Mode) error {
	line, err := unix.IoctlGetTermios(fd, unix.TIOCGETA)
	if err == nil {
		line.Cflag = line.Cflag&unix.CRTSCTS | unix.CREAD | unix.CLOCAL | unix.HUPCL |
			map[int]uint32{5: unix.CS5, 6: unix.CS6, 7: unix.CS7, 8: unix.CS8}[mode.DataBits] |
			map[bugst.Parity]uint32{bugst.EvenParity: unix.PARENB, bugst.OddParity: unix.PARENB | unix.PARODD}[mode.Parity] |
			map[bugst.StopBits]uint32{bugst.TwoStopBits: unix.CSTOPB}[mode.StopBits]
		line.Ispeed, line.Ospeed = uint32(mode.BaudRate), uint32(mode.BaudRate)
		err = unix.IoctlSetTermios(fd, unix.TIOCSETA, line)
	}
	return err
}

package serial

import (
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A pty keeps the speed, the stop bits and the kind of parity, though it always has 8 bits and no parity bit.
func TestOfferedSettingsReachTheKernel(t *testing.T) {
	for _, c := range []struct {
		Config
		flags uint32
	}{
		{Config{BaudRate: 50, DataBits: 5, Parity: "even", StopBits: 2}, unix.CSTOPB},
		{Config{BaudRate: 74880, DataBits: 6, Parity: "odd", StopBits: 1}, unix.PARODD},
		{Config{BaudRate: 115200, DataBits: 7, Parity: "mark"}, unix.CMSPAR | unix.PARODD},
		{Config{BaudRate: 20_000_000, Parity: "space"}, unix.CMSPAR},
	} {
		master, slave, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = master.Close(), slave.Close() })
		c.Device = slave.Name()
		t.Setenv("PTY_MCP_SERIAL_ALLOW", c.Device)
		port, err := Open(t.Context(), c.Config, 24, 80)
		if err != nil {
			t.Fatal(err)
		}
		line, err := unix.IoctlGetTermios(int(slave.Fd()), unix.TCGETS2)
		port.Close()
		if err != nil || int(line.Ospeed) != c.BaudRate || line.Cflag&(unix.CSTOPB|unix.PARODD|unix.CMSPAR) != c.flags {
			t.Errorf("%+v gave %+v, %v", c.Config, line, err)
		}
	}
}

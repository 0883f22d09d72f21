package serial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bugst "go.bug.st/serial"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/sys/filelock"
	"pty-mcp/sessions/internal/link"
)

// device is one opening of a port. The library sets the line up and drives its signals. The data goes
// through a descriptor of our own, because the library's Write can't be interrupted, and its Read panics
// above descriptor 1023 and may touch one that has been closed and reused.
type device struct {
	data     *os.File
	baudRate atomic.Int64
	// flowControl holds a string.
	flowControl atomic.Value

	mu      sync.Mutex // keeps a signal from reaching a closed descriptor
	control bugst.Port // nil once closed
}

// openControl is replaced by tests, since a pty has no modem lines.
var openControl = openLine

// openLocal opens a port of this machine with all its settings.
func openLocal(ctx context.Context, c Config, mode bugst.Mode) (_ connection, warning string, err error) {
	d, err := openDevice(c.Device, &mode)
	if err != nil {
		return nil, "", err
	}
	d.baudRate.Store(int64(mode.BaudRate))
	for name, off := range map[string]bool{"dtr": c.DTROff, "rts": c.RTSOff} {
		if off && d.signal(func(port bugst.Port) error { return modemLine[name](port, false) }) != nil {
			warning = "dtr and rts were not set, since this port has no modem lines"
		}
	}
	if c.FlowControl != "" && c.FlowControl != link.FlowNone { // the library has turned it off
		if err := d.setFlowControl(ctx, c.FlowControl); err != nil {
			d.Close()
			return nil, "", err
		}
	}
	return d, warning, nil
}

func openDevice(name string, mode *bugst.Mode) (*device, error) {
	path, err := resolve(name)
	if err != nil {
		return nil, err
	}
	data, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, explain(err)
	}
	// The lock comes before any setting changes. Unlike the library's, it stops root too; tio and picocom take it.
	err = filelock.Try(data)
	d := &device{data: data}
	if err == nil {
		withCloseOnExec(func() { d.control, err = openControl(path, mode) })
	}
	if err != nil {
		_ = data.Close()
		return nil, explain(err)
	}
	return d, nil
}

func explain(err error) error {
	portErr, fromLibrary := errors.AsType[*bugst.PortError](err)
	switch {
	case errors.Is(err, syscall.EBUSY), errors.Is(err, filelock.ErrHeld), fromLibrary && portErr.Code() == bugst.PortBusy:
		return errors.New("it is busy; close the session or the program (screen, tio, ModemManager) that has it open")
	case errors.Is(err, fs.ErrPermission), fromLibrary && portErr.Code() == bugst.PermissionDenied:
		return errors.New("permission denied; add this user to the dialout group (uucp on Arch, dialer on FreeBSD) and log in again")
	case fromLibrary:
		return fmt.Errorf("it is not a serial port, or doesn't take these line settings (%w)", err)
	}
	return err
}

func (d *device) signal(do func(bugst.Port) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.control == nil {
		return fs.ErrClosed
	}
	return do(d.control)
}

var modemLine = map[string]func(bugst.Port, bool) error{"dtr": bugst.Port.SetDTR, "rts": bugst.Port.SetRTS}

func (d *device) pulse(_ context.Context, name string, level bool) error {
	return d.signal(func(port bugst.Port) error {
		if err := modemLine[name](port, !level); err != nil {
			return fmt.Errorf("%w; its adapter may lack that line", err)
		}
		time.Sleep(pulseLength) // never cut short: the line must return
		return modemLine[name](port, level)
	})
}

func (d *device) sendBreak(context.Context) error {
	return d.signal(func(port bugst.Port) error { return port.Break(breakLength) })
}

func (d *device) setMode(_ context.Context, mode bugst.Mode) error {
	err := d.signal(func(port bugst.Port) error { return changeLine(port, d.data, &mode) })
	if err == nil {
		d.baudRate.Store(int64(mode.BaudRate))
	}
	return err
}

func (d *device) setFlowControl(_ context.Context, kind string) error {
	const xon, xoff = 0x11, 0x13
	return link.Control(d.data, func(fd int) error {
		line, err := unix.IoctlGetTermios(fd, link.GetTermios)
		if err != nil {
			return err
		}
		line.Cflag &^= unix.CRTSCTS
		line.Iflag &^= unix.IXON | unix.IXOFF | unix.IXANY
		switch kind {
		case link.FlowRTSCTS:
			line.Cflag |= unix.CRTSCTS
		case link.FlowXONXOFF:
			line.Iflag |= unix.IXON | unix.IXOFF
			line.Cc[unix.VSTART], line.Cc[unix.VSTOP] = xon, xoff
		}
		if err := unix.IoctlSetTermios(fd, link.SetTermios, line); err != nil {
			return err
		}
		d.flowControl.Store(kind)
		return nil
	})
}

func (d *device) pace() link.Pace {
	gap := usbLatency + 4*charTime(int(d.baudRate.Load()))
	return link.Pace{Gap: gap, RoundTrip: 2 * gap}
}

func (d *device) Read(buffer []byte) (int, error) { return d.data.Read(buffer) }

// Resize does nothing: a serial line can't tell the device.
func (*device) Resize(int, int) {}

func (d *device) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.control != nil {
		_ = d.control.ResetOutputBuffer() // or closing waits for a stalled line to drain
		_, _ = d.control.Close(), d.data.Close()
		d.control = nil
	}
}

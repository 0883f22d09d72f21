package serial

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	bugst "go.bug.st/serial"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/sys/filelock"
	"pty-mcp/sessions/internal/link"
)

// device is one opening of a port. The library sets the line up and drives its signals. The data goes
// through a descriptor of our own, because the library's Write can't be interrupted, and its Read panics
// above descriptor 1023 and may touch one that has been closed and reused.
type device struct {
	data *os.File

	mu      sync.Mutex // keeps a signal from reaching a closed descriptor
	control bugst.Port // nil once closed
}

// openControl is replaced by tests, since a pty has no modem lines.
var openControl = openLine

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

// unsent returns how many bytes are still on their way out.
func (d *device) unsent() int {
	var n int
	_ = link.Control(d.data, func(fd int) (err error) {
		n, err = unix.IoctlGetInt(fd, unix.TIOCOUTQ)
		return err
	})
	return int(int32(n))
}

func (d *device) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.control != nil {
		_ = d.control.ResetOutputBuffer() // or closing waits for a stalled line to drain
		_, _ = d.control.Close(), d.data.Close()
		d.control = nil
	}
}

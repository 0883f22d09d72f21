package ask

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/secret"
)

const (
	terminalPath = "/dev/tty"
	// macOS can't poll /dev/tty, so a read that never blocks is retried this often.
	readInterval = 25 * time.Millisecond
)

type terminal struct {
	fd    int
	modes unix.Termios
}

func openTerminal() (*terminal, error) {
	fd, err := unix.Open(terminalPath, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, secret.ErrNobody
	}
	t := &terminal{fd: fd}
	modes, ok := t.usable()
	if !ok {
		t.close()
		return nil, secret.ErrNobody
	}
	t.modes = *modes
	return t, nil
}

func (t *terminal) close() { _ = unix.Close(t.fd) }

// usable returns the terminal's modes, and whether it is in line mode with us in the foreground. If not, another
// program would compete for the keys, and might send them to the model.
func (t *terminal) usable() (*unix.Termios, bool) {
	modes, err := unix.IoctlGetTermios(t.fd, getModes)
	if err != nil || modes.Lflag&unix.ICANON == 0 {
		return nil, false
	}
	group, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return modes, err == nil && group == own
}

func (t *terminal) print(text string) { _, _ = unix.Write(t.fd, []byte(text)) }

func askTerminal(ctx context.Context, q secret.Question) ([]byte, error) {
	t, err := openTerminal()
	if err != nil {
		return nil, err
	}
	defer t.close()
	quiet := t.modes
	// The interrupt key ends the line, so that it cancels the question and doesn't kill the client.
	quiet.Lflag &^= unix.ECHO | unix.ECHONL | unix.ISIG
	quiet.Iflag |= unix.ICRNL
	quiet.Cc[unix.VEOL] = quiet.Cc[unix.VINTR]
	if unix.IoctlSetTermios(t.fd, flushAndSetModes, &quiet) != nil {
		return nil, secret.ErrNobody
	}
	defer func() {
		// A program that took the terminal over has set its own modes.
		if _, ok := t.usable(); ok {
			// Flushing discards a half-typed secret, which the terminal's next reader would otherwise get.
			_ = unix.IoctlSetTermios(t.fd, flushAndSetModes, &t.modes)
			t.print("\n")
		}
	}()
	t.print("\n" + questionText(q) + "\nSecret (Ctrl+C cancels): ")
	return t.readLine(ctx)
}

func (t *terminal) readLine(ctx context.Context) ([]byte, error) {
	line := new(buffer)
	defer line.zero()
	tick := time.NewTicker(readInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-tick.C:
		}
		if _, ok := t.usable(); !ok {
			return nil, errors.New("another program took over the terminal")
		}
		n, err := unix.Read(t.fd, line.data[:])
		switch {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
		case err != nil || n == 0 || line.data[n-1] != '\n':
			return nil, secret.ErrCancelled
		default:
			return trimLineEnd(line.data[:n]), nil
		}
	}
}

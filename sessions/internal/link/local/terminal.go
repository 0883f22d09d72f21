package local

import (
	"cmp"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// openTerminal opens a pseudo-terminal with only its master in Go's poller, so that Close or a deadline can interrupt that.
// A slave in the poller would wake a thread of ours at each of the program's writes, which slows the program.
func openTerminal() (master, slave *os.File, err error) {
	if master, slave, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	master, masterErr := reopen(master, true)
	slave, slaveErr := reopen(slave, false)
	if err = cmp.Or(masterErr, slaveErr); err != nil {
		_, _ = master.Close(), slave.Close() // either may be nil
		return nil, nil, err
	}
	return master, slave, nil
}

// reopen closes a file and returns a copy. Go polls a new file only if it is non-blocking.
func reopen(file *os.File, polled bool) (*os.File, error) {
	defer func() { _ = file.Close() }()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, polled); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

package local

import (
	"cmp"
	"os"

	"github.com/creack/pty"

	"pty-mcp/internal/sys/polling"
)

// openTerminal opens a pseudo-terminal with only its master in Go's poller, so that Close or a deadline can interrupt that.
// A slave in the poller would wake a thread of ours at each of the program's writes, which slows the program.
func openTerminal() (master, slave *os.File, err error) {
	if master, slave, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	master, masterErr := polling.Reopen(master, true)
	slave, slaveErr := polling.Reopen(slave, false)
	if err = cmp.Or(masterErr, slaveErr); err != nil {
		_, _ = master.Close(), slave.Close() // either may be nil
		return nil, nil, err
	}
	return master, slave, nil
}

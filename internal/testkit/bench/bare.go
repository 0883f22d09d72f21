package main

import (
	"bytes"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
)

// bare is a shell on a PTY whose output is thrown away: the most that any terminal could do.
type bare struct {
	cmd    *exec.Cmd
	master *os.File
	buffer []byte
}

func startBare() bare {
	b := bare{cmd: exec.Command("bash"), buffer: make([]byte, 64<<10)}
	b.master = must(pty.StartWithSize(b.cmd, &pty.Winsize{Rows: rows, Cols: cols}))
	b.await()
	return b
}

func (b bare) close() {
	_ = b.master.Close()
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}

func (b bare) read() []byte { return b.buffer[:must(b.master.Read(b.buffer))] }

func (b bare) await() {
	for tail := []byte{}; !bytes.HasSuffix(tail, []byte(prompt)); {
		got := b.read()
		tail = append(tail[max(0, len(tail)-len(prompt)):], got[max(0, len(got)-len(prompt)):]...)
	}
}

func (b bare) run(command string) {
	must(b.master.WriteString(command + "\r"))
	b.await()
}

func (b bare) interrupt() time.Duration {
	must(b.master.WriteString("yes\r"))
	for start := time.Now(); time.Since(start) < headStart; {
		b.read()
	}
	return timed(func() {
		must(b.master.WriteString("\x03"))
		b.await()
	})()
}

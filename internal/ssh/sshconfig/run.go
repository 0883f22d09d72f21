package sshconfig

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// capped keeps the start of what is written to it.
type capped struct {
	data []byte
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	n := min(len(p), maxConfigBytes-len(c.data))
	c.data, c.full = append(c.data, p[:n]...), c.full || n < len(p)
	return len(p), nil
}

// run keeps a program away from our terminal, and ends its children too when ctx does.
func run(ctx context.Context, name string, args ...string) (stdout, stderr string, err error) {
	var out, errs capped
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second
	// A Match exec command may leave a daemon that holds the pipes.
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if err == nil && out.full {
		err = errors.New("too much output")
	}
	return string(out.data), string(errs.data), err
}

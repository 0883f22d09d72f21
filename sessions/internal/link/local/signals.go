package local

import (
	"bytes"
	"context"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
)

// hangUpGrace is how long a program has to leave after the hang-up.
const hangUpGrace = time.Second

// Close hangs up, then kills a program or foreground job that stays. Jobs under nohup live on.
func (p *PTY) Close() {
	p.closing.Do(func() {
		defer p.Started()
		front := p.foregroundGroup()
		stay, ended := p.procs.attached(front), p.hasExited()
		_, _ = p.master.Close(), p.slave.Close()
		if ended {
			return
		}
		hangUp(-front)
		hangUp(p.pid)
		if !p.traits.StartsShell { // bash, zsh and fish pass it on to the jobs that they haven't disowned
			p.procs.eachInSession(hangUp)
		}
		if stay == nil && front != p.pid {
			stay = []int{-front}
		}
		deadline := time.Now().Add(hangUpGrace)
		select {
		case <-p.exited:
		case <-time.After(hangUpGrace):
			p.procs.eachInSession(hangUp)
			kill(p.pid, syscall.SIGKILL)
			<-p.exited
		}
		for _, pid := range stay {
			for p.procs.lives(pid) {
				if time.Now().After(deadline) {
					kill(pid, syscall.SIGKILL)
					break
				}
				time.Sleep(5 * time.Millisecond) // it is not our child, so there is no event to wait for
			}
		}
	})
}

func hangUp(pid int) {
	kill(pid, syscall.SIGHUP)
	kill(pid, syscall.SIGCONT)
}

// kill never passes on 0 or -1, which would signal us or everything.
func kill(pid int, sig syscall.Signal) {
	if pid > 1 || pid < -1 {
		_ = syscall.Kill(pid, sig) // it may have gone already
	}
}

// Signal sends "sigterm" or "sigkill" to the foreground job, and spares an interactive shell.
func (p *PTY) Signal(_ context.Context, name string) error {
	sig, ok := map[string]syscall.Signal{"sigterm": syscall.SIGTERM, "sigkill": syscall.SIGKILL}[name]
	if !ok {
		return link.ErrNoSuchSignal
	}
	front := p.foregroundGroup()
	if front <= 1 {
		return fault.New(fault.SessionClosed, "the program has ended")
	}
	// A subshell has its shell's command line. It may be about to exec, so the order matters.
	if !p.procs.isFork(front) && p.isInteractiveShell(front) {
		return fault.New(fault.InvalidParams, "no job is in the foreground, only the shell; use ctrl+c, or close_session to end it")
	}
	kill(-front, sig)
	kill(-front, syscall.SIGCONT)
	return nil
}

// isInteractiveShell looks at a process's command line. Without one, only a shell that we started counts.
func (p *PTY) isInteractiveShell(pid int) bool {
	line, ours := p.job.commandLine(pid), pid == p.pid && p.traits.StartsShell
	return link.IsInteractiveShell(line) || ours && (len(line) == 0 || bytes.Contains(line, []byte("--init-command")))
}

// clearWayForInterrupt drops input that the program hasn't read. The driver does so too when it sees
// the interrupt character, but it never sees one that is queued behind a full buffer.
func (p *PTY) clearWayForInterrupt(b byte) {
	_ = link.Control(p.slave, func(fd int) error {
		t, err := unix.IoctlGetTermios(fd, link.GetTermios)
		if err == nil && t.Lflag&unix.ISIG != 0 && t.Lflag&unix.NOFLSH == 0 && t.Cc[unix.VINTR] == b {
			return flushInput(fd)
		}
		return err
	})
}

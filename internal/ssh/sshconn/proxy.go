package sshconn

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lastbytes"
)

// proxy is a connection through a ProxyCommand's standard input and output.
type proxy struct {
	net.Conn
	cmd    *exec.Cmd
	stderr lastbytes.Buffer
	stop   sync.Once
}

func startProxy(command string) (*proxy, error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer near.Close()
	defer far.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	p := &proxy{Conn: conn, cmd: exec.Command("/bin/sh", "-c", command)}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = far, far, &p.stderr
	// Its own session keeps it off the client's terminal, and lets its children be ended with it.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.cmd.WaitDelay = time.Second
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("ProxyCommand: %w", err), conn.Close())
	}
	return p, nil
}

func socketPair() (near, far *os.File, err error) {
	// macOS can't set close-on-exec atomically.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "proxy"), os.NewFile(uintptr(fds[1]), "proxy"), nil
}

// Close reaps the process only after the signal, so its id can't have been reused.
func (p *proxy) Close() error {
	p.stop.Do(func() {
		_ = p.Conn.Close()
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		_ = p.cmd.Wait()
	})
	return nil
}

// explain adds the ProxyCommand's stderr to a failure to connect. p may be nil, and otherwise must be closed.
func (p *proxy) explain(err error) error {
	if p == nil || p.stderr.String() == "" || !fault.Is(err, fault.SSHConnectFailed) {
		return err
	}
	return fault.New(fault.SSHConnectFailed, "%v. ProxyCommand said: %s", err, plain(p.stderr.String()))
}

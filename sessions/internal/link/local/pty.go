// Package local runs a program on a pseudo-terminal, and asks the kernel what that program is doing.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/hookswitch"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/shell"
)

// drainLimit bounds the reading after an exit, because a grandchild may go on printing.
const drainLimit = 256 << 10

// Config describes the program.
type Config struct {
	// Command is a command line; empty means bash, else sh.
	Command string `json:"command,omitempty"`
	Dir     string `json:"dir,omitempty"`
	// Environ is what the start-up environment is made from. If it is nil, that is this process's.
	Environ []string `json:"environ,omitempty"`
	// Env overrides the start-up environment.
	Env map[string]string `json:"env,omitempty"`
}

// PTY is a running program and its terminal.
type PTY struct {
	traits link.Traits
	master *os.File
	raw    syscall.RawConn
	// slave stays open, so that the master never reads EIO while the program lives, and so that
	// we can see whether input is still waiting.
	slave   *os.File
	procs   processTable
	job     jobReader
	pid     int
	rcDir   string
	exited  chan struct{}
	code    int
	closing sync.Once

	reading sync.Mutex // makes a read and its count one step
	count   int64
	drained int
}

// Start runs the program. The caller must Close it.
func Start(c Config, rows, cols int) (*PTY, error) {
	if c.Environ == nil {
		c.Environ = os.Environ()
	}
	env, err := environment(c.Environ, c.Env, runtime.GOOS)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(c.Dir)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, fault.New(fault.PTYOpenFailed, "cwd %q is not a folder; create it or choose another", cmp.Or(dir, c.Dir))
	}
	env["PWD"] = dir
	command := strings.TrimSpace(c.Command)
	path, argv, err := resolve(command, dir, env)
	if err != nil {
		return nil, err
	}
	command = cmp.Or(command, argv[0])
	p := &PTY{traits: link.Traits{Type: "local", Target: command, Command: command, Names: []string{gate.Local}, MaxLine: maxLine}, exited: make(chan struct{})}
	var markKey string
	if p.traits.NoHooks = env[hookswitch.Variable] == "0"; !p.traits.NoHooks {
		markKey = shell.NewKey("")
	}
	launch, err := shell.Prepare(argv, markKey, env)
	if err != nil {
		return nil, fault.Passing(fault.PTYOpenFailed, "write the shell's start-up file: %v; free some space or set TMPDIR", err)
	}
	if launch != nil {
		p.traits.StartsShell, p.traits.MarkKey = true, markKey
		p.rcDir, argv = launch.Dir, append(argv[:1], launch.Args...)
		maps.Copy(env, launch.Env)
	}
	err = p.start(&exec.Cmd{Path: path, Args: argv, Dir: dir, Env: environList(env)}, rows, cols)
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which a shell would run
		err = p.start(&exec.Cmd{Path: "/bin/sh", Args: append([]string{"sh", path}, argv[1:]...), Dir: dir, Env: environList(env)}, rows, cols)
	}
	if err != nil {
		p.Started()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EAGAIN) {
			return nil, fault.Passing(fault.PTYOpenFailed, "out of descriptors, ptys or processes (%v); close a session or raise the limit", err)
		}
		return nil, fault.New(fault.PTYOpenFailed, "start %q: %v; check the command and cwd", command, err)
	}
	return p, nil
}

// Traits implements link.Transport.
func (p *PTY) Traits() link.Traits { return p.traits }

func (p *PTY) start(cmd *exec.Cmd, rows, cols int) error {
	master, slave, err := openTerminal()
	if err != nil {
		return err
	}
	p.master, p.slave = master, slave
	p.raw, _ = master.SyscallConn() // fails only for a nil file
	if err = p.Resize(rows, cols); err == nil {
		enableUTF8(slave)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		err = startWithDefaultSignals(cmd)
	}
	if err != nil {
		_, _ = p.master.Close(), slave.Close()
		return err
	}
	p.pid = cmd.Process.Pid
	p.procs = newProcessTable(p.pid, slave)
	p.job = newJobReader(p.procs)
	go p.reap(cmd.Process)
	return nil
}

// discarded receives the signals that this process was told to ignore. Nobody reads it.
var discarded = make(chan os.Signal, 1)

// startWithDefaultSignals catches the signals that we may have been told to ignore.
// An ignored signal stays ignored in a child, but a caught one goes back to its default.
func startWithDefaultSignals(cmd *exec.Cmd) error {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGPIPE} {
		if signal.Ignored(sig) {
			signal.Notify(discarded, sig)
		}
	}
	// Ignored doesn't know about these, so catch them just for the moment.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	defer signal.Stop(caught)
	return cmd.Start()
}

// reap ends when the program does, which Close makes sure of.
func (p *PTY) reap(process *os.Process) {
	awaitExit(p.pid)
	state, _ := process.Wait() // without a state, the code is -1
	p.code = state.ExitCode()
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			p.code = 128 + int(status.Signal())
		}
	}
	close(p.exited)
	_ = p.master.SetDeadline(time.Now()) // wakes Read and Write; fails only once closed
}

// Started removes the shell's start-up files. Call it once the shell has read them.
func (p *PTY) Started() {
	if p.rcDir != "" {
		_ = os.RemoveAll(p.rcDir) // only temporary files are at stake
	}
}

// Read implements link.Transport.
func (p *PTY) Read(buffer []byte) (int, error) {
	var n int
	var readErr error
	read := func(fd uintptr) bool {
		p.reading.Lock()
		defer p.reading.Unlock()
		for n, readErr = unix.Read(int(fd), buffer); readErr == unix.EINTR; {
			n, readErr = unix.Read(int(fd), buffer)
		}
		p.count += int64(max(n, 0))
		return readErr != unix.EAGAIN
	}
	if err := p.raw.Read(read); errors.Is(err, os.ErrDeadlineExceeded) && p.drained < drainLimit {
		_ = p.raw.Control(func(fd uintptr) { read(fd) })
		p.drained += max(n, 0)
	}
	if n > 0 {
		return n, nil
	}
	<-p.exited
	return 0, io.EOF
}

// Write implements link.Transport.
func (p *PTY) Write(ctx context.Context, data []byte) (int, error) {
	if len(data) == 1 {
		p.clearWayForInterrupt(data[0])
	}
	if p.hasExited() {
		return 0, io.ErrClosedPipe
	}
	return link.Write(ctx, p.master, data)
}

// Resize implements link.Transport.
func (p *PTY) Resize(rows, cols int) error {
	return link.Control(p.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(rows), Col: uint16(cols)})
	})
}

// ExitCode implements link.Transport.
func (p *PTY) ExitCode() (int, bool) {
	<-p.exited
	return p.code, p.code >= 0
}

func (p *PTY) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

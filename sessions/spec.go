package sessions

import (
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/local"
	"pty-mcp/sessions/internal/link/serial"
	"pty-mcp/sessions/internal/link/sshterm"
)

// Spec says what a session is connected to. Exactly one field is set. It is plain data, so a daemon can open one too.
type Spec struct {
	Local  *LocalOptions  `json:"local,omitempty"`
	SSH    *SSHProgram    `json:"ssh,omitempty"`
	Serial *SerialOptions `json:"serial,omitempty"`
}

// LocalOptions describe a program on this machine: its Command line (empty for bash, else sh), its Dir, the Environ
// that it inherits (nil for this process's), and the Env that overrides it.
type LocalOptions local.Config

// SSHOptions say how to reach a host.
type SSHOptions = sshconn.Options

// SSHProgram describes a program on another machine: the Options that reach it, and its Command line
// (empty for the login shell).
type SSHProgram sshterm.Config

// SerialOptions describe a serial line by its Device, BaudRate, DataBits, Parity, StopBits and CharDelay, the LineEnding
// that Enter sends, and the ReceiveLineEnding that alone makes a new line. Zero values mean 9600 8N1, with Enter sent as CR.
// FlowControl is none, rtscts or xonxoff, and DTROff and RTSOff hold those modem lines off. Device is a path, or
// telnet://HOST:PORT, rfc2217://HOST:PORT or tcp://HOST:PORT.
type SerialOptions serial.Config

// OnNetwork reports whether Device is the address of a console server, and not a path.
func (o SerialOptions) OnNetwork() bool { return serial.Config(o).OnNetwork() }

// connect opens the transport. It is the one place that lists them.
func (s Spec) connect(ctx context.Context, rows, cols int) (link.Transport, error) {
	switch s {
	case Spec{}:
	case Spec{Local: s.Local}:
		return local.Start(local.Config(*s.Local), rows, cols)
	case Spec{SSH: s.SSH}:
		return sshterm.Start(ctx, sshterm.Config(*s.SSH), rows, cols)
	case Spec{Serial: s.Serial}:
		return serial.Open(ctx, serial.Config(*s.Serial), rows, cols)
	}
	return nil, fault.New(fault.InvalidParams, "the spec must give exactly one kind of terminal that this version knows; the daemon may be older than its client")
}

// OpenLocal starts a program on a pseudo-terminal.
func (m *Manager) OpenLocal(ctx context.Context, o Options, program LocalOptions) (Opened, error) {
	return m.Open(ctx, o, Spec{Local: &program})
}

// OpenSSH runs a command, or the login shell if it is empty, on another machine.
func (m *Manager) OpenSSH(ctx context.Context, o Options, host SSHOptions, command string) (Opened, error) {
	return m.Open(ctx, o, Spec{SSH: &SSHProgram{Options: host, Command: command}})
}

// OpenSerial opens a serial port.
func (m *Manager) OpenSerial(ctx context.Context, o Options, line SerialOptions) (Opened, error) {
	return m.Open(ctx, o, Spec{Serial: &line})
}

// SerialPorts lists the ports that may be opened, without touching them.
func SerialPorts() []string { return serial.Ports() }

package sessions

import (
	"cmp"
	"context"

	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/sessions/internal/link/sshterm"
)

// SSHOptions say how to reach a host.
type SSHOptions = sshconn.Options

// OpenSSH runs a command, or the login shell if it is empty, on another machine.
func (m *Manager) OpenSSH(ctx context.Context, o Options, host SSHOptions, command string) (Opened, error) {
	return m.open(ctx, o, func(rows, cols int) (connection, error) {
		conn, err := sshconn.Dial(ctx, host)
		if err != nil {
			return connection{}, err
		}
		command = cmp.Or(command, conn.RemoteCommand)
		terminal, err := sshterm.Start(ctx, conn, command, rows, cols)
		return connection{link: terminal, kind: "ssh", target: conn.Target, command: command, isShell: command == ""}, err
	})
}

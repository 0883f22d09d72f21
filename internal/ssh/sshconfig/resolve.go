package sshconfig

import (
	"context"
	"errors"
	"os"
	"time"

	"pty-mcp/internal/fault"
)

// resolveTimeout bounds Match exec commands and name canonicalization.
const resolveTimeout = 15 * time.Second

// Resolve reads the file named by PTY_MCP_SSH_CONFIG, as ssh -F would, or else the user's and the system's.
// Its errors carry a fault code.
func Resolve(ctx context.Context, t Target) (Host, error) { return resolve(ctx, t, "/etc/ssh") }

func resolve(ctx context.Context, t Target, systemDir string) (Host, error) {
	t, err := t.normalized()
	if err != nil {
		return Host{}, fault.New(fault.InvalidParams, "%v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	var h Host
	chosen, err := evaluate(ctx, t, sources(os.Getenv("PTY_MCP_SSH_CONFIG"), systemDir))
	if err == nil {
		h, err = chosen.host(t, systemDir)
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return Host{}, fault.Passing(fault.SSHConnectFailed, "cancelled while reading the SSH config")
	case ctx.Err() != nil:
		return Host{}, fault.Passing(fault.SSHConnectFailed, "timed out reading the SSH config; check its Match exec commands, and DNS if it has CanonicalizeHostname")
	case err != nil:
		return Host{}, &fault.Error{Code: fault.SSHConnectFailed, Message: "can't use the SSH config: " + err.Error()}
	}
	return h, nil
}

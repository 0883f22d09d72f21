package sshconfig

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"pty-mcp/internal/fault"
)

// resolveTimeout bounds Match exec commands and name canonicalization.
const resolveTimeout = 15 * time.Second

// A selection is the lines that apply to a target, in order, and the destination they lead to.
type selection struct {
	lines          []*line
	hostName, user string
	port           int
}

// A selector evaluates Host and Match. Reading the files and interpreting the chosen lines are shared,
// so that the outcome doesn't depend on whether ssh is installed.
type selector func(context.Context, []file, Target) (selection, error)

// Resolve reads the file named by PTY_MCP_SSH_CONFIG, as ssh -F would, or else the user's and the system's.
// Its errors are coded.
func Resolve(ctx context.Context, t Target) (Host, error) {
	choose := selectBuiltin
	if _, err := exec.LookPath("ssh"); err == nil {
		choose = selectWithSSH
	}
	return resolve(ctx, t, "/etc/ssh", choose)
}

func resolve(ctx context.Context, t Target, systemDir string, choose selector) (Host, error) {
	t, err := t.normalized()
	if err != nil {
		return Host{}, fault.New(fault.InvalidParams, "%v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	h, err := lookUp(ctx, t, systemDir, choose)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return Host{}, fault.Passing(fault.SSHConnectFailed, "cancelled while reading the SSH config")
	case ctx.Err() != nil:
		return Host{}, fault.Passing(fault.SSHConnectFailed, "timed out reading the SSH config; check its Match exec commands")
	case err != nil:
		return Host{}, &fault.Error{Code: fault.SSHConnectFailed, Message: "can't use the SSH config: " + err.Error()}
	}
	return h, nil
}

func lookUp(ctx context.Context, t Target, systemDir string, choose selector) (Host, error) {
	files, err := load(os.Getenv("PTY_MCP_SSH_CONFIG"), systemDir)
	if err != nil {
		return Host{}, err
	}
	chosen, err := choose(ctx, files, t)
	if err != nil {
		return Host{}, err
	}
	return chosen.host(t, systemDir)
}

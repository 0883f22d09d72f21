package tmuxd

import (
	"context"
	"time"

	"pty-mcp/tmuxd/internal/daemon"
	"pty-mcp/tmuxd/internal/rpc"
)

// DefaultIdleTimeout is how long a detached session may stand idle.
const DefaultIdleTimeout = daemon.DefaultIdleTimeout

// ErrRunning is RunDaemon's error when a daemon already serves the socket.
var ErrRunning = daemon.ErrRunning

// DaemonConfig sets up ai-tmux. Zero values are the defaults.
type DaemonConfig struct {
	Socket      string
	IdleTimeout time.Duration
	// OnDemand makes it exit when it has had nothing to hold for IdleTimeout.
	OnDemand bool
}

// RunDaemon serves until ctx ends, and then saves and closes its sessions.
func RunDaemon(ctx context.Context, config DaemonConfig) error {
	return daemon.Run(ctx, daemon.Config(config))
}

// Detach starts this program again as a daemon on demand, in a session of its own.
func Detach(config DaemonConfig) error { return daemon.Detach(daemon.Config(config)) }

// DefaultSocket returns the path of this user's daemon.
func DefaultSocket() (string, error) { return rpc.DaemonSocket("") }

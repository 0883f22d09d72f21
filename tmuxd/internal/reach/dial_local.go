package reach

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/tmuxd/internal/rpc"
)

const (
	startTimeout = 8 * time.Second
	// startAgain outlasts a daemon that holds the lock while it shuts down.
	startAgain  = time.Second
	installHint = "install it with `go install ./cmd/ai-tmux` or from a release archive"
)

// usualPlaces are where ai-tmux is looked for after PATH, which is short for a program that ssh or an MCP client starts.
var usualPlaces = []string{"~/.local/bin", "~/go/bin", "/usr/local/bin"}

// DialLocal connects to this machine's daemon, starting it if need be. Empty arguments are the defaults.
func DialLocal(socket, program string) rpc.Dialer {
	return func(ctx context.Context, again bool) (io.ReadWriteCloser, error) {
		path, err := rpc.DaemonSocket(socket)
		if err != nil {
			return nil, fault.New(fault.DaemonUnavailable, "%v", err)
		}
		var started time.Time
		for deadline := time.Now().Add(startTimeout); ; {
			conn, err := rpc.DialSocket(path)(ctx, again)
			if err == nil {
				return conn, nil
			}
			if time.Since(started) > startAgain {
				if err := startDaemon(ctx, path, program); err != nil {
					return nil, err
				}
				started = time.Now()
			}
			if time.Now().After(deadline) || delay.For(ctx, 5*time.Millisecond) != nil {
				return nil, fault.Passing(fault.DaemonUnavailable, "the daemon did not start (%v); run `ai-tmux server` to see why", err)
			}
		}
	}
}

// FindDaemon returns the path of this machine's ai-tmux.
func FindDaemon() (string, error) {
	self, _ := os.Executable()
	home, _ := os.UserHomeDir()
	candidates := []string{filepath.Join(filepath.Dir(self), "ai-tmux"), "ai-tmux"}
	for _, dir := range usualPlaces {
		candidates = append(candidates, filepath.Join(strings.Replace(dir, "~", home, 1), "ai-tmux"))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.DaemonUnavailable, "ai-tmux is not beside pty-mcp, on PATH or in %s; %s", strings.Join(usualPlaces, ", "), installHint)
}

// startDaemon goes through a process that exits at once, so that the daemon is nobody's child.
func startDaemon(ctx context.Context, socket, program string) (err error) {
	if program == "" {
		program, err = FindDaemon()
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "server", "--detach", "--socket", socket)
	cmd.WaitDelay = time.Second
	if printed, err := cmd.CombinedOutput(); err != nil || len(printed) > 0 {
		return fault.New(fault.DaemonUnavailable, "%s did not start a daemon (%.300q, %v); it may be too old, so %s", program, printed, err, installHint)
	}
	return nil
}

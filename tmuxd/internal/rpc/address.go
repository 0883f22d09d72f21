package rpc

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/dirs"
)

// DaemonSocket returns a daemon's socket as an absolute path. An empty path means this user's usual one.
func DaemonSocket(path string) (string, error) {
	if path != "" {
		return filepath.Abs(path)
	}
	dir, err := dirs.Runtime()
	return filepath.Join(dir, "ai-tmux.sock"), err
}

// NewProcessSocket returns a path for the socket of this pty-mcp process.
func NewProcessSocket() (string, error) {
	dir, err := dirs.Runtime()
	return filepath.Join(dir, fmt.Sprintf("mcp-%d-%.4s.sock", os.Getpid(), rand.Text())), err
}

// IsProcessSocket tells the socket of a pty-mcp process from a daemon's.
func IsProcessSocket(path string) bool {
	matches, _ := filepath.Match("mcp-*.sock", filepath.Base(path)) // the pattern is well formed
	return matches
}

// Sockets lists the sockets in the runtime folder. Some may be stale.
func Sockets() ([]string, error) {
	dir, err := dirs.Runtime()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if entry.Type()&os.ModeSocket != 0 {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// DialSocket connects to a server that is already running.
func DialSocket(path string) Dialer {
	return func(ctx context.Context, _ bool) (io.ReadWriteCloser, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "unix", path)
		if err != nil {
			return nil, fault.Passing(fault.DaemonUnavailable, "%v", err)
		}
		return conn, nil
	}
}

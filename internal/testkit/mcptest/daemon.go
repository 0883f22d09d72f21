package mcptest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pty-mcp/internal/sys/dirs"
	"pty-mcp/internal/testkit/testenv"
)

// StartDaemon runs ai-tmux in the runtime folder and waits until it listens. Unlike one started on demand,
// it is the caller's child, to signal and wait for.
func StartDaemon() (*exec.Cmd, error) {
	dir, err := dirs.Runtime()
	if err != nil {
		return nil, err
	}
	daemon := exec.Command("ai-tmux", "server")
	daemon.Stderr = os.Stderr
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(testenv.Patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		var conn net.Conn
		if conn, err = net.Dial("unix", filepath.Join(dir, "ai-tmux.sock")); err == nil {
			return daemon, conn.Close()
		}
	}
	_ = daemon.Process.Kill()
	_ = daemon.Wait()
	return nil, fmt.Errorf("the daemon never listened: %w", err)
}

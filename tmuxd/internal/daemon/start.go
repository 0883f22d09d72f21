package daemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pty-mcp/internal/sys/dirs"
	"pty-mcp/internal/sys/filelock"
	"pty-mcp/tmuxd/internal/rpc"
)

// ErrRunning is Run's error when a daemon already serves the socket.
var ErrRunning = errors.New("a daemon is already running")

// Detach starts this program again as a daemon on demand, in a session of its own.
func Detach(config Config) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	socket, err := rpc.DaemonSocket(config.Socket)
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "server", "--on-demand", "--socket", socket, "--idle-timeout", fmt.Sprint(config.IdleTimeout.Seconds()))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PTY_MCP_AUDIT_TOKEN=") })
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

// stateDirFor returns where the daemon on a socket saves its sessions, or "" if it can't.
// A home may be shared by several machines, and a user may run several daemons.
func stateDirFor(socket string) string {
	machine, _ := os.Hostname()
	dir, err := dirs.State("sessions", fmt.Sprintf("%.6x", sha256.Sum256([]byte(machine+"\x00"+socket))))
	if err != nil {
		slog.Warn("sessions will not be saved", "error", err)
		return ""
	}
	return dir
}

// lockOutOthers takes a lock beside the socket, and a second one that no cleaner of temporary files will remove.
func lockOutOthers(socket, stateDir string) (unlock func(), err error) {
	paths := []string{socket + ".lock"}
	if stateDir != "" {
		paths = append(paths, filepath.Join(stateDir, "lock"))
	}
	var files []*os.File
	unlock = func() {
		for _, file := range files {
			_ = file.Close()
		}
	}
	for _, path := range paths {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			unlock()
			return nil, err
		}
		files = append(files, file)
		// Any other failure is a file system without locks, where the socket itself must do.
		if errors.Is(filelock.Try(file), filelock.ErrHeld) {
			unlock()
			return nil, ErrRunning
		}
	}
	return unlock, nil
}

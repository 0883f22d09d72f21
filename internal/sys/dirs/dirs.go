// Package dirs says where sockets, saved state and settings live.
package dirs

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// RuntimePath says where Runtime's folder is, without creating or checking it.
func RuntimePath() string {
	if dir := os.Getenv("PTY_MCP_RUNTIME_DIR"); dir != "" {
		return dir
	}
	return fmt.Sprintf("/tmp/pty-mcp-%d", os.Getuid())
}

// Runtime returns the private folder for sockets, creating it if need be. It is not XDG_RUNTIME_DIR,
// which MCP clients strip and logging out removes.
func Runtime() (string, error) {
	dir, err := filepath.Abs(RuntimePath())
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("create the runtime folder: %w; set PTY_MCP_RUNTIME_DIR to a folder of your own", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return "", fmt.Errorf("the runtime folder %s is a link or belongs to another user; remove it, or set PTY_MCP_RUNTIME_DIR", dir)
	}
	if info.Mode().Perm() != 0o700 {
		if info.Mode()&os.ModeSticky != 0 || info.Mode().Perm()&0o022 != 0 { // others may have put something there
			return "", fmt.Errorf("others can write to the runtime folder %s; use a private one (mode 0700) in PTY_MCP_RUNTIME_DIR", dir)
		}
		err = os.Chmod(dir, 0o700)
	}
	return dir, err
}

// State returns a folder for saved state, creating it if need be.
func State(below ...string) (string, error) {
	base, err := xdg("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(append([]string{base}, below...)...)
	return dir, os.MkdirAll(dir, 0o700)
}

func xdg(variable, otherwise string) (string, error) {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "pty-mcp"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, otherwise, "pty-mcp"), err
}

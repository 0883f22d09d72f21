package serve

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

// Resolve expands ~, since a client on another host doesn't know this home, and starts a relative path at the client's folder.
func Resolve(path string, around wire.Surroundings) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = cmp.Or(os.Getenv("HOME"), "~") + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(around.Dir, path)
}

// Locate resolves a line's device, if that is a path.
func Locate(line sessions.SerialOptions, around wire.Surroundings) sessions.SerialOptions {
	if line.Device != "" && !line.OnNetwork() {
		line.Device = Resolve(line.Device, around)
	}
	return line
}

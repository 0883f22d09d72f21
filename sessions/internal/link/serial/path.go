package serial

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

var (
	usualPorts = []string{"/dev/tty?*", "/dev/cu.*", "/dev/cua*", "/dev/serial/*", "/dev/serial/*/*"}
	// notPorts are a person's terminals: the controlling one, virtual consoles, and the BSDs' ptys.
	notPorts = lazyre.New(`^/dev/(console|tty|tty\d+|ttyv\w+|ttyprintk)$`)
	bsdPtys  = lazyre.New(`^/dev/tty(s\d+|[p-w][0-9a-f])$`)
)

func allowList() []string { return filepath.SplitList(os.Getenv("PTY_MCP_SERIAL_ALLOW")) }

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := filepath.Match(glob, path) // a malformed glob allows nothing
		return matched
	})
}

// resolve follows links and checks that what they lead to may be opened.
func resolve(device string) (string, error) {
	path, err := filepath.Abs(device)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such device; check the cable and the name")
	}
	if err != nil {
		return "", err
	}
	if notPorts.MatchString(path) {
		return "", fmt.Errorf("%s is a terminal of this machine, not a serial port", path)
	}
	if !matchesAny(allowList(), path) && (!matchesAny(usualPorts, path) || bsdPtys.MatchString(path)) {
		return "", fmt.Errorf("%s is not under /dev/tty*, /dev/cu.* or /dev/serial/; to allow it, add a glob for it to PTY_MCP_SERIAL_ALLOW", path)
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return "", fmt.Errorf("%s is not a character device", path)
	}
	return path, nil
}

// Ports lists the ports present by name alone. The library's list opens and reconfigures each.
func Ports() []string {
	var ports []string
	for _, glob := range slices.Concat(usualPorts, allowList()) {
		names, _ := filepath.Glob(glob)
		for _, name := range names {
			if _, err := resolve(name); err == nil && !slices.Contains(ports, name) && !isPlaceholder(name) {
				ports = append(ports, name)
			}
		}
	}
	return ports
}

// isPlaceholder spots the ttyS entries that Linux makes whether or not there is a UART.
func isPlaceholder(name string) bool {
	kind, err := os.ReadFile("/sys/class/tty/" + filepath.Base(name) + "/type")
	return err == nil && strings.TrimSpace(string(kind)) == "0"
}

func portsPresent() string {
	const most = 24
	ports := Ports()
	switch {
	case len(ports) == 0:
		return "none"
	case len(ports) > most:
		ports = append(ports[:most], "...")
	}
	return strings.Join(ports, ", ")
}

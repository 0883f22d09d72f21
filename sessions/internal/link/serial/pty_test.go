package serial

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
)

// The terminal stays open here, and so stands for a stranger's that has been given the same path.
func TestPtyIsReopenedOnlyThroughANewLink(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = master.Close(), slave.Close() }()
	t.Setenv("PTY_MCP_SERIAL_ALLOW", slave.Name())
	dir := t.TempDir()
	inner, outer := filepath.Join(dir, "ttyV0"), filepath.Join(dir, "board")
	if err := errors.Join(os.Symlink(slave.Name(), inner), unix.Lutimes(inner, make([]unix.Timeval, 2)), os.Symlink("ttyV0", outer)); err != nil {
		t.Fatal(err)
	}
	var port *Port
	for _, device := range []string{slave.Name(), inner, outer} {
		if port, err = Open(t.Context(), Config{Device: device}, 24, 80); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(port.Close)
		port.replace(nil)
		if news := port.reopen(); news != nil {
			t.Fatalf("%s: %v", device, news)
		}
		if _, err := port.Write(t.Context(), []byte("x")); fault.From(err).Retryable != (device != slave.Name()) {
			t.Errorf("%s: %v", device, err)
		}
	}
	if err := errors.Join(os.Remove(inner), os.Symlink(slave.Name(), inner)); err != nil {
		t.Fatal(err)
	}
	if news := port.reopen(); !errors.Is(news, link.ErrReopened) {
		t.Errorf("a new link gave %v", news)
	}
}

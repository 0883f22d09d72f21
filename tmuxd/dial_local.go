package tmuxd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"pty-mcp/internal/fault"
)

const (
	startTimeout = 8 * time.Second
	// startAgain outlasts a daemon that holds the lock while it shuts down.
	startAgain  = time.Second
	installHint = "install it with `go install ./cmd/ai-tmux` or from a release archive"
)

// usualPlaces are where ai-tmux is looked for after PATH, which is short for a program that ssh or an MCP client starts.
var usualPlaces = []string{"~/.local/bin", "~/go/bin", "/usr/local/bin"}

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

// DialLocal connects to this machine's daemon, starting it if need be. Empty arguments are the defaults.
func DialLocal(socket, program string) Dialer {
	return func(ctx context.Context, again bool) (io.ReadWriteCloser, error) {
		path, err := socketOrDefault(socket)
		if err != nil {
			return nil, fault.New(fault.DaemonUnavailable, "%v", err)
		}
		var started time.Time
		for deadline := time.Now().Add(startTimeout); ; {
			conn, err := DialSocket(path)(ctx, again)
			if err == nil {
				return conn, nil
			}
			if time.Since(started) > startAgain {
				if err := startDaemon(ctx, path, program); err != nil {
					return nil, err
				}
				started = time.Now()
			}
			if time.Now().After(deadline) || !sleep(ctx, 5*time.Millisecond) {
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
		if program, err = FindDaemon(); err != nil {
			return err
		}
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

// Detach starts this program again as a daemon on demand, in a session of its own.
func Detach(config DaemonConfig) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	socket, err := socketOrDefault(config.Socket)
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

// here returns this process's environment and folder.
func here() surroundings {
	dir, _ := os.Getwd() // without one, the daemon's will do
	return surroundings{os.Environ(), dir}
}

// Bridge joins a daemon to a pair of streams until either side ends. Sessions opened through it take this
// process's environment and folder. The caller should exit afterwards, as a read of in may be left waiting.
func Bridge(ctx context.Context, dial Dialer, in io.Reader, out io.Writer) error {
	conn, err := dial(ctx, false)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Write(envelope(request{Op: opContext}, "params", here())); err != nil {
		return err
	}
	ended := make(chan error, 2)
	for _, pair := range []struct {
		to   io.Writer
		from io.Reader
	}{{conn, in}, {out, conn}} {
		go func() {
			_, err := io.Copy(pair.to, pair.from)
			ended <- err
		}()
	}
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

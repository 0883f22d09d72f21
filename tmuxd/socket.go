package tmuxd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"pty-mcp/internal/sys/delay"
	"pty-mcp/internal/sys/dirs"
)

// socketCheck is how often a server makes sure that its socket is still there.
const socketCheck = time.Second

// DefaultSocket returns the path of this user's daemon.
func DefaultSocket() (string, error) {
	dir, err := dirs.Runtime()
	return filepath.Join(dir, "ai-tmux.sock"), err
}

var errSocketLive = errors.New("another server is listening there")

// socket is a listener that only its user can reach.
type socket struct {
	path     string
	listener *net.UnixListener
	file     fs.FileInfo
}

// listen replaces a stale socket, but never a live one or any other file.
func listen(path string) (*socket, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode()&fs.ModeSocket == 0 {
			return nil, fmt.Errorf("%s exists and is not a socket", path)
		}
		if !isStale(path) {
			return nil, fmt.Errorf("%s: %w", path, errSocketLive)
		}
	}
	if len(path) >= len(syscall.RawSockaddrUnix{}.Path) {
		return nil, fmt.Errorf("%s is too long for a socket; choose a shorter PTY_MCP_RUNTIME_DIR", path)
	}
	// It is bound in a private folder and then moved, so that it is never open to others, whatever the umask.
	private, err := os.MkdirTemp(filepath.Dir(path), "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }()
	bound := filepath.Join(private, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: bound})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := os.Lstat(bound)
	if err = errors.Join(err, os.Chmod(bound, 0o600)); err == nil {
		err = os.Rename(bound, path)
	}
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	return &socket{path, listener, file}, nil
}

func isStale(path string) bool {
	conn, err := net.DialTimeout("unix", path, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

func (s *socket) inPlace() bool {
	info, err := os.Lstat(s.path)
	return err == nil && os.SameFile(info, s.file)
}

func (s *socket) close() {
	if s.inPlace() {
		_ = os.Remove(s.path)
	}
	_ = s.listener.Close()
}

// run serves a socket until the server's context ends, and then waits for every request.
// If a cleaner of temporary files removes the socket, it makes another.
func (s *server) run(sock *socket) {
	defer s.workers.Wait()
	s.workers.Go(func() { s.accept(sock.listener) })
	for sleep(s.life, socketCheck) {
		if sock.inPlace() {
			continue
		}
		// This makes the runtime folder again, and refuses one that somebody else has put in its place.
		if _, err := dirs.Runtime(); err != nil {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(sock.path), 0o700) // listen reports a failure
		next, err := listen(sock.path)
		if err != nil {
			slog.Debug("replace the socket", "error", err)
			continue
		}
		sock.close()
		sock = next
		s.workers.Go(func() { s.accept(next.listener) })
	}
	sock.close()
}

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			s.workers.Go(func() { s.serve(conn) })
		case errors.Is(err, net.ErrClosed), !sleep(s.life, 100*time.Millisecond): // out of descriptors, for now
			return
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool { return delay.For(ctx, d) == nil }

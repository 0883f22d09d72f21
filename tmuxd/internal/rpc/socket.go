package rpc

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

// ErrSocketLive is Listen's error when the path is in use.
var ErrSocketLive = errors.New("another server is listening there")

// Socket is a listener that only its user can reach.
type Socket struct {
	path     string
	listener *net.UnixListener
	file     fs.FileInfo
}

// Listen replaces a stale socket, but never a live one or any other file.
func Listen(path string) (*Socket, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode()&fs.ModeSocket == 0 {
			return nil, fmt.Errorf("%s exists and is not a socket", path)
		}
		if !IsStale(path) {
			return nil, fmt.Errorf("%s: %w", path, ErrSocketLive)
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
	err = errors.Join(err, os.Chmod(bound, 0o600))
	if err == nil {
		err = os.Rename(bound, path)
	}
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	return &Socket{path, listener, file}, nil
}

// IsStale reports whether nobody listens on a socket.
func IsStale(path string) bool {
	conn, err := net.DialTimeout("unix", path, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

func (s *Socket) inPlace() bool {
	info, err := os.Lstat(s.path)
	return err == nil && os.SameFile(info, s.file)
}

func (s *Socket) close() {
	if s.inPlace() {
		_ = os.Remove(s.path)
	}
	_ = s.listener.Close()
}

// Run serves a socket until the server's context ends, and then waits for every request.
// If a cleaner of temporary files removes the socket, it makes another.
func (s *Server) Run(sock *Socket) {
	defer s.wait()
	first := sock.listener
	s.workers.Go(func() { s.accept(first) })
	for sleep(s.life, socketCheck) {
		if sock.inPlace() {
			continue
		}
		// This makes the runtime folder again, and refuses one that somebody else has put in its place.
		if _, err := dirs.Runtime(); err != nil {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(sock.path), 0o700) // Listen reports a failure
		next, err := Listen(sock.path)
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

func (s *Server) accept(listener net.Listener) {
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

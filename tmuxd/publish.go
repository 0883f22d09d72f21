package tmuxd

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/dirs"
	"pty-mcp/sessions"
)

// Published is a pty-mcp process's own socket, through which viewers find its sessions.
type Published struct {
	server *server
	board  *board
	end    context.CancelFunc
	done   chan struct{}
}

// Publish serves a manager's own sessions until Close. Clients may watch and take over, but not type as the agent.
func Publish(m *sessions.Manager) (*Published, error) {
	dir, err := dirs.Runtime()
	if err != nil {
		return nil, err
	}
	sock, err := listen(filepath.Join(dir, fmt.Sprintf("mcp-%d-%.4s.sock", os.Getpid(), rand.Text())))
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	b := newBoard()
	p := &Published{server: newServer(ctx, ownHost{m, b}), board: b, end: end, done: make(chan struct{})}
	p.server.viewersOnly = true
	go func() {
		defer close(p.done)
		p.server.run(sock)
	}()
	return p, nil
}

// Close removes the socket, after giving viewers a moment to receive their last frames.
func (p *Published) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), lastFrames)
	defer cancel()
	for p.server.watching.Load() > 0 && ctx.Err() == nil {
		sleep(ctx, lastFrames/20)
	}
	p.end()
	<-p.done
}

type ownHost struct {
	manager *sessions.Manager
	board   *board
}

func (h ownHost) get(idOrName string) (*sessions.Session, error) {
	return nearSession(h.manager, idOrName)
}
func (h ownHost) list(ctx context.Context) []Row { return nearRows(ctx, h.manager) }
func (ownHost) hold(string) func()               { return func() {} }
func (ownHost) closed(*sessions.Session)         {}

func (ownHost) open(context.Context, openParams) (sessions.Opened, error) {
	return sessions.Opened{}, fault.New(fault.InvalidParams, "only the daemon opens sessions")
}

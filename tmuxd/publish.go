package tmuxd

import (
	"context"
	"time"

	"pty-mcp/internal/secret"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/prompts"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/serve"
)

// lastFrames is how long a process that is exiting waits for viewers to be told.
const lastFrames = 100 * time.Millisecond

// Published is a pty-mcp process's own socket, through which viewers find its sessions.
type Published struct {
	service *serve.Service
	board   *prompts.Board
	end     context.CancelFunc
	done    chan struct{}
}

// Publish serves a manager's own sessions until Close. Clients may watch and take over, but not type as the agent.
func Publish(m *sessions.Manager) (*Published, error) {
	path, err := rpc.NewProcessSocket()
	if err != nil {
		return nil, err
	}
	sock, err := rpc.Listen(path)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	server := rpc.NewServer(ctx, rpc.Config{ViewersOnly: true})
	p := &Published{serve.Sessions(server, serve.ManagerHost{Manager: m}), prompts.NewBoard(server), end, make(chan struct{})}
	go func() {
		defer close(p.done)
		server.Run(sock)
	}()
	return p, nil
}

// Ask is a secret.Channel that puts the question to every viewer, and takes the first answer.
func (p *Published) Ask(ctx context.Context, question secret.Question) ([]byte, error) {
	return p.board.Ask(ctx, question)
}

// Close removes the socket, after giving viewers a moment to receive their last frames.
func (p *Published) Close() {
	for deadline := time.Now().Add(lastFrames); p.service.Watched() && time.Now().Before(deadline); {
		time.Sleep(lastFrames / 20)
	}
	p.end()
	<-p.done
}

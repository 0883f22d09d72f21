package tmuxd

import (
	"context"
	"time"

	"pty-mcp/internal/person"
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

// Approve is a person.Approver that asks in every viewer, and takes the first answer. It fails with secret.ErrNobody
// if no viewer that can show an approval is open, or once the last has gone.
func (p *Published) Approve(ctx context.Context, approval person.Approval) (yes bool, err error) {
	return p.board.Approve(ctx, approval)
}

// Call shows a call in every viewer, also one that is opened later, until somebody replies or ctx ends. The caller
// ends ctx when the person hands the session back. A reply that arrived as ctx ended is still returned.
func (p *Published) Call(ctx context.Context, call person.Call) (reply string, err error) {
	return p.board.Call(ctx, call)
}

// ViewedSince reports whether a viewer that shows calls has been open at any time since then.
func (p *Published) ViewedSince(then time.Time) bool { return p.board.ViewedSince(then) }

// Close removes the socket, after giving viewers a moment to receive their last frames.
func (p *Published) Close() {
	for deadline := time.Now().Add(lastFrames); p.service.Watched() && time.Now().Before(deadline); {
		time.Sleep(lastFrames / 20)
	}
	p.end()
	<-p.done
}

package reach

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/order"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// Remote is a session on a server. It implements sessions.Handle.
type Remote struct {
	client *rpc.Client
	server *Client
	id     string
}

// Info implements sessions.Handle.
func (r Remote) Info(ctx context.Context) (sessions.Info, error) {
	return rpc.Call(ctx, r.client, wire.Info, r.id, wire.None{}, time.Second)
}

// Send implements sessions.Handle.
func (r Remote) Send(ctx context.Context, in sessions.Input) (sessions.Observation, error) {
	timeout := cmp.Or(in.Timeout, defaultTimeout)
	if in.For != "" {
		timeout += cmp.Or(in.ForTimeout, 2*defaultTimeout)
	}
	ctx, needs, err := r.server.underRules(ctx)
	if err != nil {
		return sessions.Observation{}, err
	}
	switch {
	case in.Answers != nil:
		needs = append(needs, wire.FeatureAnswers)
	case kindOf(in) == order.Interrupt: // no rule stops it
		needs = nil
	}
	if in.PromptToPrompt {
		needs = append(needs, wire.FeaturePrompts)
		timeout *= 2 // once for the prompt, and again for the command
	}
	// An older daemon would paste the lines, and run them all.
	if severalLines := strings.ContainsAny(strings.TrimRight(in.Text, "\r\n"), "\r\n"); in.StopOn != "" || in.LineByLine && severalLines && !in.Raw {
		needs = append(needs, wire.FeatureLines)
	}
	if in.Token == "" { // a pause stops it by this name
		in.Token = rand.Text()
	}
	return r.sendUnlessPaused(ctx, in.Token, func(ctx context.Context) (sessions.Observation, error) {
		return rpc.Call(ctx, r.client, wire.Send, r.id, in, timeout, needs...)
	})
}

// Read implements sessions.Handle.
func (r Remote) Read(ctx context.Context, w sessions.Wait) (sessions.Observation, error) {
	if w.Answers != nil {
		return callAnswering(ctx, r, wire.ReadAnswering, w, w.Timeout)
	}
	return rpc.Call(ctx, r.client, wire.Read, r.id, w, cmp.Or(w.Timeout, defaultTimeout))
}

// Page implements sessions.Handle.
func (r Remote) Page(ctx context.Context, req sessions.PageRequest) (sessions.Page, error) {
	return rpc.Call(ctx, r.client, wire.Page, r.id, req, defaultTimeout)
}

// Search implements sessions.Handle.
func (r Remote) Search(ctx context.Context, req sessions.SearchRequest) (sessions.Match, error) {
	if req.Answers != nil {
		return callAnswering(ctx, r, wire.SearchAnswering, req, req.Timeout)
	}
	return rpc.Call(ctx, r.client, wire.Search, r.id, req, cmp.Or(req.Timeout, defaultTimeout))
}

// callAnswering makes a read that may type. A pause cancels it, since the daemon may be too far away to see that.
func callAnswering[P, R any](ctx context.Context, r Remote, op wire.Op[P, R, wire.GateEvent], params P, timeout time.Duration) (result R, err error) {
	ctx, needs, err := r.server.underRules(ctx)
	if err = cmp.Or(err, brake.Check()); err != nil {
		return result, err
	}
	unpaused, release := brake.Watch(ctx)
	defer release()
	result, err = rpc.Call(unpaused, r.client, op, r.id, params, cmp.Or(timeout, defaultTimeout), append(needs, wire.FeatureAnswers)...)
	if err != nil && ctx.Err() == nil && unpaused.Err() != nil {
		err = errCutOff
	}
	return result, err
}

// Screen implements sessions.Handle.
func (r Remote) Screen(ctx context.Context, req sessions.ScreenRequest) (sessions.ScreenView, error) {
	view, err := rpc.Call(ctx, r.client, wire.Screen, r.id, req, cmp.Or(req.Timeout, defaultTimeout))
	if view.Cells != nil {
		view.Cells = wire.CheckedScreen(*view.Cells)
	}
	return view, err
}

// Resize implements sessions.Handle.
func (r Remote) Resize(ctx context.Context, rows, cols int) error {
	_, err := rpc.Call(ctx, r.client, wire.Resize, r.id, wire.Size{Rows: rows, Cols: cols}, defaultTimeout)
	return err
}

// Configure implements sessions.Configurer.
func (r Remote) Configure(ctx context.Context, c sessions.Change) error {
	_, err := rpc.Call(ctx, r.client, wire.Configure, r.id, c, cmp.Or(c.Timeout, defaultTimeout)+defaultTimeout, wire.FeatureConsoles)
	return err
}

// Close implements sessions.Handle.
func (r Remote) Close(ctx context.Context) error {
	_, err := rpc.Call(ctx, r.client, wire.Close, r.id, wire.None{}, defaultTimeout)
	return err
}

// AwaitsSecret implements sessions.Handle.
func (r Remote) AwaitsSecret(ctx context.Context) (sessions.SecretPrompt, error) {
	if err := brake.Check(); err != nil {
		return sessions.SecretPrompt{}, err
	}
	return rpc.Call(ctx, r.client, wire.AwaitsSecret, r.id, wire.None{}, defaultTimeout)
}

// SendSecret implements sessions.Handle.
func (r Remote) SendSecret(ctx context.Context, req sessions.SecretRequest) (int, error) {
	if err := brake.Check(); err != nil {
		return 0, err
	}
	return rpc.Call(ctx, r.client, wire.SendSecret, r.id, revealed(req), 2*defaultTimeout)
}

// StageSecret implements sessions.Handle.
func (r Remote) StageSecret(ctx context.Context, req sessions.SecretRequest) error {
	if err := brake.Check(); err != nil {
		return err
	}
	_, err := rpc.Call(ctx, r.client, wire.StageSecret, r.id, revealed(req), defaultTimeout)
	return err
}

// revealed is the one place where a session's secret is put on the wire.
func revealed(req sessions.SecretRequest) wire.SecretParams {
	return wire.SecretParams{SecretRequest: req, Given: req.Value.IsSet(), Secret: req.Value.Reveal()}
}

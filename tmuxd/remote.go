package tmuxd

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/sessions"
)

// quickTimeout is for requests that don't wait for the program.
const quickTimeout = 5 * time.Second

// List returns the server's sessions, oldest first.
func (c *Client) List(ctx context.Context) ([]Row, error) {
	return call[[]Row](ctx, c, opList, "", none{}, quickTimeout)
}

// Open starts a program in the daemon. For one on this machine, it has this process's environment and folder.
func (c *Client) Open(ctx context.Context, o sessions.Options, program sessions.LocalOptions) (sessions.Opened, error) {
	if !c.remote {
		around := here()
		program.Environ, program.Dir = around.Environ, cmp.Or(program.Dir, around.Dir)
	}
	return call[sessions.Opened](ctx, c, opOpen, "", openParams{o, program}, cmp.Or(o.Timeout, quickTimeout))
}

// Attach comes back to a session, and takes over from any client that has gone.
func (c *Client) Attach(ctx context.Context, idOrName string, o sessions.Options) (sessions.Opened, error) {
	return call[sessions.Opened](ctx, c, opAttach, idOrName, o, quickTimeout)
}

// Remote is a session on a server. It implements sessions.Handle.
type Remote struct {
	client *Client
	id     string
}

// Session names a session on the server. It doesn't check that there is one.
func (c *Client) Session(id string) Remote { return Remote{c, id} }

// Info implements sessions.Handle.
func (r Remote) Info(ctx context.Context) (sessions.Info, error) {
	return call[sessions.Info](ctx, r.client, opInfo, r.id, none{}, time.Second)
}

// Send implements sessions.Handle.
func (r Remote) Send(ctx context.Context, in sessions.Input) (sessions.Observation, error) {
	timeout := cmp.Or(in.Timeout, quickTimeout)
	if in.For != "" {
		timeout += cmp.Or(in.ForTimeout, 2*quickTimeout)
	}
	return call[sessions.Observation](ctx, r.client, opSend, r.id, in, timeout)
}

// Read implements sessions.Handle.
func (r Remote) Read(ctx context.Context, w sessions.Wait) (sessions.Observation, error) {
	return call[sessions.Observation](ctx, r.client, opRead, r.id, w, cmp.Or(w.Timeout, quickTimeout))
}

// Page implements sessions.Handle.
func (r Remote) Page(ctx context.Context, req sessions.PageRequest) (sessions.Page, error) {
	return call[sessions.Page](ctx, r.client, opPage, r.id, req, quickTimeout)
}

// Search implements sessions.Handle.
func (r Remote) Search(ctx context.Context, req sessions.SearchRequest) (sessions.Match, error) {
	return call[sessions.Match](ctx, r.client, opSearch, r.id, req, cmp.Or(req.Timeout, quickTimeout))
}

// Screen implements sessions.Handle.
func (r Remote) Screen(ctx context.Context, req sessions.ScreenRequest) (sessions.ScreenView, error) {
	view, err := call[sessions.ScreenView](ctx, r.client, opScreen, r.id, req, cmp.Or(req.Timeout, quickTimeout))
	if view.Cells != nil {
		view.Cells = checkedScreen(*view.Cells)
	}
	return view, err
}

// Resize implements sessions.Handle.
func (r Remote) Resize(ctx context.Context, rows, cols int) error {
	_, err := call[none](ctx, r.client, opResize, r.id, size{rows, cols}, quickTimeout)
	return err
}

// Close implements sessions.Handle.
func (r Remote) Close(ctx context.Context) error {
	_, err := call[none](ctx, r.client, opClose, r.id, none{}, quickTimeout)
	return err
}

// Watch calls show with a frame now and after every change, until the session or ctx ends. It carries on
// after a reconnection, and calls lost, unless that is nil, when the link is down. Neither may block.
func (r Remote) Watch(ctx context.Context, show func(sessions.Frame), lost func()) error {
	var last sessions.Frame
	return follow(ctx, r.client, opWatch, r.id, func() none { return none{} }, func(d delta) {
		last = d.apply(last.Screen)
		show(last)
	}, lost)
}

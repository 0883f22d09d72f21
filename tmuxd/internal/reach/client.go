// Package reach is the client's side of sessions that another process holds: finding and dialing that process,
// calling its sessions, and standing in for a persistent one.
package reach

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// defaultTimeout is for requests that don't wait for the program, or that name no timeout.
	defaultTimeout = 5 * time.Second
	// connectAllowance is added for opening anything but a local program, since the daemon must first connect to it.
	connectAllowance = time.Minute
	// localType is what a daemon calls the session of a program on its own machine.
	localType = "local"
)

// Client talks to one server, and reconnects whenever the link is lost. It is safe for concurrent use.
type Client struct {
	rpc    *rpc.Client
	remote bool
	// linkWarning is that of the latest connection, if it is made over SSH.
	linkWarning atomic.Pointer[string]
	// host is set if the server is reached by SSH. hostNames are those that rules know it by, once they have been needed.
	host      *sessions.SSHOptions
	hostNames atomic.Pointer[[]string]
}

// NewClient returns a client that connects when it is first used. remote says that the server is on another
// machine. The caller must Close it.
func NewClient(dial rpc.Dialer, remote bool) *Client {
	return &Client{rpc: rpc.NewClient(dial, remote), remote: remote}
}

// Close delivers what is queued, if it can at once, and hangs up.
func (c *Client) Close() { c.rpc.Close() }

// Connected reports whether there is a link at the moment.
func (c *Client) Connected() bool { return c.rpc.Connected() }

// HasFeature connects, trying until ctx ends, and reports whether the server's greeting lists a feature.
// A call that needs one checks for itself, on each connection that it uses.
func (c *Client) HasFeature(ctx context.Context, name string) (bool, error) {
	err := c.rpc.Connect(ctx)
	return err == nil && c.rpc.Has(wire.Feature(name)), err
}

// List returns the server's sessions, oldest first.
func (c *Client) List(ctx context.Context) ([]wire.Row, error) {
	return rpc.Call(ctx, c.rpc, wire.List, "", wire.None{}, defaultTimeout)
}

// Open starts a program in the daemon. For one on this machine, it has this process's environment and folder.
func (c *Client) Open(ctx context.Context, o sessions.Options, program sessions.LocalOptions) (sessions.Opened, error) {
	if !c.remote {
		around := here()
		program.Environ, program.Dir = around.Environ, cmp.Or(program.Dir, around.Dir)
	}
	return c.open(ctx, wire.OpenParams{Options: o, Program: program}, cmp.Or(o.Timeout, defaultTimeout))
}

// OpenSpec starts any kind of session in the daemon. All but a local program need the feature "spec".
func (c *Client) OpenSpec(ctx context.Context, o sessions.Options, spec sessions.Spec) (sessions.Opened, error) {
	if spec.Local != nil && spec == (sessions.Spec{Local: spec.Local}) {
		return c.Open(ctx, o, *spec.Local)
	}
	needs := []wire.Feature{wire.FeatureSpec}
	if gate.JudgeOf(ctx) != nil { // only the daemon knows the names that a rule may cover
		needs = append(needs, wire.FeatureJudge)
	}
	if spec.Serial != nil {
		line := c.located(*spec.Serial)
		spec.Serial = &line
		if !filepath.IsAbs(line.Device) || line.FlowControl != "" || line.DTROff || line.RTSOff {
			needs = append(needs, wire.FeatureConsoles)
		}
	}
	timeout := cmp.Or(o.Timeout, defaultTimeout) + connectAllowance
	return c.open(ctx, wire.OpenParams{Options: o, Spec: &spec}, timeout, needs...)
}

// located starts a relative path on this machine at this process's folder. The daemon resolves any other.
func (c *Client) located(line sessions.SerialOptions) sessions.SerialOptions {
	if !c.remote && !line.OnNetwork() && line.Device != "" && !filepath.IsAbs(line.Device) && line.Device[0] != '~' {
		line.Device = filepath.Join(here().Dir, line.Device)
	}
	return line
}

// Attach comes back to a session, and takes over from any client that has gone.
func (c *Client) Attach(ctx context.Context, idOrName string, o sessions.Options) (sessions.Opened, error) {
	return c.attach(ctx, idOrName, o, sessions.SerialOptions{})
}

// attach also has the daemon compare the line settings that are given with the session's.
func (c *Client) attach(ctx context.Context, idOrName string, o sessions.Options, line sessions.SerialOptions) (sessions.Opened, error) {
	ctx, needs, err := c.underRules(ctx)
	if err != nil {
		return sessions.Opened{}, err
	}
	var warning string
	if o.Rows != 0 || o.Cols != 0 {
		if err := brake.Check(); err != nil {
			o.Rows, o.Cols, warning = 0, 0, "the size was left as it is: "+err.Error()
		}
	}
	opened, err := rpc.Call(ctx, c.rpc, wire.Attach, idOrName, wire.AttachParams{Options: o, Serial: c.located(line)}, defaultTimeout, needs...)
	if err == nil && opened.Type != localType && gate.JudgeOf(ctx) != nil { // a rule may cover its device
		err = c.rpc.Require(wire.FeatureJudge)
	}
	opened.Warn(warning)
	if line != (sessions.SerialOptions{}) && !c.rpc.Has(wire.FeatureConsoles) {
		opened.Warn("the session keeps its own device and line settings, and this ai-tmux is too old to compare them with those given")
	}
	return opened, err
}

// Session names a session on the server. It doesn't check that there is one.
func (c *Client) Session(id string) Remote { return Remote{c.rpc, c, id} }

// here returns this process's environment and folder.
func here() wire.Surroundings {
	dir, _ := os.Getwd() // without one, the daemon's will do
	return wire.Surroundings{Environ: os.Environ(), Dir: dir}
}

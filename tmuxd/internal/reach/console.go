package reach

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/hookswitch"
	"pty-mcp/sessions"
)

// Configure implements sessions.Configurer. A change is lined up with the inputs, as in Send.
func (x *proxy) Configure(ctx context.Context, c sessions.Change) error {
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	waiting, place := x.inputs.JoinUntilPaused(ctx, c.Token, c.After, order.Turn)
	defer place.Leave()
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	err := place.WaitToChange(time.Now().Add(timeout))
	if err == nil {
		err = x.client.AwaitLink(waiting, timeout)
		err = cmp.Or(context.Cause(waiting), err)
	}
	if err == nil {
		err = place.Begin()
	}
	if err != nil {
		return x.orDetached(err)
	}
	if c.After = place.Follows(); c.ShellIntegration != "" && hookswitch.IsOff() { // the daemon has another environment
		c.ShellIntegration = "off"
	}
	return x.orDetached(x.Remote.Configure(ctx, c))
}

// reopening remembers when the proxy last passed on the news that the port was reopened. The daemon refuses the inputs
// that it had by then, but can't know of those that were still waiting here. The zero value is ready.
type reopening struct{ toldAt atomic.Pointer[time.Time] }

// note takes an answer: whether it has `reconnected`, and its error.
func (r *reopening) note(reconnected bool, err error) {
	if reconnected || err != nil && *fault.From(err) == *fault.From(order.ErrReopened) {
		r.toldAt.Store(new(time.Now()))
	}
}

// check refuses an input that was made before the news.
func (r *reopening) check(in sessions.Input, made time.Time) error {
	if told := r.toldAt.Load(); told != nil && made.Before(*told) && in.HasText() {
		return order.ErrReopened
	}
	return nil
}

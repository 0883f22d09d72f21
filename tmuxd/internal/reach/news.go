package reach

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// AwaitNews implements sessions.NewsSource. Other sessions wait with it, so reconnecting counts against the timeout.
func (x *proxy) AwaitNews(ctx context.Context, req sessions.NewsRequest) (sessions.NewsAnswer, error) {
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	req.Timeout = cmp.Or(req.Timeout, defaultTimeout)
	deadline := time.Now().Add(req.Timeout)
	connecting, stop := context.WithTimeoutCause(ctx, max(req.Timeout, downPatience), errUnreachable)
	defer stop()
	if err := x.client.Connect(connecting); err != nil {
		return sessions.NewsAnswer{}, x.orDetached(cmp.Or(context.Cause(connecting), err))
	}
	req.Timeout = max(time.Until(deadline), time.Nanosecond)
	answer, err := rpc.Call(rpc.RetryWhile(ctx, connecting), x.client, wire.News, x.id, req, req.Timeout, wire.FeatureNews)
	return answer, x.orDetached(err)
}

var errUnreachable = fault.Passing(fault.DaemonUnavailable, "the daemon could not be reached; the link may be down or the daemon stopped, so try again")

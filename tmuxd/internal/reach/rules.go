package reach

import (
	"context"
	"slices"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/tmuxd/internal/wire"
)

// underRules prepares a call that has a judge. It returns the features without which the server can't be used, and a
// context in which what a far server calls local has that host's names.
func (c *Client) underRules(ctx context.Context) (context.Context, []wire.Feature, error) {
	judge := gate.JudgeOf(ctx)
	if judge == nil {
		return ctx, nil, nil
	}
	names := []string{gate.Local}
	if c.host != nil {
		if c.hostNames.Load() == nil {
			found, err := sshconn.Names(ctx, *c.host)
			if err != nil {
				return ctx, nil, err
			}
			c.hostNames.Store(&found)
		}
		names = *c.hostNames.Load()
		ctx = gate.WithJudge(ctx, &gate.Judge{Covers: judge.Covers, Decide: func(ctx context.Context, p gate.Proposal) error {
			p.Names = slices.Concat(names, slices.DeleteFunc(p.Names, func(name string) bool { return name == gate.Local }))
			return judge.Decide(ctx, p)
		}})
	}
	if judge.Covers(names) {
		return ctx, []wire.Feature{wire.FeatureJudge}, nil
	}
	return ctx, nil, nil
}

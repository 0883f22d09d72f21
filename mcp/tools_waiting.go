package mcp

import (
	"context"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

const defaultNewsTimeout = 30 * time.Second

func waitingTool() *tool {
	return declare(spec{
		name:        "wait_for_sessions",
		title:       "Wait for sessions",
		description: "Wait on several sessions for a command's end, a question or wait_for. Tells each once; output stays unread.",
		effect:      readsOnly,
		unaudited:   true,
	}, waitForSessions)
}

type waitingArgs struct {
	Sessions []string `arg:"sessions" help:"Default all"`
	Until    string   `arg:"until" enum:"any,all"`
	WaitFor  string   `arg:"wait_for" help:"Regexp"`
	Timeout  *float64 `arg:"timeout" help:"Seconds (30)"`
}

func waitForSessions(ctx context.Context, c *call, a *waitingArgs) (sessions.Digest, error) {
	if a.Until != "" && a.Until != "any" && a.Until != "all" {
		return sessions.Digest{}, fault.New(fault.InvalidParams, "until must be any or all, not %.40q", a.Until)
	}
	req := sessions.NewsRequest{Pattern: a.WaitFor, Timeout: defaultNewsTimeout, OrIdle: a.Until == "all"}
	if a.Timeout != nil {
		req.Timeout = max(duration(*a.Timeout, time.Second), shortestTimeout)
	}
	return c.service.manager.AwaitNews(ctx, a.Sessions, req)
}

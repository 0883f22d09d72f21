package mcp

import (
	"context"
	"slices"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func persistentTools() []*tool {
	return []*tool{
		declare(spec{
			name:        "detach_session",
			title:       "Detach",
			description: "Leave a persistent session running; reattach with its session_id.",
			effect:      adjusts,
			urgent:      true,
		}, detachSession),
		declare(spec{
			name:        "list_remote_sessions",
			title:       "List persistent sessions",
			description: "List persistent sessions on host, or on this machine.",
			// It runs the program in ai_tmux_path, and may record a host key.
			effect: runsAnything,
		}, listRemoteSessions),
	}
}

// persistArgs make a tool that opens a session open it in a daemon.
type persistArgs struct {
	Persistent bool   `arg:"persistent" help:"Outlive this server and a lost link"`
	Reattach   string `arg:"session_id" help:"Reattach to this one"`
}

func (a *persistArgs) wanted() bool { return a.Persistent || a.Reattach != "" }

func detachSession(_ context.Context, c *call, _ *sessionArgs) (success, error) {
	far, ok := c.session.(sessions.Far)
	if !ok {
		return success{}, fault.New(fault.InvalidParams, "session_id: only a persistent session can be detached; open one with persistent, or use close_session")
	}
	far.Detach()
	return success{Success: true}, nil
}

type listRemoteArgs struct {
	Host string `arg:"host"`
	loginArgs
	Status string `arg:"status" enum:"idle,running,exited"`
}

func listRemoteSessions(ctx context.Context, c *call, a *listRemoteArgs) ([]tmuxd.Row, error) {
	if !slices.Contains([]string{"", "idle", "running", "exited"}, a.Status) {
		return nil, fault.New(fault.InvalidParams, "status must be idle, running or exited, not %.40q", a.Status)
	}
	place, err := a.place(c, a.Host)
	if err == nil && a.AITmuxPath != "" { // that may be any program
		err = brake.Check()
	}
	if err != nil {
		return nil, err
	}
	rows, err := c.service.daemons.List(ctx, place)
	for i := range rows {
		rows[i] = rows[i].Brief()
	}
	return slices.DeleteFunc(rows, func(r tmuxd.Row) bool { return a.Status != "" && r.Status != a.Status }), err
}

package mcp

import (
	"cmp"
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func lifecycleTools() []*tool {
	return []*tool{
		declare(spec{
			name:        "create_local_session",
			title:       "Open a terminal",
			description: "Open a terminal on this machine running a shell, REPL or any program. Returns session_id.",
		}, createLocalSession),
		sshTool(),
		serialTool(),
		runTool(),
		declare(spec{
			name:        "list_sessions",
			title:       "List sessions",
			description: "List open sessions.",
			effect:      readsOnly,
			unaudited:   true,
		}, listSessions),
		declare(spec{
			name:        "get_session_state",
			title:       "Session state",
			description: "What a session is doing now: state, prompt, cwd, exit code. Never waits.",
			effect:      readsOnly,
			unaudited:   true,
		}, getSessionState),
		declare(spec{
			name:        "resize_session",
			title:       "Resize",
			description: "Change the window size.",
			effect:      adjusts,
		}, resizeSession),
		declare(spec{
			name:        "configure_session",
			title:       "Change settings",
			description: "Change a session's settings without reopening it.",
			effect:      adjusts,
		}, configureSession),
		declare(spec{
			name:        "close_session",
			title:       "Close a session",
			description: "Hang up a session, ending its programs.",
			effect:      destroys,
			urgent:      true,
		}, closeSession),
	}
}

type success struct {
	Success bool `json:"success"`
	sessions.Notes
}

type localArgs struct {
	openArgs
	persistArgs
	Command string            `arg:"command" help:"Command line; default bash"`
	Cwd     string            `arg:"cwd"`
	Env     map[string]string `arg:"env"`
}

func createLocalSession(ctx context.Context, c *call, a *localArgs) (sessions.Opened, error) {
	options, optionsErr := a.options(c)
	dir, dirErr := localPath("cwd", a.Cwd)
	if err := cmp.Or(optionsErr, dirErr); err != nil {
		return sessions.Opened{}, err
	}
	program := sessions.LocalOptions{Command: a.Command, Dir: dir, Env: a.Env}
	if a.wanted() {
		return c.service.daemons.Open(ctx, c.service.manager, tmuxd.Place{}, options, program, a.Reattach)
	}
	return c.service.manager.OpenLocal(ctx, options, program)
}

func listSessions(ctx context.Context, c *call, _ *struct{}) ([]sessions.Summary, error) {
	rows := []sessions.Summary{} // none is [], not null
	for _, info := range c.service.manager.List(ctx) {
		rows = append(rows, info.Summary())
	}
	return rows, nil
}

func getSessionState(ctx context.Context, c *call, _ *sessionArgs) (sessions.Info, error) {
	if reporter, ok := c.session.(sessions.Reporter); ok {
		return reporter.Report(ctx)
	}
	return c.session.Info(ctx)
}

type resizeArgs struct {
	sessionArgs
	Rows int `arg:"rows,required"`
	Cols int `arg:"cols,required"`
}

type resized struct {
	success
	Rows int `json:"rows"`
	Cols int `json:"cols"`
}

func resizeSession(ctx context.Context, c *call, a *resizeArgs) (resized, error) {
	rows, rowsErr := dimension("rows", &a.Rows)
	cols, colsErr := dimension("cols", &a.Cols)
	if err := cmp.Or(rowsErr, colsErr); err != nil {
		return resized{}, err
	}
	return resized{success{Success: true}, rows, cols}, c.session.Resize(ctx, rows, cols)
}

type configureArgs struct {
	sessionArgs
	BaudRate         int    `arg:"baud_rate"`
	FlowControl      string `arg:"flow_control" enum:"none,rtscts,xonxoff"`
	Encoding         string `arg:"encoding"`
	ShellIntegration string `arg:"shell_integration" enum:"auto,on,off"`
}

func configureSession(ctx context.Context, c *call, a *configureArgs) (success, error) {
	session, ok := c.session.(sessions.Configurer)
	if !ok {
		return success{}, fault.New(fault.InvalidParams, "session_id: this kind of session has no settings to change")
	}
	return success{Success: true}, session.Configure(ctx, sessions.Change{
		BaudRate: a.BaudRate, FlowControl: a.FlowControl, Encoding: a.Encoding, ShellIntegration: a.ShellIntegration,
		Token: c.token, After: c.after,
	})
}

func closeSession(ctx context.Context, c *call, _ *sessionArgs) (success, error) {
	if closer, ok := c.session.(sessions.AgentCloser); ok {
		return success{Success: true}, closer.CloseForAgent(ctx)
	}
	return success{Success: true}, c.session.Close(ctx)
}

package serve

import (
	"context"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

// ManagerHost is the Host of a manager's sessions that live in this process. It reaps none.
type ManagerHost struct{ Manager *sessions.Manager }

// Get implements Host.
func (m ManagerHost) Get(idOrName string) (*sessions.Session, error) {
	h, err := m.Manager.Get(idOrName)
	if err != nil {
		return nil, err
	}
	if s, ok := h.(*sessions.Session); ok {
		return s, nil
	}
	return nil, fault.New(fault.SessionNotFound, "session %s is held by a daemon", idOrName)
}

// List implements Host.
func (m ManagerHost) List(ctx context.Context) []wire.Row {
	rows := []wire.Row{}
	for _, s := range m.Manager.Near() {
		rows = append(rows, describe(ctx, s))
	}
	return rows
}

// Hold implements Host.
func (ManagerHost) Hold(string) func() { return func() {} }

// Closed implements Host.
func (ManagerHost) Closed(string) {}

// listed is what a list needs of a session.
type listed interface {
	ID() string
	Alive() bool
	Info(context.Context) (sessions.Info, error)
	Idle() (bool, time.Time)
	LastCommand() string
}

// describe returns a session's row. One that panics is still listed, so that it can be found and closed.
func describe(ctx context.Context, s listed) wire.Row {
	info := sessions.Info{ID: s.ID(), Status: sessions.Status{State: sessions.Unknown, IsAlive: s.Alive()}}
	idle, command := false, ""
	_ = fault.Guard("listing session "+s.ID(), func() error { // it is logged
		info, _ = s.Info(ctx) // a session in this process always answers
		idle, _ = s.Idle()
		command = s.LastCommand()
		return nil
	})
	row := RowOf(info, idle)
	row.LastCommand = command
	return row
}

// RowOf returns the row of a session with this description.
func RowOf(info sessions.Info, idle bool) wire.Row {
	row := wire.Row{Summary: info.Summary(), Command: info.Command, Status: "running", ExitCode: info.ExitCode}
	row.Where, row.HumanInControl = info.Where, info.HumanInControl
	if !info.IsAlive {
		row.Status = "exited"
	} else if idle {
		row.Status = "idle"
	}
	return row
}

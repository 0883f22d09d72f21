package mcp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// WithAudit records every tool that changes a session. The trail stays the caller's to close.
func WithAudit(trail *audit.Trail) Option { return func(s *server) { s.trail = trail } }

// describer is the arguments of an audited tool that have more to say than the session's id.
type describer interface{ describe(*audit.Command) }

func (a *inputArgs) describe(c *audit.Command)   { c.Cmd, c.Raw = a.Input, a.Raw }
func (a *controlArgs) describe(c *audit.Command) { c.Cmd = a.Key }
func (a *keysArgs) describe(c *audit.Command)    { c.Cmd = a.Keys }
func (a *optionArgs) describe(c *audit.Command)  { c.Cmd = strings.TrimSpace(a.Action + " " + a.Option) }
func (a *resizeArgs) describe(c *audit.Command) {
	c.Cmd = fmt.Sprintf("%d rows, %d columns", a.Rows, a.Cols)
}
func (a *serialArgs) describe(c *audit.Command) { c.Type, c.Target = "serial", a.Device }
func (a *injectArgs) describe(c *audit.Command) { c.SessionID = cmp.Or(a.PTYSessionID, a.SessionID) }

func (a *localArgs) describe(c *audit.Command) {
	c.Type, c.Target, c.Cmd, c.SessionID = a.kind("local"), cmp.Or(a.Command, "bash"), a.Command, a.Reattach
}

func (a *sshArgs) describe(c *audit.Command) {
	c.Type, c.Target, c.Cmd, c.SessionID = a.kind("ssh"), strings.TrimPrefix(a.User+"@"+a.Host, "@"), a.Command, a.Reattach
}

func (a *persistArgs) kind(otherwise string) string {
	if a.wanted() {
		return "remote"
	}
	return otherwise
}

// audited runs a tool between its two records.
func (c *call) audited(ctx context.Context) (any, error) {
	trail := c.server.trail
	if trail == nil || c.tool.effect == readsOnly || c.tool.effect == adds {
		return c.tool.run(ctx, c)
	}
	command, hidden := c.command(ctx)
	// The way out of trouble must work even when the collector doesn't.
	id, err := trail.Before(ctx, command, c.tool.urgent && (command.Cmd == "" || isInterrupt(command.Cmd)))
	if err != nil {
		return nil, err
	}
	result, err := c.tool.run(ctx, c)
	var outcome audit.Outcome
	switch r := result.(type) {
	case *sessions.Observation:
		outcome = audit.Outcome{Output: shownIn(r, c.cols), State: string(r.State), ExitCode: r.ExitCode}
	case *sessions.Opened:
		outcome = audit.Outcome{SessionID: r.ID, State: string(r.State), ExitCode: r.ExitCode}
		c.server.auditHandovers(r)
	}
	if hidden != "" { // the device may have echoed it
		outcome.Output = strings.ReplaceAll(outcome.Output, hidden, audit.Redacted)
	}
	if err != nil {
		e := fault.From(err)
		if outcome.Error = string(e.Code); hidden == "" {
			outcome.Error += " (" + e.Message + ")"
		}
	}
	trail.After(id, outcome)
	c.notes.Warn(trail.Warning())
	return result, err
}

// command describes the call. hidden is text that was left out because it answers a password prompt.
func (c *call) command(ctx context.Context) (command audit.Command, hidden string) {
	command.Tool = c.tool.name
	if d, ok := c.args.(describer); ok {
		d.describe(&command)
	}
	if c.session == nil {
		return command, ""
	}
	_, types := c.args.(turnTaker)
	types = types && (c.tool.ordered || utf8.RuneCountInString(command.Cmd) == 1)
	info, _ := c.session.Info(ctx) // a session that can't be reached says so in its Info
	if info.Disconnected && types && info.Type == "remote" {
		_, _ = c.session.Page(ctx, sessions.PageRequest{Since: math.MaxInt64}) // waits for the link
		info, _ = c.session.Info(ctx)
	}
	command.SessionID, command.Type, command.Target, c.cols = info.ID, info.Type, info.Target, info.Cols
	if types {
		command.Cmd, hidden = redact.Typed(command.Cmd, info.AwaitingSecret || info.SecretHalfTyped || info.Disconnected)
	}
	return command, hidden
}

func isInterrupt(name string) bool {
	key, err := vt.ParseKey(name)
	return err == nil && key == vt.Key{Rune: 'c', Mod: vt.Ctrl}
}

// shownIn returns what came back: the output, or else the screen. Full rows are joined, so that
// redaction sees a value that was wrapped.
func shownIn(o *sessions.Observation, cols int) string {
	if text := o.Output + o.Tail; text != "" {
		return text
	}
	var rows []string
	if o.Screen != nil {
		rows = strings.Split(*o.Screen, "\n")
	}
	for _, row := range o.ChangedRows {
		rows = append(rows, row.Text)
	}
	var text strings.Builder
	for _, row := range rows {
		if text.WriteString(row); vt.Width(row) != cols {
			text.WriteByte('\n')
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// controlFollower is a session that tells when a person takes it over or hands it back.
type controlFollower interface {
	FollowControl(ctx context.Context, report func(taken bool) error) error
}

// auditHandovers follows a session until it ends or is detached, or the server stops.
func (s *server) auditHandovers(opened *sessions.Opened) {
	h, _ := s.manager.Get(opened.ID) // there is none if the opening failed
	follower, ok := h.(controlFollower)
	if !ok {
		return
	}
	command := audit.Command{SessionID: opened.ID, Type: opened.Type, Target: opened.Target}
	s.followers.Go(func() {
		_ = follower.FollowControl(s.life, func(taken bool) error {
			command.Tool = map[bool]string{true: "take_control", false: "release_control"}[taken]
			_, _ = s.trail.Before(s.life, command, true) // it is only spooled
			return nil
		})
	})
}

func (s *server) auditCredential(event audit.Credential) {
	if s.trail != nil {
		s.trail.Credential(event)
	}
}

func injection(box cred.Box, session string, err error) audit.Credential {
	event := audit.Credential{
		Event: "secret_injected", ConsumerID: box.ConsumerID, SessionKeyID: box.SessionID, PTYSessionID: session, ItemID: box.ItemID, Purpose: box.Purpose,
	}
	if err != nil {
		event.Event, event.Error = "inject_failed", string(fault.From(err).Code)+" ("+err.Error()+")"
	}
	return event
}

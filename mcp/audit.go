package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/rules/enforce"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// auditor makes the records of one call.
type auditor struct {
	trail *audit.Trail
	// command is the call's record, but for the text of an input.
	command audit.Command
	// id is that of its first record, to which the outcome belongs. It is empty until that has been made.
	id string
	// gated is set once an input has reached the gate.
	gated bool
	lines *redact.Lines
	// passwords were left out of the records, and must be left out of the outcome too.
	passwords []string
	// cols is the window's width.
	cols int
}

// audited runs a tool between its records.
func (c *call) audited(ctx context.Context) (result any, err error) {
	reading, reads := c.args.(*readArgs)
	if answers := reads && reading.answers() != nil; c.service.trail == nil || c.tool.unaudited && !answers {
		return c.judged(ctx, nil)
	}
	a := &auditor{trail: c.service.trail, command: audit.Command{Tool: c.tool.name}}
	if d, ok := c.args.(describer); ok {
		d.describe(&a.command)
	}
	if t, types := c.args.(typer); types {
		result, err = a.runInput(ctx, c, t.input())
	} else {
		result, err = a.run(ctx, c)
	}
	if opened, ok := result.(*sessions.Opened); ok {
		c.service.auditHandovers(opened)
	}
	if a.id != "" {
		a.trail.After(a.id, a.outcome(result, err))
	}
	c.notes.Warn(a.trail.Warning())
	return result, err
}

// describeSession fills in the session that the call is about.
func (a *auditor) describeSession(ctx context.Context, session sessions.Handle) sessions.Info {
	info, _ := session.Info(ctx) // a session that can't be reached says so in its Info
	a.command.SessionID, a.command.Type, a.command.Target, a.cols = info.ID, info.Type, info.Target, info.Cols
	return info
}

// run records a call that is no input, and then runs it.
func (a *auditor) run(ctx context.Context, c *call) (_ any, err error) {
	if c.session != nil {
		a.describeSession(ctx, c.session)
	}
	// The way out of trouble must work even when the collector doesn't, and so must a look at this machine's own daemon.
	listing, lists := c.args.(*listRemoteArgs)
	always := c.tool.urgent || lists && listing.Host == "" && listing.AITmuxPath == ""
	if a.id, err = a.trail.Before(ctx, a.command, always); err != nil {
		return nil, err
	}
	switch c.args.(type) {
	case *sshArgs, *transferArgs:
		ctx = gate.With(ctx, a.recordSetUp)
	case *readArgs:
		a.lines = redact.NewLines("")
		ctx = gate.With(ctx, func(ctx context.Context, e gate.Entry) error { return a.record(ctx, sessions.Input{}, e, false) })
	}
	return c.judged(ctx, a.recordDecision)
}

// runInput records each line of an input from the session's gate, where it is known what the line will be typed at.
// Nothing here may wait before the input has reached its session, since later inputs wait for that.
func (a *auditor) runInput(ctx context.Context, c *call, in sessions.Input) (any, error) {
	a.lines = redact.NewLines(in.Text)
	isInterrupt := in.Kind == sessions.Key && order.KindOfKey(in.Text) == order.Interrupt
	describe := func(ctx context.Context) {
		if a.command.SessionID == "" {
			a.describeSession(ctx, c.session)
		}
	}
	result, err := c.judged(gate.With(ctx, func(ctx context.Context, e gate.Entry) error {
		describe(ctx)
		if e.SetUp {
			return a.recordSetUp(ctx, e)
		}
		a.gated = true
		return a.record(ctx, in, e, isInterrupt)
	}), func(ctx context.Context, r enforce.Record) error {
		describe(ctx)
		return a.recordDecision(ctx, r)
	})
	if !a.gated {
		// It typed nothing. One that never got to look at the terminal may have been meant for a password prompt that
		// was yet to come, or has gone with its program.
		info := a.describeSession(ctx, c.session)
		neverLooked := fault.Is(err, fault.Timeout) || fault.Is(err, fault.WriteFailed) || info.Disconnected || !info.IsAlive ||
			fault.Is(err, fault.SessionClosed)
		hidden := in.MayHoldPassword() && (info.AwaitingSecret || info.SecretHalfTyped || neverLooked)
		_ = a.record(context.WithoutCancel(ctx), in, gate.Entry{Line: 1, Text: in.Text, Hidden: hidden, Blind: true}, true) // it is only spooled
	}
	return result, err
}

func (a *auditor) record(ctx context.Context, in sessions.Input, e gate.Entry, always bool) error {
	command := a.command
	text, password := a.lines.Next(e.Text, e.Hidden, e.Blind)
	if password != "" {
		a.passwords = append(a.passwords, password)
	}
	command.Cmd, command.Raw = text, in.Raw
	if in.Action != "" {
		command.Cmd = in.Action + " " + text
	}
	if e.Answer {
		command.Tool, command.Cmd, command.Raw, always = "answers", text, false, false
	}
	if a.id != "" {
		command.Line, command.PartOf = e.Line, a.id
	}
	id, err := a.trail.Before(ctx, command, always)
	a.id = cmp.Or(a.id, id)
	return err
}

// recordSetUp records a line that the session types of its own accord. It has no outcome.
func (a *auditor) recordSetUp(ctx context.Context, e gate.Entry) error {
	command := a.command
	command.Tool, command.Cmd = "shell_integration", e.Text
	_, err := a.trail.Before(ctx, command, false)
	return err
}

// recordDecision records what a rule has decided. It has no outcome. Strict auditing waits only for a person's yes,
// since an allowed line has its own record, and a refusal must work without the collector.
func (a *auditor) recordDecision(ctx context.Context, r enforce.Record) error {
	_, err := a.trail.Before(ctx, audit.Command{
		SessionID: a.command.SessionID, Type: a.command.Type, Target: r.Target,
		Tool: "rules", Cmd: r.Text, Decision: string(r.Outcome), Rule: r.Rule,
	}, r.Outcome != enforce.Approved)
	return err
}

func (a *auditor) outcome(result any, err error) (outcome audit.Outcome) {
	switch r := result.(type) {
	case *sessions.Observation:
		outcome = audit.Outcome{Output: shownIn(r, a.cols), State: string(r.State), ExitCode: r.ExitCode}
	case *sessions.Match:
		outcome = audit.Outcome{Output: r.Output + r.Tail, State: string(r.State), ExitCode: r.ExitCode}
	case *personAnswer:
		outcome = a.outcome(&r.Observation, nil)
		if r.Reply != "" {
			outcome.Output = "reply: " + r.Reply + "\n" + outcome.Output
		}
	case *transferred:
		if err == nil {
			outcome.Output = fmt.Sprintf("%d bytes by %s, sha256 %s, local %q, remote %q", r.Bytes, r.Method, r.SHA256, r.local, r.remote)
		}
	case *sessions.Opened:
		outcome = audit.Outcome{SessionID: r.ID, State: string(r.State), ExitCode: r.ExitCode}
	}
	for _, password := range a.passwords { // the device may have echoed it
		outcome.Output = strings.ReplaceAll(outcome.Output, password, audit.Redacted)
	}
	if err != nil {
		e := fault.From(err)
		outcome.Error = string(e.Code)
		// A message may quote the input. A rule's has a record of its own.
		if len(a.passwords) == 0 && e.Code != fault.NotAllowed && e.Code != fault.ApprovalUnavailable {
			outcome.Error += " (" + e.Message + ")"
		}
	}
	return outcome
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
func (s *service) auditHandovers(opened *sessions.Opened) {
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

func (s *service) auditCredential(event audit.Credential) {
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

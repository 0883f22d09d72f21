package mcp

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/mcp/internal/tally"
	"pty-mcp/sessions"
)

// A login that is turned away is tried again after a pause that doubles, for about 10 s in all.
const (
	firstBackOff = 100 * time.Millisecond
	lastBackOff  = 3200 * time.Millisecond
)

// target is one place where run_command runs.
type target struct {
	name string
	// opens is set if the call opens its terminal, on host or else on this machine.
	opens bool
	host  string
	// session is one that was open already, and missing says why it wasn't found.
	session      sessions.Handle
	missing      error
	token, after string
}

func (t *target) isSame(other *target) bool {
	return t.session != nil && t.session == other.session || t.name == other.name && t.opens == other.opens
}

// step returns a call of another tool on this one's behalf.
func (c *call) step(t *tool, args any, session sessions.Handle) *call {
	return &call{service: c.service, conn: c.conn, request: c.request, conversation: c.conversation, tool: t, args: args, session: session}
}

// at runs the command at one target, and closes a terminal that it has opened once that is done with.
func (r *run) at(ctx context.Context, t *target) (result tally.Result) {
	err := fault.Guard(r.tool.name, func() error {
		if t.opens {
			return r.inNewSession(ctx, t, &result)
		}
		if t.missing == nil {
			r.inSession(ctx, t, t.session, &result)
		}
		return t.missing
	})
	if err != nil {
		result.Fail(err)
	}
	return result
}

func (r *run) inNewSession(call context.Context, t *target, result *tally.Result) error {
	// The call's own receipts would keep each closed session in memory until its end.
	ctx, receipts := receipt.Hold(call)
	defer receipts.Commit()
	left := r.room.enter()
	defer r.room.leave()
	opened, err := r.open(ctx, t, left)
	if err != nil {
		return err
	}
	session, err := r.service.manager.Get(opened.ID)
	if err != nil {
		return err
	}
	result.Warning = opened.Warning
	r.inSession(ctx, t, session, result)
	hangUp := func() error {
		_, err := r.step(r.service.tools["close_session"], &sessionArgs{opened.ID}, session).audited(context.WithoutCancel(ctx))
		return err
	}
	if result.SessionID != "" {
		// Nobody would learn of the session if the answer were lost. Closing fails only for a person, whose session it then is.
		ifLost := receipt.Receipt{Undo: func() { r.service.followers.Go(func() { _ = hangUp() }) }}
		if holder := receipt.From(call); call.Err() == nil && (holder == nil || holder.Add(ifLost)) {
			return nil
		}
	}
	if err := hangUp(); err != nil {
		result.SessionID = opened.ID
		result.Warn("the session was left open: " + err.Error())
	}
	return nil
}

// open tries again for a place among the sessions, and for a server that is busy with other logins.
func (r *run) open(ctx context.Context, t *target, left <-chan struct{}) (*sessions.Opened, error) {
	shared := openArgs{timeoutArgs: timeoutArgs{Timeout: r.timeout.Seconds()}}
	step := r.step(r.service.tools["create_local_session"], &localArgs{openArgs: shared, Cwd: r.Cwd, Env: r.Env}, nil)
	if t.host != "" {
		step = r.step(r.service.tools["create_ssh_session"], &sshArgs{openArgs: shared, Host: t.host, Cwd: r.Cwd, Env: r.Env}, nil)
		step.logins = r.logins
	}
	for backOff := firstBackOff; ; {
		result, err := step.audited(ctx)
		switch {
		case err == nil:
			return result.(*sessions.Opened), nil
		case fault.Is(err, fault.SessionLimitReached) && r.room.await(ctx, &left):
		case errors.Is(err, sshconn.ErrTurnedAway) && backOff <= lastBackOff && delay.For(ctx, backOff+rand.N(backOff)) == nil:
			backOff *= 2
		default:
			return nil, err
		}
	}
}

// commandStep is send_input for one target of run_command, under whose name it is audited.
var commandStep = sendTool[commandArgs](spec{name: "run_command"})

type commandArgs struct{ inputArgs }

func (a *commandArgs) input() sessions.Input {
	in := a.inputArgs.input()
	in.PromptToPrompt = true
	return in
}

// inSession types the command once, whatever comes of that.
func (r *run) inSession(ctx context.Context, t *target, session sessions.Handle, result *tally.Result) {
	shape := observeArgs{MaxBytes: sessions.MaxMaxBytes, Screen: "none"} // results are compared whole, and cut afterwards
	step := r.step(commandStep, &commandArgs{inputArgs{
		typingArgs: typingArgs{timeoutArgs: timeoutArgs{Timeout: r.timeout.Seconds()}, observeArgs: shape},
		Input:      r.Command, StopOn: r.StopOn, AutoPage: true,
	}}, session)
	step.token, step.after = t.token, t.after
	answer, err := step.audited(ctx)
	seen := *answer.(*sessions.Observation)
	if err != nil {
		result.Fail(err)
		// What the lines that went in have printed is part of the result, and so is why a login ended.
		if fault.Is(err, fault.WriteFailed) || t.opens && fault.Is(err, fault.SessionClosed) {
			seen, _ = session.Read(ctx, shape.waitUpTo(step, shortestTimeout)) // without it, the state comes from Info
		}
	}
	result.Warn(seen.Warning)
	result.Warn(step.notes.Warning)
	result.Output, result.Partial, result.ExitCode, result.State, result.StoppedAt = seen.Output, seen.Omitted != nil, seen.ExitCode, seen.State, seen.StoppedAt
	if !t.opens { // otherwise it is the login's banner
		result.Earlier = seen.EarlierOutput
	}
	if seen.HumanIntervened {
		result.Warn("a person has had control of the session, and may have stopped the command or run others")
	}
	if err == nil && seen.State == sessions.Exited && seen.ExitCode == nil {
		result.Fail(fault.New(fault.SessionClosed, "the command was typed, but the terminal ended with no exit code, so it may not have finished; check before running it again"))
	}
	if finished := seen.IsComplete && !seen.Continuation && (seen.State == sessions.AtPrompt || seen.State == sessions.Exited); finished && err == nil {
		return
	}
	info, _ := session.Info(ctx) // a session that can't be reached says so in its Info
	if err != nil {
		result.State, result.ExitCode = info.State, nil
		// After a failed write a line may still be running, whatever the screen looks like.
		if info.State == sessions.Exited || info.State == sessions.AtPrompt && t.opens && !fault.Is(err, fault.WriteFailed) {
			return
		}
		seen.LastPrompt = info.LastPrompt
	}
	result.SessionID, result.LastPrompt, result.TimedOut = info.ID, seen.LastPrompt, seen.TimedOut && err == nil
}

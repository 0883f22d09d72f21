package reach

import (
	"context"
	"errors"
	"sync"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// A daemon on this machine sees a pause for itself. This file carries one to a daemon that is elsewhere, or too old.

const (
	// brakePatience bounds the wait for a daemon to say that it has stopped an input.
	brakePatience = time.Second
	brakeAgain    = 5 * time.Millisecond
	// stagedFor is how long a daemon keeps a staged secret.
	stagedFor = 10 * time.Minute
)

var errCutOff = fault.New(fault.WriteFailed, "a person has paused all agents, so this input was given up after it had been sent; "+
	"any part of it may have been typed, so read the session, and don't repeat what went in")

// sendUnlessPaused has the daemon stop the input at a pause, and answer with what went in. If the daemon can't, the call is cancelled.
func (r Remote) sendUnlessPaused(ctx context.Context, token string, send func(context.Context) (sessions.Observation, error)) (sessions.Observation, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch, release := brake.Watch(ctx)
	defer release()
	if ctx.Err() == nil && watch.Err() != nil {
		return sessions.Observation{}, context.Cause(watch)
	}
	defer context.AfterFunc(watch, func() {
		if ctx.Err() == nil && r.stopInput(ctx, token) != nil {
			cancel(errCutOff)
		}
	})()
	o, err := send(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errCutOff) {
		err = errCutOff
	}
	return o, err
}

func (r Remote) stopInput(ctx context.Context, token string) error {
	if !r.client.Connected() { // on a new link the input would be sent again first
		return errCutOff
	}
	ctx, cancel := context.WithTimeout(ctx, brakePatience)
	defer cancel()
	for {
		_, err := rpc.Call(ctx, r.client, wire.Brake, r.id, wire.BrakeParams{Token: token}, brakePatience, wire.FeatureBrake)
		// An input that isn't running is about to start, or its answer is on the way and will end ctx.
		if !fault.Is(err, fault.InvalidParams) || delay.For(ctx, brakeAgain) != nil {
			return err
		}
	}
}

// open also gives up a login that a pause finds half way. A session that has started is left to run.
func (c *Client) open(ctx context.Context, p wire.OpenParams, timeout time.Duration, needs ...wire.Feature) (sessions.Opened, error) {
	ctx, forRules, err := c.underRules(ctx)
	if err != nil {
		return sessions.Opened{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch, release := brake.Watch(ctx)
	defer release()
	if watch.Err() != nil {
		return sessions.Opened{}, context.Cause(watch)
	}
	defer context.AfterFunc(watch, func() {
		if !c.Connected() {
			cancel(context.Cause(watch))
		}
	})()
	opened, err := rpc.Call(ctx, c.rpc, wire.Open, "", p, timeout, append(needs, forRules...)...)
	if cause := context.Cause(ctx); err != nil && fault.Is(cause, fault.HumanInControl) {
		err = cause
	}
	return opened, err
}

// autoSend is a secret that the daemon may type by itself. The zero value is ready, and stands for none.
type autoSend struct {
	mu      sync.Mutex
	endWait context.CancelFunc
	// dropped is set once a pause has taken the secret away. An older daemon then holds an empty one in its place.
	dropped bool
}

// reset ends the watch over the last secret. endWait, which may be nil, ends that over the next.
func (a *autoSend) reset(endWait context.CancelFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.endWait != nil {
		a.endWait()
	}
	a.endWait, a.dropped = endWait, false
}

// StageSecret watches for a pause for as long as a daemon that can't see one may type the secret.
func (x *proxy) StageSecret(ctx context.Context, req sessions.SecretRequest) error {
	if err := x.Remote.StageSecret(ctx, req); err != nil {
		return err
	}
	if seesPause := x.host == "" && x.client.Has(wire.FeatureBrake); seesPause || !req.AutoSend {
		x.autoSend.reset(nil)
		return nil
	}
	staged, end := context.WithTimeout(x.life, stagedFor)
	x.autoSend.reset(end)
	go func() { // it ends with staged, and so with the proxy
		defer end()
		watch, release := brake.Watch(staged)
		defer release()
		if <-watch.Done(); staged.Err() == nil {
			x.dropSecret(staged)
		}
	}()
	return nil
}

func (x *proxy) dropSecret(ctx context.Context) {
	x.autoSend.mu.Lock()
	x.autoSend.dropped = true
	x.autoSend.mu.Unlock()
	// A failure means that the session has gone, or that the link stayed down for as long as the secret is kept.
	_, _ = rpc.Call(ctx, x.client, wire.StageSecret, x.id, wire.SecretParams{}, stagedFor)
	x.mirror.files.PutBack("a pause has dropped the prepared secret, unless it had been sent; use send_secret after the pause")
}

func (x *proxy) AwaitsSecret(ctx context.Context) (sessions.SecretPrompt, error) {
	question, err := x.Remote.AwaitsSecret(ctx)
	x.autoSend.mu.Lock()
	defer x.autoSend.mu.Unlock()
	question.Staged = question.Staged && !x.autoSend.dropped
	return question, err
}

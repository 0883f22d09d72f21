package reach

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// A daemon with wire.FeatureBrake knows what an agent may do while a person has control. This file stands in for one without.

// handBackInterval is how often an older daemon is asked whether the person still has control.
const handBackInterval = 100 * time.Millisecond

// ViewHost returns the --host with which a viewer finds the session. It is empty for this machine.
func (x *proxy) ViewHost() string { return x.host }

// olderDaemonIsTaken reports whether a person has control in a daemon that won't act on that.
func (x *proxy) olderDaemonIsTaken(ctx context.Context) bool {
	if x.client.Has(wire.FeatureBrake) {
		return false
	}
	info, _ := x.Info(ctx) // it always answers
	return info.HumanInControl && !info.Disconnected
}

func (x *proxy) mayChange(ctx context.Context) error {
	if err := brake.Check(); err != nil || !x.olderDaemonIsTaken(ctx) {
		return err
	}
	return fault.New(fault.HumanInControl, "a person has taken over this terminal; read_output waits until they hand it back")
}

func (x *proxy) Resize(ctx context.Context, rows, cols int) error {
	if err := x.mayChange(ctx); err != nil {
		return err
	}
	return x.Remote.Resize(ctx, rows, cols)
}

// CloseForAgent implements sessions.AgentCloser.
func (x *proxy) CloseForAgent(ctx context.Context) error {
	if err := x.mayChange(ctx); err != nil {
		return err
	}
	if !x.client.Has(wire.FeatureBrake) {
		return x.Close(ctx)
	}
	_, err := rpc.Call(ctx, x.client, wire.AgentClose, x.id, wire.None{}, defaultTimeout, wire.FeatureBrake)
	return x.finishClosing(err)
}

func (x *proxy) read(ctx context.Context, w sessions.Wait) (sessions.Observation, error) {
	deadline, taken := time.Now().Add(cmp.Or(w.Timeout, defaultTimeout)), false
	for x.taken.Load() {
		if taken = x.olderDaemonIsTaken(ctx); !taken {
			break
		}
		if left := time.Until(deadline); left <= 0 || delay.For(ctx, min(left, handBackInterval)) != nil {
			break
		}
		w.Timeout = max(time.Until(deadline), time.Millisecond)
	}
	o, err := x.Remote.Read(ctx, w)
	if taken {
		o.HumanInControl, o.TimedOut, o.IsComplete, o.WaitEnded = true, true, false, sessions.EndedTimeout
	}
	if o.SecretSent {
		x.autoSend.reset(nil)
	}
	return o, err
}

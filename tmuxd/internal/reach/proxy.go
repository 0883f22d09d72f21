package reach

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// catchUp bounds the wait for the files to receive the last output, on closing or detaching.
	catchUp = 2 * time.Second
	// infoPatience bounds the wait for a fresh Info, and downPatience does so while the link is down.
	infoPatience = 2 * time.Second
	downPatience = 200 * time.Millisecond
)

// proxy is a persistent session as pty-mcp holds it: attached, and with its files on this machine.
// It implements sessions.Far.
type proxy struct {
	Remote
	name string
	// host is the daemon's, as ssh would take it, or empty for this machine.
	host      string
	autoSend  autoSend
	inputs    order.Queue
	retries   retries
	reopening reopening
	mirror    *mirror
	// life ends when it is detached or closed. onGone is called then, once streams has ended.
	life    context.Context
	end     context.CancelFunc
	streams sync.WaitGroup
	onGone  func(*proxy)
	// ended is set when the session's program has.
	ended atomic.Bool
	// endRead is set once an observation has told of that, with the last of the output.
	endRead atomic.Bool
	// taken is set if a person had control when the daemon last said.
	taken atomic.Bool

	mu    sync.Mutex
	known sessions.Info
}

// newProxy stands in for a session that has just been opened or attached. The caller must start it.
func newProxy(remote Remote, opened sessions.Opened, onGone func(*proxy)) *proxy {
	x := &proxy{Remote: remote, name: opened.Name, onGone: onGone}
	x.life, x.end = context.WithCancel(context.Background())
	x.known = sessions.Info{ID: opened.ID, Name: opened.Name, Type: opened.Type, Target: opened.Target, Command: opened.Command, Status: opened.Status}
	return x
}

// start holds the session, and writes the files that the options ask for. earlier may be nil; see newMirror.
func (x *proxy) start(ctx context.Context, o sessions.Options, reattached bool, earlier *mirror) {
	info, _ := x.Info(ctx) // if the link is already down, the next call says so
	x.taken.Store(info.HumanInControl)
	x.mirror = newMirror(o, info, reattached, earlier)
	x.streams.Go(func() {
		followUntilEnd(x, wire.Hold, rpc.Stream[wire.None, wire.Handover]{OnEvent: func(h wire.Handover) { x.taken.Store(h.Taken) }})
		x.ended.Store(x.life.Err() == nil)
	})
	x.streams.Go(func() {
		defer x.mirror.finish()
		if x.mirror.taps {
			followUntilEnd(x, wire.Tap, x.mirror.stream())
		}
	})
}

// followUntilEnd follows a stream until the session ends or is detached. If reconnecting needs a person, it leaves
// that to the next call, and resumes once that has brought the link back.
func followUntilEnd[P, E any](x *proxy, op wire.Op[P, wire.None, E], stream rpc.Stream[P, E]) {
	for {
		err := rpc.Follow(x.life, x.client, op, x.id, stream)
		if err == nil || fault.Is(err, fault.SessionNotFound) || !x.awaitLink() {
			return
		}
	}
}

// awaitLink waits at least a second, and reports false if the proxy is detached first.
func (x *proxy) awaitLink() bool {
	for delay.For(x.life, time.Second) == nil {
		if x.client.Connected() {
			return true
		}
	}
	return false
}

// whileAttached returns a context that detaching ends.
func (x *proxy) whileAttached(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(x.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// orDetached puts a failure down to the detaching, if there has been one.
func (x *proxy) orDetached(err error) error {
	if err != nil && x.life.Err() != nil {
		return rpc.ErrClosed
	}
	return err
}

// warnable is a pointer to a result that carries warnings.
type warnable[R any] interface {
	*R
	Warn(string)
}

// forward makes a call that detaching ends, and adds the files' warnings to its result.
func forward[P, R any, W warnable[R]](ctx context.Context, x *proxy, call func(context.Context, P) (R, error), params P) (R, error) {
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	result, err := call(ctx, params)
	if err == nil {
		W(&result).Warn(x.mirror.warning(ctx))
	}
	return result, x.orDetached(err)
}

func (x *proxy) Read(ctx context.Context, w sessions.Wait) (sessions.Observation, error) {
	o, err := forward(ctx, x, x.read, w)
	x.noteObservation(o, err)
	return o, err
}

func (x *proxy) noteObservation(o sessions.Observation, err error) {
	x.reopening.note(o.Reconnected, err)
	if err == nil && o.State == sessions.Exited {
		x.endRead.Store(true)
	}
}

// Untold is never the output, which the daemon keeps for whoever reattaches.
func (x *proxy) Untold() sessions.Untold {
	if x.endRead.Load() {
		return sessions.UntoldNothing
	}
	return sessions.UntoldExit
}

func (x *proxy) Page(ctx context.Context, req sessions.PageRequest) (sessions.Page, error) {
	return forward(ctx, x, x.Remote.Page, req)
}

func (x *proxy) Search(ctx context.Context, req sessions.SearchRequest) (sessions.Match, error) {
	m, err := forward(ctx, x, x.Remote.Search, req)
	x.reopening.note(m.Reconnected, err)
	return m, err
}

func (x *proxy) Screen(ctx context.Context, req sessions.ScreenRequest) (sessions.ScreenView, error) {
	view, err := forward(ctx, x, x.Remote.Screen, req)
	x.reopening.note(view.Reconnected, err)
	return view, err
}

// FollowControl reports each taking and handing back of control, until the session is detached or ctx ends.
func (x *proxy) FollowControl(ctx context.Context, report func(taken bool) error) error {
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	return x.orDetached(rpc.Follow(ctx, x.client, wire.Hold, x.id, rpc.Stream[wire.None, wire.Handover]{
		OnEvent: func(h wire.Handover) { _ = report(h.Taken) },
	}))
}

// Info gives what was last known if the daemon can't be reached soon.
func (x *proxy) Info(ctx context.Context) (sessions.Info, error) {
	patience := infoPatience
	if !x.client.Connected() {
		patience = downPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := x.Remote.Info(ctx)
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case err == nil:
		info.Type, info.Target = x.known.Type, x.known.Target
		x.known = info
	case fault.Is(err, fault.SessionNotFound):
		info = x.known
		info.Status, info.ExitCode = sessions.Status{State: sessions.Exited}, nil
		info.Warn("the session was closed by somebody else")
	default:
		info = x.known
		info.Status, info.ExitCode, info.Disconnected = sessions.Status{State: sessions.Unknown, IsAlive: x.Alive()}, nil, true
	}
	return info, nil
}

// Report implements sessions.Reporter. The daemon need be asked again only if there is something to be told.
func (x *proxy) Report(ctx context.Context) (sessions.Info, error) {
	info, err := x.Info(ctx)
	if info.Reconnected && !info.Disconnected {
		// If this fails, the next input is refused once more than it need be.
		_, _ = rpc.Call(ctx, x.client, wire.Report, x.id, wire.None{}, time.Second, wire.FeatureLines)
		x.reopening.note(true, nil)
	}
	return info, err
}

func (x *proxy) Close(ctx context.Context) error { return x.finishClosing(x.Remote.Close(ctx)) }

// finishClosing takes the daemon's answer to a request to close.
func (x *proxy) finishClosing(err error) error {
	if err != nil && !fault.Is(err, fault.SessionNotFound) {
		return err
	}
	limited, cancel := context.WithTimeout(x.life, catchUp)
	defer cancel()
	x.mirror.await(limited, math.MaxInt64)
	x.stop()
	return nil
}

func (x *proxy) Detach() {
	if x.mirror.files.Wanted() {
		limited, cancel := context.WithTimeout(x.life, catchUp)
		defer cancel()
		info, _ := x.Info(limited) // it always answers
		x.mirror.await(limited, info.Cursor)
	}
	x.stop()
}

func (x *proxy) stop() {
	x.end()
	x.streams.Wait()
	x.onGone(x)
}

func (x *proxy) Identity() (id, name string) { return x.id, x.name }

func (x *proxy) Alive() bool { return !x.ended.Load() }

package tmuxd

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions"
)

// catchUp bounds the wait for the files to receive the last output, on closing or detaching.
const catchUp = 2 * time.Second

// proxy is a persistent session as pty-mcp holds it: attached, and with its files on this machine.
type proxy struct {
	Remote
	place   Place
	files   *capture.Files
	life    context.Context
	end     context.CancelFunc
	streams sync.WaitGroup
	release func()
	forget  func()

	name  string
	ended atomic.Bool
	// written is how far the files have got, and tapped is closed when they will get no more.
	written atomic.Int64
	tapped  chan struct{}

	mu    sync.Mutex
	known sessions.Info
}

// newProxy holds a session that has just been opened or attached, and corrects what is said of it.
func newProxy(ctx context.Context, client *Client, place Place, opened *sessions.Opened, o sessions.Options, isNew bool, release func()) *proxy {
	x := &proxy{Remote: client.Session(opened.ID), place: place, release: release, name: opened.Name, tapped: make(chan struct{})}
	x.life, x.end = context.WithCancel(context.Background())
	opened.Type, opened.Target = "remote", x.target(opened.Target)
	x.known = sessions.Info{ID: opened.ID, Name: opened.Name, Type: opened.Type, Target: opened.Target, Command: opened.Command, Status: opened.Status}
	info, _ := x.Info(ctx) // if the link is already down, the next call says so
	x.files = o.OpenFiles(cmp.Or(info.Rows, sessions.DefaultRows), cmp.Or(info.Cols, sessions.DefaultCols))
	opened.Warn(x.files.Warning())
	x.streams.Go(func() {
		x.persevere(func() error {
			return follow(x.life, client, opHold, x.id, func() none { return none{} }, func(none) {}, nil)
		})
		x.ended.Store(x.life.Err() == nil)
	})
	if !isNew {
		x.written.Store(info.Cursor)
	}
	x.streams.Go(func() {
		defer close(x.tapped)
		if x.files.Wanted() {
			x.persevere(func() error {
				return follow(x.life, client, opTap, x.id, func() tapParams { return tapParams{x.written.Load()} }, x.write, nil)
			})
		}
	})
	return x
}

// persevere runs a stream until the session has ended. If reconnecting needs a person, it leaves that
// to the next call, and resumes once that has brought the link back.
func (x *proxy) persevere(stream func() error) {
	for err := stream(); err != nil && !fault.Is(err, fault.SessionNotFound); err = stream() {
		for waiting := true; waiting; waiting = !x.client.Connected() {
			if !sleep(x.life, time.Second) {
				return
			}
		}
	}
}

func (x *proxy) write(chunk sessions.Chunk) {
	if gap := chunk.Offset - x.written.Load(); gap > 0 {
		x.files.Missed(gap)
	}
	x.files.Resize(chunk.Rows, chunk.Cols)
	x.files.Write(chunk.Data)
	x.written.Store(chunk.Offset + int64(len(chunk.Data)))
}

func (x *proxy) target(command string) string {
	if h := x.place.SSH; h.User != "" {
		return h.User + "@" + h.Host
	}
	return cmp.Or(x.place.SSH.Host, command)
}

// through makes a call that detaching ends, and adds the files' warnings to its result.
func through[P, R any, PR interface {
	*R
	Warn(string)
}](ctx context.Context, x *proxy, call func(context.Context, P) (R, error), params P) (R, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.life, cancel)()
	result, err := call(ctx, params)
	if err != nil && x.life.Err() != nil {
		return result, errClientClosed
	}
	if err == nil {
		PR(&result).Warn(x.files.Warning())
	}
	return result, err
}

func (x *proxy) Send(ctx context.Context, in sessions.Input) (sessions.Observation, error) {
	if x.life.Err() != nil {
		return sessions.Observation{}, errClientClosed
	}
	o, err := through(ctx, x, x.Remote.Send, in)
	if errors.Is(err, errClientClosed) {
		err = uncertain(opSend, err)
	}
	return o, err
}

func (x *proxy) Read(ctx context.Context, w sessions.Wait) (sessions.Observation, error) {
	return through(ctx, x, x.Remote.Read, w)
}

func (x *proxy) Page(ctx context.Context, req sessions.PageRequest) (sessions.Page, error) {
	return through(ctx, x, x.Remote.Page, req)
}

func (x *proxy) Search(ctx context.Context, req sessions.SearchRequest) (sessions.Match, error) {
	return through(ctx, x, x.Remote.Search, req)
}

func (x *proxy) Screen(ctx context.Context, req sessions.ScreenRequest) (sessions.ScreenView, error) {
	return through(ctx, x, x.Remote.Screen, req)
}

// Info gives what was last known if the daemon can't be reached soon.
func (x *proxy) Info(ctx context.Context) (sessions.Info, error) {
	patience := 2 * time.Second
	if !x.client.Connected() {
		patience /= 10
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

func (x *proxy) Close(ctx context.Context) error {
	if err := x.Remote.Close(ctx); err != nil && !fault.Is(err, fault.SessionNotFound) {
		return err
	}
	select {
	case <-x.tapped:
	case <-time.After(catchUp):
	}
	x.letGo()
	return nil
}

// Detach implements sessions.Far.
func (x *proxy) Detach() {
	if x.files.Wanted() {
		ctx, cancel := context.WithTimeout(x.life, catchUp)
		defer cancel()
		info, _ := x.Info(ctx)
		for x.written.Load() < info.Cursor && !x.ended.Load() && ctx.Err() == nil {
			sleep(ctx, 5*time.Millisecond)
		}
	}
	x.letGo()
}

func (x *proxy) letGo() {
	x.end()
	x.streams.Wait()
	x.files.Close()
	x.forget()
	x.release()
}

// FollowControl reports each taking and handing back of control, until the session is detached or ctx ends.
func (x *proxy) FollowControl(ctx context.Context, report func(taken bool) error) error {
	_, err := through(ctx, x, func(ctx context.Context, _ none) (sessions.Notes, error) {
		return sessions.Notes{}, follow(ctx, x.client, opHold, x.id, func() none { return none{} }, func(h handover) { _ = report(h.Taken) }, nil)
	}, none{})
	return err
}

// Identity implements sessions.Far.
func (x *proxy) Identity() (id, name string) { return x.id, x.name }

// Alive implements sessions.Far.
func (x *proxy) Alive() bool { return !x.ended.Load() }

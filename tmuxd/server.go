package tmuxd

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/version"
	"pty-mcp/sessions"
)

const (
	maxPeers = 512
	// maxRunning bounds one connection's requests, and maxRunningBytes their size.
	maxRunning      = 2048
	maxRunningBytes = 128 << 20
	// cancelPatience is how long a connection's later requests wait for a cancelled one to stop.
	cancelPatience = time.Second
)

// host is where a server finds its sessions.
type host interface {
	get(idOrName string) (*sessions.Session, error)
	list(ctx context.Context) []Row
	open(ctx context.Context, p openParams) (sessions.Opened, error)
	// hold keeps a session from being reaped until release is called.
	hold(id string) (release func())
	// closed is told of a session that a client has closed.
	closed(s *sessions.Session)
}

// server speaks the protocol to any number of peers. Its goroutines end with its context.
type server struct {
	life        context.Context
	host        host
	ledger      *ledger
	workers     sync.WaitGroup
	peers       atomic.Int64
	counted     atomic.Int64
	watching    atomic.Int64
	viewersOnly bool
	// busy counts the requests that are running, and lastRequest is when one last began, in Unix nanoseconds.
	busy, lastRequest atomic.Int64
}

func newServer(ctx context.Context, h host) *server {
	return &server{life: ctx, host: h, ledger: newLedger()}
}

// peer is one connection.
type peer struct {
	*server
	number int64
	conn   net.Conn
	life   context.Context
	end    context.CancelFunc
	out    sync.Mutex
	// controls is the session whose keyboard this peer has.
	controls atomic.Pointer[grant]

	mu           sync.Mutex
	cancels      map[string]context.CancelFunc
	running      int
	runningBytes int
	surroundings surroundings
}

func (p *peer) connected() bool { return p.life.Err() == nil }

// serve returns when the connection has ended.
func (s *server) serve(conn net.Conn) {
	p := &peer{server: s, number: s.counted.Add(1), conn: conn, cancels: map[string]context.CancelFunc{}}
	p.life, p.end = context.WithCancel(s.life)
	defer p.end()
	context.AfterFunc(p.life, func() { _ = conn.Close() })
	defer s.peers.Add(-1)
	if s.peers.Add(1) > maxPeers || p.write(encode(greeting{protocolVersion, version.Version, os.Getpid(), clock()})) != nil {
		return
	}
	reader, pings := bufio.NewReaderSize(conn, 16<<10), false
	for {
		line, err := readLine(reader, maxLine)
		if errors.Is(err, errLineTooLong) {
			_ = p.write(encode(response{Error: fault.New(fault.InputTooLarge, "a line may have %d bytes", maxLine)}))
		}
		if err != nil {
			return
		}
		var r request
		err = json.Unmarshal(line, &r)
		if clear(line); err != nil { // it may hold a secret
			_ = p.write(encode(response{Error: fault.New(fault.InvalidParams, "the line is not a request")}))
			continue
		}
		if pings = pings || r.Op == opPing; pings {
			_ = conn.SetReadDeadline(time.Now().Add(deadAfter + time.Minute))
		}
		p.dispatch(&r)
	}
}

// write blocks only this peer's own requests, and hangs up on a peer that has stopped reading.
func (p *peer) write(line []byte) error {
	p.out.Lock()
	defer p.out.Unlock()
	for len(line) > 0 {
		_ = p.conn.SetWriteDeadline(time.Now().Add(deadAfter))
		n, err := p.conn.Write(line[:min(len(line), 64<<10)])
		if line = line[n:]; err != nil {
			p.end()
			return err
		}
	}
	return nil
}

func (p *peer) refuse(r *request, err *fault.Error) {
	clear(r.Params)

	_ = p.write(encode(response{ID: r.ID, Error: err}))
}

func (p *peer) dispatch(r *request) {
	switch op, known := operations[r.Op]; {
	case r.Op == opAck:
		p.ledger.acknowledge(r.ID)
	case r.Op == opCancel:
		p.cancel(r.ID)
	case r.Op == opPing:
		_ = p.write(encode(response{Clock: clock()}))
	case r.Op == opContext:
		var given surroundings
		if json.Unmarshal(r.Params, &given) == nil {
			p.mu.Lock()
			p.surroundings = given
			p.mu.Unlock()
		}
	case !known:
		p.refuse(r, fault.New(fault.DaemonUnavailable, "version %s has no operation %.40q; install a newer ai-tmux", version.Version, r.Op))
	case p.viewersOnly && !forViewers[r.Op]:
		p.refuse(r, fault.New(fault.InvalidParams, "%s is only for the daemon's sessions", r.Op))
	case r.ID == "" || len(r.ID) > 128:
		p.refuse(r, fault.New(fault.InvalidParams, "a request needs an id of at most 128 bytes"))
	default:
		p.start(op, r)
	}
}

// cancel waits for the request to stop, so that the next one finds the session as the cancellation left it.
func (p *peer) cancel(id string) {
	p.mu.Lock()
	cancel := p.cancels[id]
	p.mu.Unlock()
	if cancel != nil {
		cancel()
	} else if done := p.ledger.cancel(id); done != nil {
		select {
		case <-done:
		case <-time.After(cancelPatience):
		}
	}
}

func (p *peer) start(op operation, r *request) {
	weight := len(r.Params)
	if !p.count(1, weight) {
		p.count(-1, -weight)
		p.refuse(r, fault.New(fault.Timeout, "too many requests are running; try again"))
		return
	}
	parent := p.life
	if op.once {
		parent = p.server.life
	}
	ctx, cancel := context.WithCancel(parent)
	j := &job{id: r.ID, session: r.Session, peer: p, cancel: cancel, done: make(chan struct{})}
	if op.once {
		if run, answer, spent := p.ledger.admit(j); !run {
			cancel()
			p.count(-1, -weight)
			if spent {
				p.refuse(r, fault.New(fault.WriteFailed, "this request has been handled or given up, and its answer is gone; read the session to see where it stands"))
			}
			_ = p.write(answer)
			return
		}
	} else {
		p.track(r.ID, cancel)
	}
	p.workers.Go(func() {
		defer p.count(-1, -weight)
		defer cancel()
		c := &exchange{peer: p, request: r}
		answer, to := c.run(ctx, op), p
		if op.once {
			to = p.ledger.finish(j, answer, c.undo)
		} else {
			p.track(r.ID, nil)
		}
		if to != nil {
			_ = to.write(answer) // a retry will fetch it
		}
	})
}

// count adjusts the tally of running requests, and reports whether it is within bounds.
func (p *peer) count(n, bytes int) bool {
	p.busy.Add(int64(n))
	p.lastRequest.Store(time.Now().UnixNano())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running, p.runningBytes = p.running+n, p.runningBytes+bytes
	return p.running <= maxRunning && p.runningBytes <= maxRunningBytes
}

func (p *peer) track(id string, cancel context.CancelFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cancels[id] = cancel; cancel == nil {
		delete(p.cancels, id)
	}
}

// exchange is one request being served.
type exchange struct {
	*peer
	*request
	undo func()
}

func (c *exchange) run(ctx context.Context, op operation) (answer []byte) {
	defer clear(c.Params)
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "in", c.Op, "cause", cause, "stack", string(debug.Stack()))
			answer = encode(response{ID: c.ID, Error: fault.New(fault.Internal, "%s hit a bug (%v); check the session's state", c.Op, cause)})
		}
	}()
	if c.Expires != 0 && clock() > c.Expires { // its caller may have looked since, and sent it again
		return encode(response{ID: c.ID, Error: fault.New(fault.Timeout, "the request was held up on its way, and nothing was typed; try again")})
	}
	answer, err := op.run(ctx, c)
	if err != nil {
		return encode(response{ID: c.ID, Error: fault.From(err)})
	}
	return answer
}

// push sends an event of a request that is still running.
func push[E any](c *exchange, event E) error {
	return c.write(envelope(response{ID: c.ID}, "event", event))
}

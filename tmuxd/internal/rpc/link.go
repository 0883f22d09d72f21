package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	greetingTimeout = 15 * time.Second
	// maxPreamble bounds what a login script may print before the greeting.
	maxPreamble = 1 << 20
	maxQueued   = 4096
	// A client across a network pings. The other side is taken to be gone when it has been silent for deadAfter.
	pingEvery = 10 * time.Second
	deadAfter = 35 * time.Second
)

var (
	errLinkLost = errors.New("the link was lost")
	errHungUp   = fault.Passing(fault.DaemonUnavailable, "the daemon hung up without a greeting; try again")
)

// Diagnoser is a stream that can say why it ended before the greeting, given the last of what it printed.
type Diagnoser interface{ Diagnose(printed string) error }

// link is one connection of a Client. Its goroutines end when it is closed or lost.
type link struct {
	stream    io.ReadWriteCloser
	reader    *bufio.Reader
	greeting  wire.Greeting
	life      context.Context
	end       context.CancelFunc
	queue     chan outgoing
	opened    time.Time
	wallClock func() int64
	// heard is the wall clock when anything last arrived, and skew is the server's clock less ours.
	heard, skew atomic.Int64

	mu      sync.Mutex
	pending map[string]*pending
}

// outgoing is a line to write, or a channel to close when the lines before it are out.
type outgoing struct {
	line    []byte
	flushed chan struct{}
}

// pending is a request that waits for its answer.
type pending struct {
	answer chan wire.Response
	// delivering keeps events from arriving after their request has returned.
	delivering sync.Mutex
	onEvent    func(json.RawMessage)
}

// awaitGreeting makes a link of a stream once the server has spoken. It closes the stream if it fails.
func awaitGreeting(ctx context.Context, stream io.ReadWriteCloser, wallClock func() int64) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	l := &link{stream: stream, opened: time.Now(), wallClock: wallClock, queue: make(chan outgoing, maxQueued), pending: map[string]*pending{}}
	l.reader = bufio.NewReaderSize(l, 16<<10)
	err := l.readGreeting()
	if !stop() {
		err = fault.Passing(fault.DaemonUnavailable, "the daemon did not answer; it may be stopped (see ps), so continue or kill it and try again")
	}
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	l.life, l.end = context.WithCancel(context.Background())
	return l, nil
}

func (l *link) readGreeting() error {
	var printed []byte
	for {
		line, err := wire.ReadLine(l.reader, maxPreamble-len(printed))
		var g wire.Greeting
		if i := bytes.Index(line, []byte(wire.GreetingStart)); i >= 0 && json.Unmarshal(line[i:], &g) == nil {
			return l.acceptGreeting(g)
		}
		printed = append(printed, line...)
		if err == nil {
			continue
		}
		if d, ok := l.stream.(Diagnoser); ok && !errors.Is(err, wire.ErrLineTooLong) {
			return d.Diagnose(strings.TrimSpace(string(printed[max(0, len(printed)-300):])))
		}
		return errHungUp
	}
}

func (l *link) acceptGreeting(g wire.Greeting) error {
	if g.Protocol != wire.Version {
		return fault.New(fault.DaemonUnavailable, "ai-tmux %.20s speaks protocol %d, and we speak %d; install the same version on both sides",
			g.Version, g.Protocol, wire.Version)
	}
	l.greeting = g
	l.skew.Store(g.Clock - l.clock())
	return nil
}

// require fails unless the server has all the features.
func (l *link) require(features ...wire.Feature) error {
	for _, feature := range features {
		if !slices.Contains(l.greeting.Features, feature) {
			purpose := "for this call"
			if feature == wire.FeatureJudge {
				purpose = "to enforce the rules for this target"
			}
			return fault.New(fault.DaemonUnavailable, "the running ai-tmux (%.20s) is too old %s: it lacks the feature %q; "+
				"install a newer one, and stop the old daemon once its sessions are done", l.greeting.Version, purpose, feature)
		}
	}
	return nil
}

// clock is ours, in milliseconds.
func (l *link) clock() int64 { return time.Since(l.opened).Milliseconds() }

// serverClock errs on the early side, by the time that a line takes to get here.
func (l *link) serverClock() int64 { return l.clock() + l.skew.Load() }

// alive may be called on nil.
func (l *link) alive() bool { return l != nil && l.life.Err() == nil }

// Read notes that the server is there.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.stream.Read(p)
	l.heard.Store(l.wallClock())
	return n, err
}

func (l *link) start(workers *sync.WaitGroup, pings bool) {
	workers.Go(l.receive)
	workers.Go(l.transmit)
	if pings {
		workers.Go(l.ping)
	}
}

func (l *link) close() {
	l.end()
	_ = l.stream.Close()
}

func (l *link) ping() {
	defer l.close()
	for l.wallClock()-l.heard.Load() < deadAfter.Milliseconds() {
		l.post(wire.Encode(wire.Request{Op: wire.OpPing}))
		if !sleep(l.life, pingEvery) {
			return
		}
	}
}

func (l *link) receive() {
	defer l.close()
	for {
		line, err := wire.ReadLine(l.reader, wire.MaxLine)
		if err != nil {
			return
		}
		var r wire.Response
		err = json.Unmarshal(line, &r)
		clear(line)     // a gate's entry may hold a password
		if err == nil { // a login script's background job may still be printing
			l.deliver(r)
		}
	}
}

func (l *link) deliver(r wire.Response) {
	l.mu.Lock()
	p := l.pending[r.ID]
	l.mu.Unlock()
	switch {
	case r.Clock != 0:
		l.skew.Store(r.Clock - l.clock())
	case p == nil:
	case r.Event != nil:
		p.delivering.Lock()
		defer p.delivering.Unlock()
		if p.onEvent != nil {
			p.onEvent(r.Event)
		}
	default:
		select {
		case p.answer <- r:
		default: // a retry can be answered twice
		}
	}
}

func (l *link) transmit() {
	defer l.close()
	for {
		select {
		case out := <-l.queue:
			if out.flushed != nil {
				close(out.flushed)
			} else if _, err := l.stream.Write(out.line); err != nil {
				return
			}
		case <-l.life.Done():
			return
		}
	}
}

// post queues a line without waiting, and reports whether the link is alive. A server that has let the queue fill
// is given up.
func (l *link) post(line []byte) bool { return l.enqueue(outgoing{line: line}) }

func (l *link) enqueue(out outgoing) bool {
	select {
	case l.queue <- out:
	default:
		l.end()
	}
	return l.alive()
}

// flush waits a moment for what is queued to be written.
func (l *link) flush() {
	flushed := make(chan struct{})
	l.enqueue(outgoing{flushed: flushed})
	select {
	case <-flushed:
	case <-l.life.Done():
	case <-time.After(closePatience):
	}
}

// exchange sends a request and waits for its answer. onEvent may be nil, and is not called after it has returned.
func (l *link) exchange(ctx context.Context, id string, line []byte, onEvent func(json.RawMessage)) (wire.Response, error) {
	if ctx.Err() != nil {
		return wire.Response{}, ctx.Err()
	}
	p := &pending{answer: make(chan wire.Response, 1), onEvent: onEvent}
	l.mu.Lock()
	l.pending[id] = p
	l.mu.Unlock()
	defer l.forget(id, p)
	l.post(line)
	select {
	case r := <-p.answer:
		return r, nil
	case <-ctx.Done():
		return wire.Response{}, ctx.Err()
	case <-l.life.Done():
	}
	select {
	case r := <-p.answer:
		return r, nil
	default:
		return wire.Response{}, errLinkLost
	}
}

func (l *link) forget(id string, p *pending) {
	l.mu.Lock()
	delete(l.pending, id)
	l.mu.Unlock()
	p.delivering.Lock()
	p.onEvent = nil
	p.delivering.Unlock()
}

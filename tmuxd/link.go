package tmuxd

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

const (
	greetingTimeout = 15 * time.Second
	// maxPreamble bounds what a login script may print before the greeting.
	maxPreamble = 1 << 20
	maxQueued   = 4096
)

var (
	errLinkLost = errors.New("the link was lost")
	errHungUp   = fault.Passing(fault.DaemonUnavailable, "the daemon hung up without a greeting; try again")
)

// link is one connection of a Client. Its goroutines end when it is closed or lost.
type link struct {
	stream io.ReadWriteCloser
	reader *bufio.Reader
	life   context.Context
	end    context.CancelFunc
	queue  chan outgoing
	// heard is when anything last arrived, in Unix nanoseconds.
	heard atomic.Int64
	// skew is the server's clock less ours.
	skew atomic.Int64

	mu      sync.Mutex
	pending map[string]*pending
}

// outgoing is a line to write, or a channel to close when the lines before it are out.
type outgoing struct {
	line    []byte
	flushed chan struct{}
}

type pending struct {
	answer chan response
	// delivering keeps events from arriving after their request has returned.
	delivering sync.Mutex
	onEvent    func(json.RawMessage)
}

// diagnoser is a stream that can say why it ended before the greeting.
type diagnoser interface{ diagnose(printed string) error }

// greet waits for the server's first line. It closes the stream if it fails.
func greet(ctx context.Context, stream io.ReadWriteCloser) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	l := &link{stream: stream, queue: make(chan outgoing, maxQueued), pending: map[string]*pending{}}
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
		line, err := readLine(l.reader, maxPreamble-len(printed))
		var g greeting
		if i := bytes.Index(line, []byte(greetingStart)); i >= 0 && json.Unmarshal(line[i:], &g) == nil {
			if g.Protocol != protocolVersion {
				return fault.New(fault.DaemonUnavailable, "ai-tmux %.20s speaks protocol %d, and we speak %d; install the same version on both sides",
					g.Version, g.Protocol, protocolVersion)
			}
			l.skew.Store(g.Clock - clock())
			return nil
		}
		if printed = append(printed, line...); err == nil {
			continue
		}
		if d, ok := l.stream.(diagnoser); ok && !errors.Is(err, errLineTooLong) {
			return d.diagnose(strings.TrimSpace(string(printed[max(0, len(printed)-300):])))
		}
		return errHungUp
	}
}

// Read notes that the server is alive.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.stream.Read(p)
	l.heard.Store(time.Now().UnixNano())
	return n, err
}

func (l *link) silence() time.Duration { return time.Since(time.Unix(0, l.heard.Load())) }

func (l *link) start(workers *sync.WaitGroup, pings bool) {
	workers.Go(l.receive)
	workers.Go(l.transmit)
	if pings {
		workers.Go(func() {
			for ok := true; ok && l.silence() < deadAfter; ok = sleep(l.life, pingEvery) {
				l.post(encode(request{Op: opPing}))
			}
			l.close()
		})
	}
}

func (l *link) close() {
	l.end()
	_ = l.stream.Close()
}

func (l *link) receive() {
	defer l.close()
	for {
		line, err := readLine(l.reader, maxLine)
		if err != nil {
			return
		}
		var r response
		if json.Unmarshal(line, &r) != nil { // a login script's background job may still be printing
			continue
		}
		l.mu.Lock()
		p := l.pending[r.ID]
		l.mu.Unlock()
		switch {
		case r.Clock != 0:
			l.skew.Store(r.Clock - clock())
		case p == nil:
		case r.Event != nil:
			p.delivering.Lock()
			if p.onEvent != nil {
				p.onEvent(r.Event)
			}
			p.delivering.Unlock()
		default:
			select {
			case p.answer <- r:
			default: // a retry can be answered twice
			}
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

// post queues a line without waiting. A server that has let the queue fill is given up.
func (l *link) post(line []byte) bool { return l.enqueue(outgoing{line: line}) }

func (l *link) enqueue(out outgoing) bool {
	select {
	case l.queue <- out:
	default:
		l.end()
	}
	return l.life.Err() == nil
}

func (l *link) flush() {
	if flushed := make(chan struct{}); l.enqueue(outgoing{flushed: flushed}) {
		select {
		case <-flushed:
		case <-l.life.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// exchange sends a request and waits for its answer, for at most limit unless that is zero.
func (l *link) exchange(ctx context.Context, id string, line []byte, limit time.Duration, onEvent func(json.RawMessage)) (response, error) {
	p := &pending{answer: make(chan response, 1), onEvent: onEvent}
	l.mu.Lock()
	l.pending[id] = p
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		delete(l.pending, id)
		l.mu.Unlock()
		p.delivering.Lock()
		p.onEvent = nil
		p.delivering.Unlock()
	}()
	if ctx.Err() != nil {
		return response{}, ctx.Err()
	}
	l.post(line)
	var expired <-chan time.Time
	if limit > 0 {
		timer := time.NewTimer(limit)
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case r := <-p.answer:
		return r, nil
	case <-ctx.Done():
		return response{}, ctx.Err()
	case <-expired:
		return response{}, fault.Passing(fault.DaemonUnavailable, "the daemon did not answer in time; the link may be down or the daemon stopped, so try again")
	case <-l.life.Done():
	}
	select {
	case r := <-p.answer:
		return r, nil
	default:
		return response{}, errLinkLost
	}
}

package tmuxd

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

const (
	firstBackOff = 25 * time.Millisecond
	// callBackOff is the longest pause while a call waits, and idleBackOff while only a stream does.
	callBackOff = time.Second
	idleBackOff = 30 * time.Second
	// answerSlack is how long after its own timeout an answer may take.
	answerSlack  = 5 * time.Second
	maxAbandoned = 4096
)

// Dialer connects to a server. again is set when an earlier connection has been lost.
// A coded error that is not retryable stops the reconnecting.
type Dialer func(ctx context.Context, again bool) (io.ReadWriteCloser, error)

// Client talks to one server, and reconnects whenever the link is lost. It is safe for concurrent use.
type Client struct {
	dial    Dialer
	remote  bool
	prefix  string
	counter atomic.Int64
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	link    *link
	dialing *attempt
	linked  bool // it has been connected
	// unsent are acknowledgements and cancellations that a lost link may not have delivered.
	unsent []request
}

type attempt struct {
	done    chan struct{}
	err     error
	waiters int
	cancel  context.CancelFunc
}

// NewClient returns a client that connects when it is first used. remote turns pings on. The caller must Close it.
func NewClient(dial Dialer, remote bool) *Client {
	c := &Client{dial: dial, remote: remote, prefix: rand.Text()[:12] + "-"}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Close delivers what is queued, if it can at once, and hangs up.
func (c *Client) Close() {
	c.mu.Lock()
	l := c.link
	c.end()
	c.mu.Unlock()
	if l != nil {
		l.flush()
		l.close()
	}
	c.workers.Wait()
}

// Connected reports whether there is a link at the moment.
func (c *Client) Connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link != nil && c.link.life.Err() == nil
}

var errClientClosed = fault.New(fault.SessionClosed, "the session was detached or closed")

// connect returns the link, making one attempt at a new one if need be. Callers share an attempt.
func (c *Client) connect(ctx context.Context) (l *link, again bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	again = c.linked
	switch {
	case c.life.Err() != nil:
		return nil, false, errClientClosed
	case c.link != nil && c.link.life.Err() == nil:
		return c.link, again, nil
	case c.dialing == nil:
		dialCtx, cancel := context.WithCancel(c.life)
		a := &attempt{done: make(chan struct{}), cancel: cancel}
		c.dialing = a
		c.workers.Go(func() { c.attempt(dialCtx, a, again) })
	}
	a := c.dialing
	a.waiters++
	c.mu.Unlock()
	select {
	case <-a.done:
		err = a.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.mu.Lock()
	if a.waiters--; a.waiters == 0 && !again { // a reconnection goes on, so that the next call finds it done
		a.cancel()
	}
	return c.link, again, err
}

func (c *Client) attempt(ctx context.Context, a *attempt, again bool) {
	defer a.cancel()
	l, err := c.dialAndGreet(ctx, again)
	if errors.Is(err, errHungUp) && sleep(ctx, firstBackOff) { // a daemon on its way out; the next dial starts another
		l, err = c.dialAndGreet(ctx, again)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.life.Err() != nil {
		_, err = l.stream.Close(), errClientClosed
	}
	if err == nil {
		c.link, c.linked = l, true
		l.start(&c.workers, c.remote)
		for _, r := range c.unsent {
			l.post(encode(r))
		}
	}
	a.err, c.dialing = err, nil
	close(a.done)
}

func (c *Client) dialAndGreet(ctx context.Context, again bool) (*link, error) {
	stream, err := c.dial(ctx, again)
	if err != nil {
		return nil, err
	}
	return greet(ctx, stream)
}

// reconnect returns a link, trying with back-off until ctx ends. The first connection is tried only once.
func (c *Client) reconnect(ctx context.Context, longest time.Duration) (*link, error) {
	var cause error
	for pause := firstBackOff; ; pause = min(2*pause, longest) {
		l, again, err := c.connect(ctx)
		if err == nil {
			return l, nil
		}
		if ctx.Err() == nil {
			cause = err
		}
		if !again || !fault.From(err).Retryable || !sleep(ctx, pause) {
			if cause == nil {
				cause = fault.Passing(fault.DaemonUnavailable, "the daemon could not be reached in time; try again")
			}
			return nil, cause
		}
	}
}

// tell sends an acknowledgement or a cancellation, and sends it again after each reconnection for a
// while. Both are harmless to repeat, and one that is lost would repeat or swallow output.
func (c *Client) tell(op, id string) {
	r := request{ID: id, Op: op}
	c.mu.Lock()
	defer c.mu.Unlock()
	keep := maxAbandoned
	if c.link != nil && c.link.post(encode(r)) {
		keep = 64
	}
	c.unsent = append(c.unsent[max(0, len(c.unsent)-keep):], r)
}

func (c *Client) newID() string { return c.prefix + strconv.FormatInt(c.counter.Add(1), 36) }

// call sends a request and returns its result, retrying under the same id after a reconnection.
// timeout is the time that the request itself may take, and the time allowed for reconnecting.
func call[R, P any](ctx context.Context, c *Client, op, session string, params P, timeout time.Duration) (result R, err error) {
	id := c.newID()
	limited, cancel := ctx, context.CancelFunc(func() {})
	if c.hasLinked() { // the first connection has limits of its own, and may wait for a person
		limited, cancel = context.WithTimeout(ctx, max(timeout, callBackOff))
	}
	defer cancel()
	for sent := false; ; sent = true {
		l, err := c.reconnect(limited, callBackOff)
		if err != nil {
			return result, c.giveUp(ctx, op, id, sent, err)
		}
		head := request{ID: id, Op: op, Session: session}
		if typesInput[op] {
			head.Expires = clock() + l.skew.Load() + max(timeout, callBackOff).Milliseconds()
		}
		answer, err := l.exchange(ctx, id, envelope(head, "params", params), timeout+answerSlack, nil)
		if errors.Is(err, errLinkLost) {
			if _, bounded := limited.Deadline(); !bounded {
				limited, cancel = context.WithTimeout(ctx, max(timeout, callBackOff))
				defer cancel() //nolint:gocritic // happens once at most
			}
			continue
		}
		if err != nil {
			return result, c.giveUp(ctx, op, id, true, err)
		}
		if operations[op].once {
			c.tell(opAck, id)
		}
		if e := answer.Error; sent && e != nil && (e.Code == fault.SessionClosed || e.Code == fault.SessionNotFound) {
			return result, uncertain(op, e) // this may be a new daemon, which knows nothing of the first try
		}
		return decodeAnswer[R](answer)
	}
}

func (c *Client) hasLinked() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.linked
}

func decodeAnswer[R any](answer response) (result R, err error) {
	if answer.Error != nil {
		return result, answer.Error
	}
	if err := json.Unmarshal(answer.Result, &result); err != nil {
		return result, fault.New(fault.DaemonUnavailable, "the daemon's answer can't be read (%v); install the same version on both sides", err)
	}
	return result, nil
}

func (c *Client) giveUp(ctx context.Context, op, id string, sent bool, cause error) error {
	if sent {
		c.tell(opCancel, id)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case sent:
		return uncertain(op, cause)
	}
	return cause
}

// uncertain keeps an input that has gone out from being reported as refused, which would invite typing it again.
func uncertain(op string, cause error) error {
	if !typesInput[op] {
		return cause
	}
	return fault.New(fault.WriteFailed, "the input was sent, and may or may not have been typed (%v); read the session before sending it again", cause)
}

var typesInput = map[string]bool{opSend: true, opType: true, opSendSecret: true}

// follow runs a request that pushes events, and starts it afresh after each reconnection, with new params.
// onEvent must not block. lost, if not nil, is called when the link is.
func follow[E, P any](ctx context.Context, c *Client, op, session string, params func() P, onEvent func(E), lost func()) error {
	for {
		l, err := c.reconnect(ctx, idleBackOff)
		if err != nil {
			return err
		}
		id := c.newID()
		answer, err := l.exchange(ctx, id, envelope(request{ID: id, Op: op, Session: session}, "params", params()), 0, func(raw json.RawMessage) {
			var event E
			if json.Unmarshal(raw, &event) == nil {
				onEvent(event)
			}
		})
		switch {
		case errors.Is(err, errLinkLost):
			if lost != nil {
				lost()
			}
			sleep(ctx, firstBackOff)
			continue
		case err != nil:
			l.post(encode(request{ID: id, Op: opCancel}))
			return err
		}
		_, err = decodeAnswer[none](answer)
		return err
	}
}

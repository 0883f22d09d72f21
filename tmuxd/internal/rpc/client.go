package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	firstBackOff = 25 * time.Millisecond
	// callBackOff is the longest pause while a call waits, and idleBackOff while only a stream does.
	callBackOff = time.Second
	idleBackOff = 30 * time.Second
	// A client repeats its last recentOutcomes after a reconnection, and up to maxOutcomes from while it had no link.
	recentOutcomes = 64
	maxOutcomes    = maxQueued / 2
	// closePatience bounds each of the waits in closing: for receipts to be settled, and for lines to be written.
	closePatience = 200 * time.Millisecond
)

// ErrClosed is the error of a call on a client that has been closed.
var ErrClosed = fault.New(fault.SessionClosed, "the session was detached or closed")

// Dialer connects to a server. again is set when an earlier connection has been lost.
// A coded error that is not retryable stops the reconnecting.
type Dialer func(ctx context.Context, again bool) (io.ReadWriteCloser, error)

// Client talks to one server, and reconnects whenever the link is lost. It is safe for concurrent use.
type Client struct {
	dial  Dialer
	pings bool
	// wallClock is in milliseconds. Unlike the monotonic clock, it counts the time in which this machine sleeps.
	wallClock func() int64
	idPrefix  string
	lastID    atomic.Int64
	life      context.Context
	end       context.CancelFunc
	workers   sync.WaitGroup

	mu      sync.Mutex
	link    *link // the latest, which may have been lost; nil before the first
	dialing *attempt
	// linked is closed and replaced whenever a link comes up.
	linked chan struct{}
	// outcomes are the acknowledgements and cancellations that a lost link may not have delivered.
	outcomes []wire.Request
	// awaited has a channel for each request whose outcome Close waits for.
	awaited map[string]chan struct{}
}

// attempt is one try at connecting, shared by all who need a link.
type attempt struct {
	again   bool
	done    chan struct{}
	err     error
	waiters int
	cancel  context.CancelFunc
}

// NewClient returns a client that connects when it is first used. The caller must Close it.
func NewClient(dial Dialer, pings bool) *Client {
	c := &Client{dial: dial, pings: pings, idPrefix: rand.Text()[:12] + "-", linked: make(chan struct{}), awaited: map[string]chan struct{}{}}
	c.wallClock = func() int64 { return time.Now().UnixMilli() }
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Close delivers what is queued, if it can at once, and hangs up.
func (c *Client) Close() {
	c.awaitOutcomes()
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

// awaitOutcomes lets an answer that has just been passed on be acknowledged. Otherwise the next client to attach
// would get its output again.
func (c *Client) awaitOutcomes() {
	c.mu.Lock()
	awaited := slices.Collect(maps.Values(c.awaited))
	c.mu.Unlock()
	tooLate := time.After(closePatience)
	for _, told := range awaited {
		select {
		case <-told:
		case <-tooLate:
			return
		}
	}
}

// expectOutcome makes Close wait a moment for a request, until done is called.
func (c *Client) expectOutcome(id string) (done func()) {
	told := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaited[id] = told
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.awaited, id)
		close(told)
	})
}

func (c *Client) latestLink() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// Connected reports whether there is a link at the moment.
func (c *Client) Connected() bool { return c.latestLink().alive() }

// Connect makes sure that there is a link, trying with back-off until ctx ends. The first is tried only once.
func (c *Client) Connect(ctx context.Context) error {
	_, err := c.connect(ctx, callBackOff)
	return err
}

// AwaitLink is Connect, for as long as a call with this timeout would try.
func (c *Client) AwaitLink(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patienceFor(timeout))
	defer cancel()
	return c.Connect(ctx)
}

// Has reports whether the latest greeting listed a feature. A reconnection may reach another server, so a call
// that depends on the feature must still name it.
func (c *Client) Has(feature wire.Feature) bool { return c.Require(feature) == nil }

// Require is Has with an error to show.
func (c *Client) Require(feature wire.Feature) error {
	l := c.latestLink()
	if l == nil {
		return errLinkLost
	}
	return l.require(feature)
}

func (c *Client) connect(ctx context.Context, longestPause time.Duration) (*link, error) {
	var cause error = fault.Passing(fault.DaemonUnavailable, "the daemon could not be reached in time; try again")
	for pause := firstBackOff; ; pause = min(2*pause, longestPause) {
		linked := c.nextLink()
		l, err := c.connectOnce(ctx)
		if err == nil {
			return l, nil
		}
		if ctx.Err() == nil {
			cause = err
		}
		neverConnected := c.latestLink() == nil
		if neverConnected || !fault.From(err).Retryable || ctx.Err() != nil {
			return nil, cause
		}
		select {
		case <-time.After(pause):
		case <-linked: // or a later request would use the link long before this one
		case <-ctx.Done():
			return nil, cause
		}
	}
}

// nextLink returns a channel that is closed when a new link comes up.
func (c *Client) nextLink() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.linked
}

func (c *Client) connectOnce(ctx context.Context) (*link, error) {
	l, a, err := c.linkOrAttempt()
	if a == nil {
		return l, err
	}
	select {
	case <-a.done:
		err = a.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	a.waiters--
	if a.waiters == 0 && !a.again { // a reconnection goes on, so that the next call finds it done
		a.cancel()
	}
	return c.link, err
}

// linkOrAttempt returns the link if it is alive. Otherwise it makes the caller a waiter for an attempt.
func (c *Client) linkOrAttempt() (*link, *attempt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.life.Err() != nil:
		return nil, nil, ErrClosed
	case c.link.alive():
		return c.link, nil, nil
	case c.dialing == nil:
		ctx, cancel := context.WithCancel(c.life)
		a := &attempt{again: c.link != nil, done: make(chan struct{}), cancel: cancel}
		c.dialing = a
		c.workers.Go(func() { c.runAttempt(ctx, a) })
	}
	c.dialing.waiters++
	return nil, c.dialing, nil
}

func (c *Client) runAttempt(ctx context.Context, a *attempt) {
	defer a.cancel()
	l, err := c.dialAndGreet(ctx, a.again)
	if errors.Is(err, errHungUp) && sleep(ctx, firstBackOff) { // a daemon on its way out; the next dial starts another
		l, err = c.dialAndGreet(ctx, a.again)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.life.Err() != nil {
		l.close()
		err = ErrClosed
	}
	if err == nil {
		c.link = l
		l.start(&c.workers, c.pings)
		for _, r := range c.outcomes {
			l.post(wire.Encode(r))
		}
		close(c.linked)
		c.linked = make(chan struct{})
	}
	a.err, c.dialing = err, nil
	close(a.done)
}

func (c *Client) dialAndGreet(ctx context.Context, again bool) (*link, error) {
	stream, err := c.dial(ctx, again)
	if err != nil {
		return nil, err
	}
	return awaitGreeting(ctx, stream, c.wallClock)
}

// tellOutcome queues an acknowledgement or a cancellation ahead of every later request, and again after each
// reconnection for a while. Both are harmless to repeat, and one that is lost would repeat or swallow output.
func (c *Client) tellOutcome(op, id string) {
	r := wire.Request{ID: id, Op: op}
	c.mu.Lock()
	defer c.mu.Unlock()
	keep := maxOutcomes
	if c.link.alive() && c.link.post(wire.Encode(r)) {
		keep = recentOutcomes
	}
	c.outcomes = append(c.outcomes[max(0, len(c.outcomes)-keep):], r)
}

func (c *Client) newID() string { return c.idPrefix + strconv.FormatInt(c.lastID.Add(1), 36) }

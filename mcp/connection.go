package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/warm"
)

const (
	// finishGrace lets quick requests end by themselves, as when a script pipes in a few and closes.
	finishGrace = 250 * time.Millisecond
	// stopGrace bounds each of the waits for cancelled requests and for the last writes. Clients
	// kill a server about two seconds after closing its input, and the sessions are yet to be closed.
	stopGrace = 500 * time.Millisecond
)

// connection serves one client. Whatever depends on arrival order happens in its read loop:
// numbering an input, registering a request, and cancelling it. Each request then runs as a job.
type connection struct {
	service *service
	id      string
	out     *outbox
	starter *warm.Starter
	flights flights
	inputs  inputs
	told    told
	// These hold the forms that the client has yet to answer, in the new way and the old.
	parked    parked
	openForms openForms
	// These come from initialize, and belong to the read loop.
	takesBatches bool
	layout       formLayout
}

// serve runs one connection until it ends.
func (s *service) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	c := &connection{service: s, id: rand.Text(), out: newOutbox(out), starter: warm.New(func(run func()) { go run() })}
	defer c.starter.Close()
	c.inputs.prefix = c.id[:8]
	loop := &readLoop{connection: c, ctx: ctx, in: newInbox(in), patience: s.loopPatience, ended: make(chan error, 1)}
	c.starter.Go(loop.run)

	var readErr error
	select {
	case readErr = <-loop.ended:
		c.flights.drain(finishGrace)
	case <-c.out.done:
	case <-ctx.Done():
	}
	cancel()
	c.flights.drain(stopGrace)
	defer c.flights.withdrawAll()
	// A broken pipe is a client that has left, which is how serving normally ends.
	if err := c.out.close(stopGrace); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("write to the client: %w", err)
	}
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		return fmt.Errorf("read from the client: %w", readErr)
	}
	return nil
}

// dispatch returns the reply to a message, if it has one at once. If it has taken on a request instead, that calls deliver once,
// and the caller must run its job. A retry has none, since it belongs to a request that is running.
func (c *connection) dispatch(ctx context.Context, line []byte, deliver func(outgoing)) (reply []byte, j *job, taken bool) {
	e := readEnvelope(line)
	method := mcpgo.MCPMethod(e.Method)
	if method == mcpgo.MethodInitialize {
		c.takesBatches = mcpgo.NegotiateLegacyVersion(e.Params.Revision) == batchRevision
		c.layout = layoutFor(e.Params.Client, e.Params.Capabilities)
	}
	switch {
	case method == mcpgo.MethodNotificationCancelled:
		c.flights.withdraw(string(e.Params.RequestID))
		return nil, nil, false
	case e.isResponse():
		c.openForms.answer(e)
		return nil, nil, false
	case e.ID == nil || method == mcpgo.MethodPing || method == mcpgo.MethodInitialize:
		// These never wait, so they are answered even when the server is full.
		return c.answer(ctx, e, line), nil, false
	}
	j, err := c.takeOn(ctx, e, line, deliver)
	if err != nil {
		return e.refusal(err), nil, false
	}
	return nil, j, true
}

// job is a request that is ready to run.
type job struct {
	answer func() (reply []byte)
	finish func(reply []byte)
}

func (j *job) run() { j.finish(j.answer()) }

func (c *connection) takeOn(ctx context.Context, e envelope, line []byte, deliver func(outgoing)) (*job, error) {
	if e.isRetry() {
		return nil, c.parked.resume(e, deliver)
	}
	var t *tool
	if e.callsTool() {
		t = c.service.tools[e.Params.Name]
	}
	ctx, f, err := c.flights.admit(ctx, string(e.ID), len(line), t != nil && t.urgent)
	if err != nil {
		return nil, err
	}
	r := &request{conn: c, ctx: ctx, flight: f, first: e, layout: c.layout, open: make(chan round, 1)}
	if m := e.Params.Meta; m.Revision != "" {
		r.layout = layoutFor(m.Client, m.Capabilities)
	}
	r.openRound(1, e, deliver)
	finish := func() {}
	if t != nil {
		prepared := c.prepare(t, e.Params.Arguments, e.Params.Meta)
		prepared.request = r
		if !e.plain {
			line = withoutArguments(line)
		}
		ctx, finish = context.WithValue(ctx, callKey{}, prepared), prepared.finish
	}
	if mcpgo.MCPMethod(e.Method) == mcpgo.MethodSubscriptionsListen {
		acknowledgement := make(listener, 1)
		ctx, finish = c.service.protocol.WithContext(ctx, acknowledgement), func() { acknowledgement.passTo(c.out) }
	}
	return &job{finish: r.finish, answer: func() []byte {
		defer finish()
		return c.answer(ctx, r.first, line)
	}}, nil
}

// withoutArguments blanks out what prepare has decoded. mcp-go would decode it again and hold it for the whole call,
// in up to 50 times the memory. The line must be valid JSON.
func withoutArguments(line []byte) []byte {
	line = bytes.Clone(line)
	for name, params := range members(line) {
		if name != "params" {
			continue
		}
		for name, value := range members(params) {
			if name == "arguments" && len(value) > len("null") {
				copy(value, "null"+strings.Repeat(" ", len(value)))
			}
		}
	}
	return line
}

// answer returns the line that replies to a message, or nil if it needs none.
func (c *connection) answer(ctx context.Context, e envelope, line []byte) (reply []byte) {
	err := fault.Guard("the request", func() (err error) {
		if prepared, ok := ctx.Value(callKey{}).(*call); ok && e.plain {
			reply = prepared.answerPlainly(ctx, e)
		} else if response := c.service.protocol.HandleMessage(ctx, line); response != nil {
			reply, err = encodeLine(response)
		}
		return err
	})
	if err != nil {
		return e.errorLine(mcpgo.INTERNAL_ERROR, err)
	}
	return reply
}

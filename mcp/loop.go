package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
)

const (
	// finishGrace lets quick requests end by themselves, as when a script pipes in a few and closes.
	finishGrace = 250 * time.Millisecond
	// stopGrace bounds each of the waits for cancelled requests and for the last writes. Clients
	// kill a server about two seconds after closing its input, and the sessions are yet to be closed.
	stopGrace = 500 * time.Millisecond
)

// loop serves one stream. Whatever depends on arrival order happens in its one reading goroutine:
// taking a turn, registering a request, and cancelling it. Each request then runs in its own.
type loop struct {
	*server
	out     *outbox
	flights flights
}

func (s *server) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	l := &loop{server: s, out: newOutbox(out)}
	ended := make(chan error, 1)
	go func() { ended <- l.read(ctx, newInbox(in)) }()

	var readErr error
	select {
	case readErr = <-ended:
		l.flights.drain(finishGrace)
	case <-l.out.done:
	case <-ctx.Done():
	}
	cancel()
	l.flights.drain(stopGrace)
	// A broken pipe is a client that has left, which is how serving normally ends.
	if err := l.out.close(stopGrace); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("write to the client: %w", err)
	}
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		return fmt.Errorf("read from the client: %w", readErr)
	}
	return nil
}

func (l *loop) read(ctx context.Context, in inbox) error {
	for ctx.Err() == nil {
		line, tail, err := in.next()
		if tail != nil {
			l.refuse(salvage(line, tail), fault.New(fault.InputTooLarge, "the message is over %d MiB; send it in parts", maxMessage>>20))
		} else if len(bytes.TrimSpace(line)) > 0 {
			l.dispatch(ctx, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) dispatch(ctx context.Context, line []byte) {
	var e envelope
	_ = json.Unmarshal(line, &e) // mcp-go meets the same fault, and answers it
	method := mcpgo.MCPMethod(e.Method)
	switch {
	case method == mcpgo.MethodNotificationCancelled:
		l.flights.withdraw(string(e.Params.RequestID))
	case e.ID == nil || method == mcpgo.MethodPing || method == mcpgo.MethodInitialize:
		// These never wait, so they are answered even when the server is full.
		if reply := l.answer(ctx, e, line); reply != nil {
			l.out.sendFromLoop(reply)
		}
	default:
		l.launch(ctx, e, line)
	}
}

func (l *loop) launch(ctx context.Context, e envelope, line []byte) {
	var t *tool
	if e.callsTool() {
		t = l.tools[e.Params.Name]
	}
	ctx, land, err := l.flights.admit(ctx, string(e.ID), len(line), t != nil && t.urgent)
	if err != nil {
		l.refuse(e, err)
		return
	}
	var c *call
	if t != nil {
		c = l.prepare(t, e.Params.Arguments)
		ctx = context.WithValue(ctx, callKey{}, c)
	}
	go func() {
		defer land()
		if c != nil {
			defer c.finish()
		}
		reply := l.answerWithProgress(ctx, e, line)
		if reply != nil && !errors.Is(context.Cause(ctx), errWithdrawn) {
			l.out.send(reply, nil)
		}
	}()
}

func (l *loop) answerWithProgress(ctx context.Context, e envelope, line []byte) []byte {
	if token := e.Params.Meta.ProgressToken; !absent(token) {
		defer startProgress(ctx, l.out, token, l.progressInterval).stop()
	}
	return l.answer(ctx, e, line)
}

// answer returns the line that replies to a message, or nil if it needs none.
func (l *loop) answer(ctx context.Context, e envelope, line []byte) (reply []byte) {
	err := guard("the request", func() (err error) {
		if response := l.protocol.HandleMessage(ctx, line); response != nil {
			reply, err = encodeLine(response)
		}
		return err
	})
	if err != nil {
		return e.errorLine(mcpgo.INTERNAL_ERROR, err)
	}
	return reply
}

// refuse answers a request without running it: as a tool's failure where it can, so that the model sees why.
func (l *loop) refuse(e envelope, err error) {
	if _, coded := errors.AsType[*fault.Error](err); coded && e.callsTool() && e.ID != nil {
		l.out.sendFromLoop(response{ID: e.ID, Result: failure(err, "")}.line())
		return
	}
	l.out.sendFromLoop(e.errorLine(mcpgo.INVALID_REQUEST, err))
}

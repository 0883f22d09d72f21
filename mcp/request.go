package mcp

import (
	"context"
	"encoding/json"
	"time"
)

// lateRetry is how long the answer of a call that ended while it was parked is kept. It says how much was typed.
const lateRetry = 10 * time.Minute

// request is a message from the client that is being worked on.
//
// Most have one round: a message and its answer. From 2026-07-28 on, a form is sent as an answer, and the client calls
// again with what the person said. Meanwhile the request is parked: its handler waits where it is, and keeps its flight,
// with its receipts and its share of the limits. The retry runs nothing, and only opens the next round.
type request struct {
	conn   *connection
	ctx    context.Context
	flight *flight
	first  envelope
	// layout is nil unless the client has declared forms.
	layout formLayout
	// open holds the round that is waiting for an answer, and is empty while the request is parked.
	// Whoever takes the round must answer it.
	open chan round
	// advance is how far the call has got.
	advance advance
}

// round is one message that needs an answer.
type round struct {
	number   int // from 1
	id       json.RawMessage
	deliver  func(outgoing)
	progress *progress // nil unless the client asked for it
}

func (r *request) openRound(number int, e envelope, deliver func(outgoing)) {
	next := round{number: number, id: e.ID, deliver: deliver}
	if token := e.Params.Meta.ProgressToken; !absent(token) {
		next.progress = startProgress(r.ctx, r.conn.out, token, r.conn.service.progressInterval, &r.advance)
	}
	r.open <- next
}

func (r round) answer(answer outgoing) {
	if r.progress != nil {
		r.progress.stop()
	}
	r.deliver(answer)
}

// finish sends the last answer, which was made for the first round.
func (r *request) finish(reply []byte) {
	last, ok := r.takeRound()
	if !ok {
		last, ok = r.awaitRetry()
	}
	if !ok {
		r.flight.end(false)
		return
	}
	if string(last.id) != string(r.first.ID) {
		reply = readdress(reply, last.id)
	}
	last.answer(outgoing{line: reply, flight: r.flight})
}

func (r *request) takeRound() (round, bool) {
	select {
	case open := <-r.open:
		return open, true
	default:
		return round{}, false
	}
}

// awaitRetry is for a call that has ended while it was parked.
func (r *request) awaitRetry() (round, bool) {
	// The client may never come back, so the next call must find what this one has taken.
	r.flight.receipts.Undo()
	select {
	case open := <-r.open:
		return open, true
	case <-r.ctx.Done():
	case <-time.After(r.conn.service.lateRetry):
	}
	r.flight.cancel()
	r.conn.parked.forget(r)
	return r.takeRound() // a retry may have come just before that
}

// readdress gives a reply another id.
func readdress(reply []byte, id json.RawMessage) []byte {
	var members map[string]json.RawMessage
	if json.Unmarshal(reply, &members) != nil {
		return reply
	}
	members["id"] = id
	line, _ := encodeLine(members) // all of it was parsed as JSON
	return line
}

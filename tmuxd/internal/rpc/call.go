package rpc

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/tmuxd/internal/wire"
)

// answerSlack is how long after its own timeout an answer may take.
const answerSlack = 5 * time.Second

var errNoAnswer = fault.Passing(fault.DaemonUnavailable, "the daemon did not answer in time; the link may be down or the daemon stopped, so try again")

// Call sends a request and returns its result, retrying under the same id after a reconnection. timeout is the time
// that the request itself may take, and the time allowed for reconnecting. The request is never sent to a server
// that lacks one of needs.
//
// If ctx has a receipt holder, an answer that consumes is acknowledged when that is committed, and cancelled when it is undone.
// If ctx has a gate and the operation is gated, the server must have wire.FeatureGate. A judge is asked if the server
// has wire.FeatureJudge; the caller lists that if it must be.
func Call[P, R, E any](ctx context.Context, c *Client, op wire.Op[P, R, E], session string, params P, timeout time.Duration, needs ...wire.Feature) (result R, err error) {
	k := &call{
		client: c, traits: op.Traits, timeout: timeout, needs: needs, outcomeTold: func() {},
		head:   wire.Request{ID: c.newID(), Op: op.Name, Session: session, Keep: op.Is(wire.Consumes) && !op.Is(wire.Once)},
		encode: func(head wire.Request) []byte { return wire.Envelope(head, "params", params) },
	}
	answer, err := k.run(ctx)
	if err != nil {
		return result, err
	}
	return decode[R](answer)
}

type retryingKey struct{}

// RetryWhile returns a context whose calls move to a new link only until retrying ends. After that, a call still
// waits for its answer on the link that it has, but fails with retrying's cause if that link is lost.
func RetryWhile(ctx, retrying context.Context) context.Context {
	return context.WithValue(ctx, retryingKey{}, retrying)
}

// call is one request, through all its retries.
type call struct {
	client  *Client
	traits  wire.Traits
	head    wire.Request
	encode  func(head wire.Request) []byte
	timeout time.Duration
	needs   []wire.Feature
	gate    *gateRunner // nil without a gate
	// sends counts the connections on which the request has gone out.
	sends int
	// outcome lets the server be told one thing, an acknowledgement or a cancellation. outcomeTold is called then.
	outcome     sync.Once
	outcomeTold func()
}

func (k *call) run(ctx context.Context) (wire.Response, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if g, j := gate.From(ctx), gate.JudgeOf(ctx); (g != nil || j != nil) && k.traits.Is(wire.Gated) {
		if k.head.Gate, k.head.Judge = g != nil, j != nil; g != nil {
			k.needs = append(slices.Clip(k.needs), wire.FeatureGate)
		}
		k.gate = newGateRunner(ctx, g, j, k.sendVerdict)
		defer k.gate.close()
	}
	kept, holder := k.traits.Is(wire.Once|wire.Consumes), receipt.From(ctx)
	if kept && holder != nil && !k.leaveOutcomeTo(holder, stop) {
		return wire.Response{}, context.Canceled
	}
	answer, err := k.exchange(ctx)
	if err != nil {
		return answer, k.giveUp(ctx, err)
	}
	if kept && (holder == nil || !k.traits.Is(wire.Consumes)) {
		k.tell(wire.OpAck)
	}
	if answer.Error != nil {
		k.outcomeTold() // there is no output in it, so closing need not wait
		return answer, k.explain(answer.Error)
	}
	return answer, nil
}

// leaveOutcomeTo adds the call's receipt, and reports false if the holder has given the call up already.
func (k *call) leaveOutcomeTo(holder *receipt.Holder, stop func()) bool {
	if k.traits.Is(wire.Consumes) {
		k.outcomeTold = k.client.expectOutcome(k.head.ID)
	}
	added := holder.Add(receipt.Receipt{
		Commit: func() { k.tell(wire.OpAck) },
		Undo: func() {
			stop()
			k.tell(wire.OpCancel)
		},
	})
	if !added {
		k.outcomeTold()
	}
	return added
}

func (k *call) tell(op string) {
	k.outcome.Do(func() { k.client.tellOutcome(op, k.head.ID) })
	k.outcomeTold()
}

// sendVerdict may lose the verdict with the link. The server then pushes the entry again.
func (k *call) sendVerdict(v wire.Verdict) {
	k.client.latestLink().post(wire.Envelope(wire.Request{ID: k.head.ID, Op: wire.OpVerdict}, "params", v))
}

// exchange sends the request on one link after another, until one brings the answer.
func (k *call) exchange(ctx context.Context) (wire.Response, error) {
	if k.client.latestLink() == nil { // the first connection has limits of its own, and may wait for a person
		if err := k.client.Connect(ctx); err != nil {
			return wire.Response{}, err
		}
	}
	connecting, cancel := k.withTimeout(ctx, patienceFor(k.timeout))
	defer cancel()
	retrying, limited := ctx.Value(retryingKey{}).(context.Context)
	if limited {
		defer context.AfterFunc(retrying, cancel)()
	}
	first := k.client.latestLink()
	for {
		l, err := k.client.connect(connecting, callBackOff)
		if limited && l != first && retrying.Err() != nil {
			err = context.Cause(retrying)
		}
		if err == nil {
			err = l.require(k.needs...)
		}
		if err != nil {
			return wire.Response{}, err
		}
		answer, err := k.exchangeOn(ctx, l)
		if !errors.Is(err, errLinkLost) {
			return answer, err
		}
	}
}

// patienceFor returns how long a request with a timeout may take to reach the server.
func patienceFor(timeout time.Duration) time.Duration { return max(timeout, callBackOff) }

func (k *call) exchangeOn(ctx context.Context, l *link) (wire.Response, error) {
	head := k.head
	if k.traits.Is(wire.TypesInput) {
		head.Expires = l.serverClock() + patienceFor(k.timeout).Milliseconds()
	}
	var onEvent func(json.RawMessage)
	if k.gate != nil {
		onEvent = k.gate.onEvent
	}
	waiting, cancel := k.withTimeout(ctx, k.timeout+answerSlack)
	defer cancel()
	k.sends++
	answer, err := l.exchange(waiting, head.ID, k.encode(head), onEvent)
	if err != nil && waiting.Err() != nil {
		err = errNoAnswer
	}
	return answer, err
}

func (k *call) withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if k.gate != nil {
		return k.gate.withTimeout(ctx, limit)
	}
	return context.WithTimeout(ctx, limit)
}

// giveUp cancels a request that got no answer, and returns what to tell the caller.
func (k *call) giveUp(ctx context.Context, cause error) error {
	defer k.outcomeTold()
	if k.sends > 0 {
		k.tell(wire.OpCancel)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case k.sends > 0 && k.traits.Is(wire.TypesInput):
		return Uncertain(cause)
	}
	return cause
}

// explain returns what to tell the caller of an error that the server answered with.
func (k *call) explain(answered *fault.Error) error {
	if k.gate != nil {
		if own := k.gate.ownError(answered); own != nil {
			return own
		}
	}
	gone := answered.Code == fault.SessionClosed || answered.Code == fault.SessionNotFound
	if gone && k.sends > 1 && k.traits.Is(wire.TypesInput) { // this may be a new daemon, which knows nothing of the first try
		return Uncertain(answered)
	}
	return answered
}

// Uncertain keeps an input that has gone out from being reported as refused, which would invite typing it again.
func Uncertain(cause error) error {
	return fault.New(fault.WriteFailed, "the input was sent, and may or may not have been typed (%v); read the session before sending it again", cause)
}

func decode[R any](answer wire.Response) (result R, err error) {
	if answer.Error != nil {
		return result, answer.Error
	}
	if err := json.Unmarshal(answer.Result, &result); err != nil {
		return result, fault.New(fault.DaemonUnavailable, "the daemon's answer can't be read (%v); install the same version on both sides", err)
	}
	return result, nil
}

// CallWithSecret sends a request once, with a secret as the field "secret" after the others of its params. It puts
// the line together itself and zeroes it, because an encoder would leave copies.
func CallWithSecret[P, E any](ctx context.Context, c *Client, op wire.Op[P, wire.None, E], params P, secret []byte, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	l, err := c.connect(ctx, callBackOff)
	if err != nil {
		return err
	}
	const end = "}}\n"
	id := c.newID()
	line := wire.Envelope(wire.Request{ID: id, Op: op.Name}, "params", params)
	line = append(line[:len(line)-len(end)], `,"secret":"`...)
	line = slices.Grow(line, base64.StdEncoding.EncodedLen(len(secret))+len(`"`+end))
	line = append(base64.StdEncoding.AppendEncode(line, secret), `"`+end...)
	defer clear(line)
	defer l.flush()
	answer, err := l.exchange(ctx, id, line, nil)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errNoAnswer
	case err == nil:
		_, err = decode[wire.None](answer)
	}
	return err
}

package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/ask"
)

const (
	// formKey names our one form among a result's input requests.
	formKey = "approval"
	// Codex and Claude Code abandon a call after ten rounds, and the model would never learn how much was typed.
	maxForms = 9
)

// parked holds the requests that wait for a retry, by the requestState that it must bring. The limit on flights bounds it.
type parked struct {
	mu      sync.Mutex
	byState map[string]parking
}

type parking struct {
	request *request
	round   int
	answer  chan formReply
}

// askByRetry answers the open round with a form, and waits for the client to call again.
func (r *request) askByRetry(ctx context.Context, form mcpgo.ElicitationParams) (formReply, error) {
	var open round
	select {
	case open = <-r.open:
	case <-ctx.Done():
		return formReply{}, ctx.Err()
	}
	if open.number > maxForms {
		r.open <- open
		return formReply{}, ask.Failure{Way: formName, Reason: "it takes only nine questions in one call, so send fewer lines at a time"}
	}
	state, answer := rand.Text(), make(chan formReply, 1)
	if !r.conn.parked.add(state, parking{r, open.number, answer}) {
		r.open <- open
		return formReply{}, context.Canceled
	}
	result := inputRequired{mcpgo.ResultTypeInputRequired, mcpgo.InputRequests{formKey: mcpgo.NewElicitationInputRequest(form)}, state}
	open.answer(outgoing{line: response{ID: open.id, Result: result}.line()})
	select {
	case reply := <-answer:
		return reply, nil
	case <-ctx.Done():
		return formReply{}, ctx.Err()
	}
}

type inputRequired struct {
	ResultType mcpgo.ResultType    `json:"resultType"`
	Requests   mcpgo.InputRequests `json:"inputRequests"`
	State      string              `json:"requestState"`
}

// add reports false if the request has been cancelled.
func (p *parked) add(state string, waiting parking) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting.request.ctx.Err() != nil || !waiting.request.flight.answering() {
		return false
	}
	if p.byState == nil {
		p.byState = map[string]parking{}
	}
	p.byState[state] = waiting
	return true
}

func (p *parked) forget(r *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.byState, func(_ string, waiting parking) bool { return waiting.request == r })
}

// resume hands a retry to the request that it belongs to. A state is good for one retry.
func (p *parked) resume(e envelope, deliver func(outgoing)) error {
	const advice = "so this retry did nothing. The first try may have typed some lines: look with read_output before sending them again"
	var state string
	_ = json.Unmarshal(e.Params.RequestState, &state) // anything but a string is unknown
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, ok := p.byState[state]
	r := waiting.request
	if !ok || r.ctx.Err() != nil {
		return fault.New(fault.ApprovalUnavailable, "requestState is unknown, used or expired, %s", advice)
	}
	if e.Params.Name != r.first.Params.Name || !sameArguments(e.Params.Arguments, r.first.Params.Arguments) {
		r.flight.withdraw()
		return fault.New(fault.InvalidParams, "the arguments aren't those that the person was asked about, %s", advice)
	}
	if err := r.flight.rename(string(e.ID)); err != nil {
		return err
	}
	delete(p.byState, state)
	var replies map[string]json.RawMessage
	_ = json.Unmarshal(e.Params.InputResponses, &replies) // what can't be read is no yes
	r.openRound(waiting.round+1, e, deliver)
	waiting.answer <- formReply{result: replies[formKey]}
	return nil
}

// sameArguments allows for a client that writes them anew, in another order or spelling.
func sameArguments(a, b json.RawMessage) bool {
	var first, second any
	_, _ = json.Unmarshal(a, &first), json.Unmarshal(b, &second) // absent ones stay nil
	return reflect.DeepEqual(first, second)
}

package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/text/runes"
)

const (
	formName = "the client's form"
	// Codex wraps a form's message and doesn't scroll it. This much fits a terminal of 80 by 24.
	formRows, formColumns = 12, 76
	// Claude Code shows four lines however tall the terminal is, and cuts each at its edge.
	claudeCode, claudeRows, claudeColumns = "claude-code", 4, 72
	// The field must be ticked, since a client may accept a form with no field without showing it.
	formSchema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},"required":["approve"]}`
)

// clientInfo and capabilities are what a client says of itself, as far as it matters here.
type (
	clientInfo   struct{ Name string }
	capabilities struct {
		Elicitation *struct{ Form, URL json.RawMessage }
	}
)

// formLayout gives a form's message, and whether the client would show all of the target and the text.
type formLayout func(person.Approval) (message string, fits bool)

// layoutFor returns nil for a client that has no forms. A declaration that names no mode is one of forms.
func layoutFor(client clientInfo, declared capabilities) formLayout {
	switch modes := declared.Elicitation; {
	case modes == nil, absent(modes.Form) && !absent(modes.URL):
		return nil
	case client.Name == claudeCode:
		return func(a person.Approval) (string, bool) { return ask.SmallApprovalText(a, claudeRows, claudeColumns) }
	}
	return func(a person.Approval) (string, bool) {
		text := ask.ApprovalText(a)
		return text, ask.Rows(text, formColumns) <= formRows
	}
}

// formReply is a client's result for a form, or its error.
type formReply struct{ result, failure json.RawMessage }

// form returns the client's own way to ask for an approval, or nil.
func (r *request) form() person.Approver {
	if r.layout == nil {
		return nil
	}
	send := r.conn.askByRequest
	if r.first.Params.Meta.Revision != "" {
		send = r.askByRetry
	}
	return func(ctx context.Context, a person.Approval) (bool, error) {
		text, fits := r.layout(a)
		if !fits {
			return false, ask.Failure{Way: formName, Reason: ask.TooLong}
		}
		reply, err := send(ctx, mcpgo.ElicitationParams{Message: text, RequestedSchema: json.RawMessage(formSchema)})
		if err != nil {
			return false, err
		}
		return reply.decision()
	}
}

func (r formReply) decision() (yes bool, err error) {
	var result struct {
		Action  mcpgo.ElicitationResponseAction
		Content struct{ Approve bool }
	}
	_ = json.Unmarshal(r.result, &result) // what can't be read is no yes
	switch result.Action {
	case mcpgo.ElicitationResponseActionAccept:
		if !result.Content.Approve {
			return false, fault.New(fault.NotAllowed, "the client's form came back without Approve ticked, which is a no; ask the person how to go on")
		}
		return true, nil
	case mcpgo.ElicitationResponseActionDecline, mcpgo.ElicitationResponseActionCancel:
		return false, fault.New(fault.NotAllowed, "the client's form was declined; ask the person how to go on. "+
			"A client with nobody at it declines by itself: if they saw no question, have them open `pty-mcp view`, then try again")
	}
	var failure struct{ Message string }
	if json.Unmarshal(r.failure, &failure) != nil || failure.Message == "" {
		failure.Message = "its reply held no answer"
	}
	return false, ask.Failure{Way: formName, Reason: runes.Last(failure.Message, 200)}
}

// askByRequest sends a form as a request of our own, which is the way before 2026-07-28.
func (c *connection) askByRequest(ctx context.Context, form mcpgo.ElicitationParams) (formReply, error) {
	id, answer := rand.Text(), make(chan formReply, 1)
	c.openForms.Store(id, answer)
	defer c.openForms.Delete(id)
	params, _ := json.Marshal(form) // it holds only text
	line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":"elicitation/create","params":%s}`+"\n", id, params)
	if !c.out.send(outgoing{line: line}, time.After(stallLimit)) {
		return formReply{}, ask.Failure{Way: formName, Reason: "the client isn't reading"}
	}
	select {
	case reply := <-answer:
		return reply, nil
	case <-ctx.Done():
		c.out.offer(outgoing{line: fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%q}}`+"\n", id)})
		return formReply{}, ctx.Err()
	}
}

// openForms maps the id of each request of ours to the chan formReply that waits for its response.
type openForms struct{ sync.Map }

// answer passes on a client's response. An unknown id belongs to a question that has ended.
func (f *openForms) answer(e envelope) {
	var id string
	_ = json.Unmarshal(e.ID, &id) // ours are all strings
	if waiting, ok := f.LoadAndDelete(id); ok {
		waiting.(chan formReply) <- formReply{e.Result, e.Error}
	}
}

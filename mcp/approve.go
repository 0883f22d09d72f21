package mcp

import (
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/ssh/sshconn"
)

// approve asks the person, and answers as ask.Person.Confirm does. Any goroutine may use it while the call runs,
// and the question ends with the call.
func (c *call) approve(ctx context.Context, a person.Approval) error {
	if c.request.ctx.Err() != nil {
		return fault.New(fault.ApprovalUnavailable, "the call ended before the person was asked; try again")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.request.ctx, cancel)()
	return c.service.person.Confirm(ctx, a, c.request.form())
}

// loginAsker offers unknown host keys only where the client or the person has provided for approvals. Other callers
// count on getting SSH_HOST_KEY_UNKNOWN at once.
func (c *call) loginAsker() sshconn.Asker {
	secrets := c.service.person.ForLogin()
	if c.logins != nil {
		secrets = c.logins.ForLogin()
	}
	if c.request.form() == nil && !ask.HasConfirmProgram() {
		return secrets
	}
	return hostKeyAsker{secrets, c}
}

type hostKeyAsker struct {
	sshconn.Asker
	call *call
}

func (h hostKeyAsker) ApproveHostKey(ctx context.Context, a person.Approval) error {
	return h.call.approve(ctx, a)
}

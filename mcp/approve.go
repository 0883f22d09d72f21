package mcp

import (
	"context"

	"pty-mcp/internal/person"
)

// approve asks the person, and answers as ask.Person.Confirm does. Any goroutine may use it while the call runs.
func (c *call) approve(ctx context.Context, a person.Approval) error {
	return c.service.person.Confirm(ctx, a, nil)
}

package ask

import (
	"context"

	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
)

// viewer gives every question the same outcome.
type viewer func(context.Context) (bool, error)

func (v viewer) Approve(ctx context.Context, _ person.Approval) (bool, error) { return v(ctx) }

func (v viewer) Ask(ctx context.Context, _ secret.Question) ([]byte, error) {
	_, err := v(ctx)
	return nil, err
}

func unanswered(ctx context.Context) (bool, error) { <-ctx.Done(); return false, ctx.Err() }

package tmuxd

import (
	"context"

	"pty-mcp/internal/secret"
	"pty-mcp/sessions"
)

// secretParams is the one place where a secret is put on the wire.
type secretParams struct {
	sessions.SecretRequest
	Given  bool   `json:"given,omitempty"`
	Secret []byte `json:"secret,omitempty"`
}

func wire(req sessions.SecretRequest) secretParams {
	return secretParams{req, req.Value.IsSet(), req.Value.Reveal()}
}

// withSecret serves an operation that takes a secret, and zeroes it afterwards.
func withSecret[R any](handle func(*sessions.Session, context.Context, sessions.SecretRequest) (R, error)) operation {
	return onSession(once, func(ctx context.Context, _ *exchange, s *sessions.Session, p secretParams) (result R, err error) {
		defer clear(p.Secret)
		if p.Given {
			if p.Value, err = secret.New(p.Secret); err != nil {
				return result, err
			}
		}
		return handle(s, ctx, p.SecretRequest)
	})
}

// AwaitsSecret implements sessions.Handle.
func (r Remote) AwaitsSecret(ctx context.Context) (sessions.SecretPrompt, error) {
	return call[sessions.SecretPrompt](ctx, r.client, opAwaitsSecret, r.id, none{}, quickTimeout)
}

// SendSecret implements sessions.Handle.
func (r Remote) SendSecret(ctx context.Context, req sessions.SecretRequest) (int, error) {
	return call[int](ctx, r.client, opSendSecret, r.id, wire(req), 2*quickTimeout)
}

// StageSecret implements sessions.Handle.
func (r Remote) StageSecret(ctx context.Context, req sessions.SecretRequest) error {
	_, err := call[none](ctx, r.client, opStageSecret, r.id, wire(req), quickTimeout)
	return err
}

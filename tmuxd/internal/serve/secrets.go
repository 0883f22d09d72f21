package serve

import (
	"context"

	"pty-mcp/internal/secret"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

func awaitsSecret(ctx context.Context, _ exchange, s *sessions.Session, _ wire.None) (sessions.SecretPrompt, error) {
	return s.AwaitsSecret(ctx)
}

func sendSecret(ctx context.Context, _ exchange, s *sessions.Session, p wire.SecretParams) (int, error) {
	defer clear(p.Secret)
	req, err := requestIn(p)
	if err != nil {
		return 0, err
	}
	return s.SendSecret(ctx, req)
}

func stageSecret(ctx context.Context, _ exchange, s *sessions.Session, p wire.SecretParams) (wire.None, error) {
	defer clear(p.Secret)
	req, err := requestIn(p)
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, s.StageSecret(ctx, req)
}

// requestIn returns a request whose value shares the bytes of p.Secret.
func requestIn(p wire.SecretParams) (req sessions.SecretRequest, err error) {
	req = p.SecretRequest
	if p.Given {
		req.Value, err = secret.New(p.Secret)
	}
	return req, err
}

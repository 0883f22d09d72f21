package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/sessions"
)

const (
	defaultBundleSeconds = 300
	maxBundleSeconds     = 3600
)

func secretTools() []*tool {
	return []*tool{
		declare(spec{
			name:        "send_secret",
			title:       "Ask for a password",
			description: "At a password prompt, ask the person and type their answer, unseen by you. Then read_output.",
		}, sendSecret),
		declare(spec{
			name:        "prepare_secret",
			title:       "Ask for a password ahead",
			description: "Ask the person now for a password that a later send_secret or auto_send types.",
		}, prepareSecret),
		declare(spec{
			name:        "get_credential_bundle",
			title:       "Key for a vault",
			description: "Get a one-time key for a vault (cred-mcp's vault_seal) to seal a secret to.",
			effect:      adds,
			unaudited:   true,
		}, getCredentialBundle),
		declare(spec{
			name:        "inject_secret",
			title:       "Type a vault's secret",
			description: "At a password prompt, type the secret in a vault's sealed box.",
		}, injectSecret),
	}
}

type secretArgs struct {
	sessionArgs
	Prompt     string `arg:"prompt" help:"Shown to the person"`
	LineEnding string `arg:"line_ending" help:"Sent after it; default Enter"`
}

func (a *secretArgs) ask(ctx context.Context, c *call, prompt string) (secret.Value, error) {
	info, err := c.session.Info(ctx)
	if err = cmp.Or(sessions.CheckLineEnding(a.LineEnding), err, brake.Check()); err != nil {
		return secret.Value{}, err
	}
	if !info.IsAlive {
		return secret.Value{}, fault.New(fault.SessionClosed, "session %s has ended; create a new one", info.ID)
	}
	return c.service.person.Ask(ctx, secret.Question{SessionID: info.ID, Session: cmp.Or(info.Name, info.ID), Target: info.Target, Prompt: prompt, Reason: a.Prompt})
}

type secretSent struct {
	success
	Length int `json:"length"`
}

func sendSecret(ctx context.Context, c *call, a *secretArgs) (secretSent, error) {
	question, err := c.session.AwaitsSecret(ctx)
	req := sessions.SecretRequest{LineEnding: a.LineEnding, For: question}
	if err == nil && !question.Staged {
		req.Value, err = a.ask(ctx, c, question.Prompt)
	}
	if err != nil {
		return secretSent{}, err
	}
	defer req.Value.Zero()
	length, err := c.session.SendSecret(ctx, req)
	return secretSent{success{Success: true}, length}, err
}

type prepareArgs struct {
	secretArgs
	AutoSend bool `arg:"auto_send" help:"Type it at the next password prompt"`
}

type secretBuffered struct {
	success
	Buffered bool `json:"buffered"`
}

func prepareSecret(ctx context.Context, c *call, a *prepareArgs) (secretBuffered, error) {
	value, err := a.ask(ctx, c, "")
	if err != nil {
		return secretBuffered{}, err
	}
	defer value.Zero()
	return secretBuffered{success{Success: true}, true},
		c.session.StageSecret(ctx, sessions.SecretRequest{Value: value, LineEnding: a.LineEnding, AutoSend: a.AutoSend})
}

type bundleArgs struct {
	ConsumerID string  `arg:"consumer_id" help:"Our name at the vault"`
	TTLSeconds float64 `arg:"ttl_seconds"`
}

type bundleIssued struct {
	Bundle       cred.Bundle `json:"bundle"`
	SessionKeyID string      `json:"session_key_id"`
	ExpiresAt    time.Time   `json:"expires_at"`
	sessions.Notes
}

func getCredentialBundle(_ context.Context, c *call, a *bundleArgs) (bundleIssued, error) {
	seconds := min(max(cmp.Or(a.TTLSeconds, defaultBundleSeconds), 1), maxBundleSeconds)
	bundle, err := c.service.keys.Issue(cmp.Or(a.ConsumerID, "pty-mcp"), time.Duration(seconds)*time.Second)
	if err == nil {
		c.service.auditCredential(audit.Credential{Event: "bundle_generated", ConsumerID: bundle.ConsumerID, SessionKeyID: bundle.SessionID})
	}
	return bundleIssued{Bundle: bundle, SessionKeyID: bundle.SessionID, ExpiresAt: bundle.ExpiresAt}, err
}

type injectArgs struct {
	PTYSessionID string          `arg:"pty_session_id" help:"The session"`
	SessionID    string          `arg:"session_id" help:"Same as pty_session_id"`
	SealedBox    json.RawMessage `arg:"sealed_box,required" help:"As the vault returned it"`
}

// injected never takes a warning: it says that the secret went in, and nothing else.
type injected struct {
	Success bool `json:"success"`
}

// injectSecret checks the terminal first, so that a wrong id or state doesn't spend the one-time key.
func injectSecret(ctx context.Context, c *call, a *injectArgs) (injected, error) {
	id := cmp.Or(a.PTYSessionID, a.SessionID)
	if id == "" {
		return injected{}, fault.New(fault.InvalidParams, "pty_session_id is required")
	}
	box, boxErr := cred.ParseBox(a.SealedBox)
	session, err := c.service.manager.Get(id)
	req := sessions.SecretRequest{}
	if err == nil {
		req.For, err = session.AwaitsSecret(ctx)
	}
	if err = cmp.Or(err, boxErr); err == nil {
		req.Value, err = c.service.keys.Open(box)
	}
	if err == nil {
		defer req.Value.Zero()
		_, err = session.SendSecret(ctx, req)
	}
	c.service.auditCredential(injection(box, id, err))
	return injected{true}, err
}

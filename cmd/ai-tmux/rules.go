package main

import (
	"context"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/person"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/rules/enforce"
	"pty-mcp/internal/secret/ask"
)

// underRules returns a context whose inputs are judged, since an agent with a shell can run these commands too.
// It first judges the command that a session is to start with, unless that is empty.
func underRules(ctx context.Context, command string) (context.Context, error) {
	set, err := rules.Load()
	if set == nil {
		return ctx, err
	}
	judge := &enforce.Call{Rules: set, Approve: func(ctx context.Context, a person.Approval) error { return ask.New(nil).Confirm(ctx, a, nil) }}
	return gate.WithJudge(ctx, judge.Judge()), judge.Decide(ctx, enforce.Opening([]string{gate.Local}, command))
}

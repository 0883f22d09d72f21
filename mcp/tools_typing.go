package mcp

import (
	"context"

	"pty-mcp/sessions"
)

func typingTools() []*tool {
	return []*tool{
		declare(spec{
			name:        "send_input",
			description: "Type text and Enter, wait until the program wants more, and return its output and state.",
			ordered:     true,
		}, sendInput),
		declare(spec{
			name:        "send_control",
			description: "Press one key at once, even during another call. Answers as send_input does.",
			urgent:      true,
		}, sendControl),
	}
}

type inputArgs struct {
	typingArgs
	Input string `arg:"input,required,blank" help:"Literal text; backslashes are not decoded"`
	Raw   bool   `arg:"raw" help:"No Enter"`
}

func sendInput(ctx context.Context, c *call, a *inputArgs) (sessions.Observation, error) {
	return c.session.Send(ctx, sessions.Input{Kind: sessions.Text, Text: a.Input, Raw: a.Raw, Wait: a.wait(c)})
}

type controlArgs struct {
	typingArgs
	Key string `arg:"key,required" help:"ctrl+c, enter, escape, tab, up, pagedown, f1, alt+x, ..."`
}

func sendControl(ctx context.Context, c *call, a *controlArgs) (sessions.Observation, error) {
	return c.session.Send(ctx, sessions.Input{Kind: sessions.Key, Text: a.Key, Wait: a.wait(c)})
}

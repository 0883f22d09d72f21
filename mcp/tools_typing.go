package mcp

import (
	"context"
	"strconv"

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
		declare(spec{
			name:        "send_keys",
			description: "Press a sequence of keys in a full-screen program. Answers as send_input does.",
			ordered:     true,
		}, sendKeys),
		declare(spec{
			name:        "select_option",
			description: "Pick an item or button of the menu on screen, checking before it acts. Safer than arrow keys.",
			ordered:     true,
		}, selectOption),
	}
}

func (c *call) send(ctx context.Context, in sessions.Input) (sessions.Observation, error) {
	token := func(number int64) string { return c.server.client[:8] + strconv.FormatInt(number, 36) }
	if in.Token = token(c.ticket.number); c.ticket.after != 0 {
		in.After = token(c.ticket.after)
	}
	return c.session.Send(ctx, in)
}

type inputArgs struct {
	typingArgs
	Input    string `arg:"input,required,blank" help:"Literal text; backslashes are not decoded"`
	Raw      bool   `arg:"raw" help:"No Enter"`
	Paste    bool   `arg:"paste"`
	AutoPage bool   `arg:"auto_page" help:"Page through --More--"`
}

func sendInput(ctx context.Context, c *call, a *inputArgs) (sessions.Observation, error) {
	return c.send(ctx, sessions.Input{Kind: sessions.Text, Text: a.Input, Raw: a.Raw, Paste: a.Paste, AutoPage: a.AutoPage, Wait: a.wait(c)})
}

type controlArgs struct {
	typingArgs
	Key string `arg:"key,required" help:"ctrl+c, enter, escape, tab, up, pagedown, f1, alt+x, ..."`
}

func sendControl(ctx context.Context, c *call, a *controlArgs) (sessions.Observation, error) {
	return c.send(ctx, sessions.Input{Kind: sessions.Key, Text: a.Key, Wait: a.wait(c)})
}

type keysArgs struct {
	typingArgs
	Keys string `arg:"keys,required" help:"Vim notation: ihi<Esc>:wq<Enter>, <Down*3>, <C-x>, <lt>, <Click row,col>"`
}

func sendKeys(ctx context.Context, c *call, a *keysArgs) (sessions.Observation, error) {
	return c.send(ctx, sessions.Input{Kind: sessions.Keys, Text: a.Keys, Wait: a.wait(c)})
}

type optionArgs struct {
	typingArgs
	Option string `arg:"option,required" help:"Label, part of one, or key"`
	Action string `arg:"action" enum:"choose,toggle,highlight"`
}

func selectOption(ctx context.Context, c *call, a *optionArgs) (sessions.Observation, error) {
	return c.send(ctx, sessions.Input{Kind: sessions.Option, Text: a.Option, Action: a.Action, Wait: a.wait(c)})
}

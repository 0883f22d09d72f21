package mcp

import (
	"context"

	"pty-mcp/sessions"
)

func typingTools() []*tool {
	return []*tool{
		sendTool[inputArgs](spec{
			name:        "send_input",
			title:       "Type a line",
			description: "Type text and Enter, wait until the program wants more, and return its output and state.",
		}),
		sendTool[controlArgs](spec{
			name:        "send_control",
			title:       "Press a key",
			description: "Press one key at once, even during another call. Answers as send_input does.",
			urgent:      true,
		}),
		sendTool[keysArgs](spec{
			name:        "send_keys",
			title:       "Press keys",
			description: "Press a sequence of keys in a full-screen program. Answers as send_input does.",
		}),
		sendTool[optionArgs](spec{
			name:        "select_option",
			title:       "Choose from a menu",
			description: "Pick an item or button of the menu on screen, checking before it acts. Safer than arrow keys.",
		}),
	}
}

// typer is the arguments of a tool that types. They embed typingArgs.
type typer interface {
	// input says what to type. Its order and its wait are filled in later.
	input() sessions.Input
	wait(*call) sessions.Wait
}

// sendTool declares a tool whose arguments are an input.
func sendTool[Args any, Pointer interface {
	*Args
	typer
}](s spec) *tool {
	return declare(s, func(ctx context.Context, c *call, a *Args) (sessions.Observation, error) {
		in := Pointer(a).input()
		in.Token, in.After, in.Wait = c.token, c.after, Pointer(a).wait(c)
		return c.session.Send(ctx, in)
	})
}

type inputArgs struct {
	typingArgs
	Input    string `arg:"input,required,blank" help:"Literal text; backslashes are not decoded"`
	Raw      bool   `arg:"raw" help:"Exactly these bytes at once, no Enter. For keys, not for several lines"`
	Paste    *bool  `arg:"paste" help:"true: one bracketed paste, as for an editor. false: line by line, so a line can answer the one before. Default: paste to shells, editors and Python"`
	StopOn   string `arg:"stop_on" help:"Regexp. Go line by line, and stop after one whose output matches; use ^% for device config"`
	AutoPage bool   `arg:"auto_page" help:"Page through --More-- or less"`
}

func (a *inputArgs) input() sessions.Input {
	in := sessions.Input{Kind: sessions.Text, Text: a.Input, Raw: a.Raw, StopOn: a.StopOn, AutoPage: a.AutoPage}
	if a.Paste != nil {
		in.Paste, in.LineByLine = *a.Paste, !*a.Paste
	}
	return in
}

type controlArgs struct {
	typingArgs
	Key string `arg:"key,required" help:"ctrl+c, enter, escape, tab, up, pagedown, f1, alt+x, ..."`
}

func (a *controlArgs) input() sessions.Input {
	return sessions.Input{Kind: sessions.Key, Text: a.Key}
}

type keysArgs struct {
	typingArgs
	Keys string `arg:"keys,required" help:"Vim notation: ihi<Esc>:wq<Enter>, <Down*3>, <C-x>, <lt>, <Click row,col>"`
}

func (a *keysArgs) input() sessions.Input {
	return sessions.Input{Kind: sessions.Keys, Text: a.Keys}
}

type optionArgs struct {
	typingArgs
	Option string `arg:"option,required" help:"Label, part of one, or key"`
	Action string `arg:"action" enum:"choose,toggle,highlight" help:"toggle ticks a box without submitting"`
}

func (a *optionArgs) input() sessions.Input {
	return sessions.Input{Kind: sessions.Option, Text: a.Option, Action: a.Action}
}

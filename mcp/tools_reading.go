package mcp

import (
	"context"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

func readingTools() []*tool {
	return []*tool{
		declare(spec{
			name:        "read_output",
			title:       "Read output",
			description: "Wait for unread output, or for a line matching wait_for. since_cursor alone pages the transcript at once.",
			effect:      runsAnything, // through answers, and some clients skip their approval for a tool that only reads
			unaudited:   true,
		}, readOutput),
		declare(spec{
			name:        "get_screen",
			title:       "Look at the screen",
			description: "The screen as a person sees it (vim, htop, menus), now or once a regexp appears or goes.",
			effect:      readsOnly,
			unaudited:   true,
		}, getScreen),
		waitingTool(),
	}
}

type readArgs struct {
	sessionArgs
	watchArgs
	observeArgs
	answersArgs
	SinceCursor  *int64 `arg:"since_cursor" help:"A cursor from an earlier result, or 0"`
	Raw          bool   `arg:"raw" help:"Keep escapes when paging"`
	WaitFor      string `arg:"wait_for" help:"Regexp"`
	Until        string `arg:"until" enum:"output" help:"Return once new output has paused, as for a server or a watcher"`
	ContextLines int    `arg:"context_lines" help:"Around the match"`
	TailLines    int    `arg:"tail_lines" help:"Given if no match"`
}

// readOutput returns a pointer, so that a result of any of its three types can take warnings.
func readOutput(ctx context.Context, c *call, a *readArgs) (warner, error) {
	if paging := a.SinceCursor != nil && a.WaitFor == ""; a.Raw && !paging {
		c.notes.Warn("raw was ignored: it needs since_cursor, without wait_for")
	}
	if a.Until != "" && (a.WaitFor != "" || a.SinceCursor != nil || a.answers() != nil) {
		c.notes.Warn("until was ignored: it goes with none of wait_for, since_cursor and answers")
	}
	switch {
	case a.WaitFor != "":
		match, err := c.session.Search(ctx, sessions.SearchRequest{
			Pattern:      a.WaitFor,
			Since:        a.SinceCursor,
			Timeout:      a.timeout(),
			ContextLines: a.ContextLines,
			TailLines:    a.TailLines,
			MaxBytes:     a.MaxBytes,
			Answers:      a.answers(),
		})
		return &match, err
	case a.SinceCursor != nil && a.answers() != nil:
		return nil, fault.New(fault.InvalidParams, "since_cursor alone doesn't wait, so nothing would be answered; leave it out, or add wait_for")
	case a.SinceCursor != nil:
		page, err := c.session.Page(ctx, sessions.PageRequest{Since: *a.SinceCursor, MaxBytes: a.MaxBytes, Raw: a.Raw})
		return &page, err
	default:
		w := a.waitUpTo(c, a.timeout())
		w.Until, w.Answers = a.Until, a.answers()
		seen, err := c.session.Read(ctx, w)
		return &seen, err
	}
}

type screenArgs struct {
	sessionArgs
	watchArgs
	Format        string `arg:"format" enum:"text,ansi,png"`
	Scrollback    int    `arg:"scrollback" help:"Lines above"`
	SinceVersion  *int64 `arg:"since_version" help:"Only rows changed since this version"`
	WaitFor       string `arg:"wait_for" help:"Regexp"`
	WaitUntilGone string `arg:"wait_until_gone" help:"Regexp"`
}

func getScreen(ctx context.Context, c *call, a *screenArgs) (sessions.ScreenView, error) {
	req := sessions.ScreenRequest{
		Format:       a.Format,
		Scrollback:   a.Scrollback,
		SinceVersion: a.SinceVersion,
		For:          a.WaitFor,
		UntilGone:    a.WaitUntilGone,
		Timeout:      a.timeout(),
		Client:       c.conversation.id,
	}
	if a.Format == "png" {
		return c.photograph(ctx, req)
	}
	return c.session.Screen(ctx, req)
}

package mcp

import (
	"context"
	"slices"

	"pty-mcp/sessions"
)

// The types here are results without what says nothing new. A field hides the embedded one that has its JSON name.

type briefObservation struct {
	sessions.Observation
	CursorStart *int64               `json:"cursor_start,omitempty"`
	CursorEnd   *int64               `json:"cursor_end,omitempty"`
	Cursor      *int64               `json:"cursor,omitempty"`
	IsAlive     *bool                `json:"is_alive,omitempty"`
	IsComplete  *bool                `json:"is_complete,omitempty"`
	LastPrompt  *string              `json:"last_prompt,omitempty"`
	WaitEnded   sessions.Ending      `json:"wait_ended,omitempty"`
	Highlights  []sessions.Highlight `json:"highlights,omitzero"`
}

type briefPersonAnswer struct {
	briefObservation
	Reply string `json:"reply,omitempty"`
}

type briefMatch struct {
	sessions.Match
	LastPrompt *string `json:"last_prompt,omitempty"`
	Cursor     *int64  `json:"cursor,omitempty"`
	IsAlive    *bool   `json:"is_alive,omitempty"`
}

type briefOpened struct {
	sessions.Opened
	IsAlive *bool `json:"is_alive,omitempty"`
}

type briefPage struct {
	sessions.Page
	IsAlive *bool `json:"is_alive,omitempty"`
}

type briefScreen struct {
	sessions.ScreenView
	IsAlive *bool `json:"is_alive,omitempty"`
}

type briefInfo struct {
	sessions.Info
	IsAlive *bool `json:"is_alive,omitempty"`
}

func ifFalse(value bool) *bool {
	if value {
		return nil
	}
	return &value
}

// impliedEnding is how a wait ends in a state, unless it ends on a guess, a match or a timeout.
func impliedEnding(state sessions.State) sessions.Ending {
	switch state {
	case sessions.AtPrompt:
		return sessions.EndedPrompt
	case sessions.Exited:
		return sessions.EndedExit
	case sessions.Running:
		return sessions.EndedTimeout
	default:
		return sessions.EndedInput
	}
}

// abridge returns a result's brief form, and notes what the conversation knows once it has read that.
func (c *call) abridge(ctx context.Context, result any) any {
	memory := &c.conn.told
	switch r := result.(type) {
	case *sessions.Observation:
		before := memory.swap(ctx, c, facts{prompt: r.LastPrompt, cwd: r.Cwd, highlights: r.Highlights})
		brief := abridgeObservation(*r, before)
		brief.LastPrompt = c.promptToTell(r.Status, before)
		return brief
	case *personAnswer:
		return briefPersonAnswer{c.abridge(ctx, &r.Observation).(briefObservation), r.Reply}
	case *sessions.Match:
		brief := briefMatch{Match: *r, IsAlive: ifFalse(r.IsAlive)}
		brief.LastPrompt = c.promptToTell(r.Status, memory.swap(ctx, c, facts{prompt: r.LastPrompt}))
		if a, ok := c.args.(*readArgs); ok && a.SinceCursor != nil || r.Omitted != nil || r.IsTruncated {
			brief.Cursor = &r.Cursor
		}
		return brief
	case *sessions.Opened:
		if session, err := c.service.manager.Get(r.ID); err == nil {
			c.session = session
			memory.swap(ctx, c, facts{prompt: r.LastPrompt, highlights: r.Highlights})
		}
		return briefOpened{*r, ifFalse(r.IsAlive)}
	case *sessions.ScreenView: // this and the next are asked for in order to see how things stand, so they repeat it
		memory.swap(ctx, c, facts{prompt: r.LastPrompt, highlights: r.Highlights})
		return briefScreen{*r, ifFalse(r.IsAlive)}
	case *sessions.Info:
		memory.swap(ctx, c, facts{prompt: r.LastPrompt, cwd: r.Cwd})
		return briefInfo{*r, ifFalse(r.IsAlive)}
	case *sessions.Page:
		return briefPage{*r, ifFalse(r.IsAlive)}
	case *success: // the session may be closed, and must not be kept
		memory.forget(c.session)
	}
	return result
}

// promptToTell returns nil for a prompt that the reader has.
func (c *call) promptToTell(now sessions.Status, before facts) *string {
	asks := !slices.Contains([]sessions.State{sessions.AtPrompt, sessions.Running, sessions.Exited, sessions.Fullscreen}, now.State)
	switch {
	case asks && now.LastPrompt == "": // or the last question would seem to stand
	case asks && c.conversation.shared: // it may have been told to another
	case now.LastPrompt == "", now.LastPrompt == before.prompt:
		return nil
	}
	return &now.LastPrompt
}

func abridgeObservation(seen sessions.Observation, before facts) briefObservation {
	brief := briefObservation{Observation: seen, IsAlive: ifFalse(seen.IsAlive), IsComplete: ifFalse(seen.IsComplete)}
	if seen.Omitted != nil {
		brief.CursorStart, brief.CursorEnd, brief.Cursor = &seen.CursorStart, &seen.CursorEnd, &seen.Cursor
	}
	if seen.WaitEnded != impliedEnding(seen.State) {
		brief.WaitEnded = seen.WaitEnded
	}
	if seen.Cwd == before.cwd && seen.Where == "" {
		brief.Cwd = ""
	}
	// Beside changed rows, no highlights means the same ones, so that their going must be said.
	if seen.Screen != nil || !slices.Equal(seen.Highlights, before.highlights) {
		brief.Highlights = seen.Highlights
		if seen.ChangedRows != nil && seen.Highlights == nil {
			brief.Highlights = []sessions.Highlight{}
		}
	}
	return brief
}

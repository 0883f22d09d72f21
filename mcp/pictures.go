package mcp

import (
	"context"
	"encoding/base64"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/record/picture"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

// easel bounds the memory of pictures, each of which takes tens of megabytes.
type easel struct {
	// turns has a token for each call that may hold a screen to be drawn.
	turns chan struct{}
	// drawing lets one of those draw.
	drawing sync.Mutex
}

// easelTurns is more than one, so that a session whose daemon doesn't answer holds up no other.
const easelTurns = 2

func (e *easel) draw(screen *vt.Screen) (picture.Picture, error) {
	e.drawing.Lock()
	defer e.drawing.Unlock()
	return picture.PNG(screen)
}

// photograph is Screen with the cells turned into a picture, which it attaches. It waits for its turn.
func (c *call) photograph(ctx context.Context, req sessions.ScreenRequest) (view sessions.ScreenView, err error) {
	// A call that waits for a pattern must not hold up the others. Any other takes no screen until it can draw it.
	waits := req.For != "" || req.UntilGone != ""
	if waits {
		if view, err = c.session.Screen(ctx, req); err != nil {
			return view, err
		}
	}
	select {
	case c.service.easel.turns <- struct{}{}:
		defer func() { <-c.service.easel.turns }()
	case <-ctx.Done():
		return view, ctx.Err()
	}
	if !waits {
		view, err = c.session.Screen(ctx, req)
	}
	if err != nil || view.Cells == nil {
		return view, err
	}
	drawn, err := c.service.easel.draw(view.Cells)
	view.Cells = nil
	if drawn.Rounded {
		view.Warn("to fit the 1 MiB limit on a picture, its colours are rounded")
	}
	if drawn.Shrunk {
		view.Warn("to fit the 1 MiB limit on a picture, it is drawn smaller")
	}
	c.attachments = append(c.attachments, mcpgo.NewImageContent(base64.StdEncoding.EncodeToString(drawn.Data), "image/png"))
	return view, err
}

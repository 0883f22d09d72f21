package mcp

import (
	"context"
	"encoding/base64"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/record/picture"
	"pty-mcp/sessions"
)

// maxDrawing is how many pictures the process makes at once. Each takes tens of megabytes.
const maxDrawing = 2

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
	case c.service.drawing <- struct{}{}:
		defer func() { <-c.service.drawing }()
	case <-ctx.Done():
		return view, ctx.Err()
	}
	if !waits {
		view, err = c.session.Screen(ctx, req)
	}
	if err != nil || view.Cells == nil {
		return view, err
	}
	drawn, err := picture.PNG(view.Cells)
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

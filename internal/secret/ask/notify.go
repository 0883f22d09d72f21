package ask

import (
	"context"
	"html"
	"os"
	"runtime"
	"strings"
	"time"

	"pty-mcp/internal/sys/cli"
)

const (
	notifyVariable = "PTY_MCP_NOTIFY"
	notifyLimit    = 5 * time.Second
)

// notifying bounds the notifications under way.
var notifying = make(chan struct{}, 4)

// Notify sends a desktop notification which says that the agent needs something, such as "help", and names
// `pty-mcp view sessionID`. It returns at once, and reports no failure. Notifications are kept and shown on locked
// screens, so need must hold no command and no secret.
//
// testenv.Home turns them off. A test that wants one sets PTY_MCP_NOTIFY to a script, which gets the text as its argument.
func Notify(need, sessionID string) {
	chosen := os.Getenv(notifyVariable)
	if chosen == "off" {
		return
	}
	text := "The agent needs " + shortField(need) + ". Run: " + strings.TrimSpace("pty-mcp view "+cli.Visible(sessionID))
	select {
	case notifying <- struct{}{}:
	default:
		return
	}
	go func() {
		defer func() { <-notifying }()
		ctx, cancel := context.WithTimeout(context.Background(), notifyLimit)
		defer cancel()
		_, _ = notifier(ctx, chosen, text).run(ctx)
	}()
}

func notifier(ctx context.Context, chosen, text string) program {
	switch {
	case chosen != "":
		return program{path: chosen, args: []string{text}}
	case runtime.GOOS == "darwin":
		return program{path: "osascript", args: appleScript(`display notification (item 1 of argv) with title "pty-mcp"`, text)}
	}
	// notify-send expands backslashes, and the desktop reads the body as markup.
	body := strings.ReplaceAll(html.EscapeString(text), `\`, `\\`)
	return program{path: "notify-send", args: []string{"--app-name=pty-mcp", "pty-mcp", body}, env: entries(desktopEnvironment(ctx))}
}

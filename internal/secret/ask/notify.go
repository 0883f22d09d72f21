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
	notifySend     = "notify-send"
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
	path := Notifier()
	if path == "" {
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
		_, _ = notification(ctx, path, text).run(ctx)
	}()
}

// Notifier names the program that sends notifications, and is empty if they are turned off.
func Notifier() string {
	switch chosen := os.Getenv(notifyVariable); {
	case strings.EqualFold(chosen, "off"), chosen == "0":
		return ""
	case chosen != "":
		return chosen
	case runtime.GOOS == "darwin":
		return osascript.name
	}
	return notifySend
}

func notification(ctx context.Context, path, text string) program {
	switch path {
	case osascript.name:
		return program{path: path, args: appleScript(`display notification (item 1 of argv) with title "pty-mcp"`, text)}
	case notifySend:
		// It expands backslashes, and the desktop reads the body as markup.
		body := strings.ReplaceAll(html.EscapeString(text), `\`, `\\`)
		return program{path: path, args: []string{"--app-name=pty-mcp", "pty-mcp", body}, env: entries(desktopEnvironment(ctx))}
	}
	return program{path: path, args: []string{text}}
}

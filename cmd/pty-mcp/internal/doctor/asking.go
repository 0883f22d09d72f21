package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"pty-mcp/internal/secret/ask"
)

func approvals(ctx context.Context) finding {
	if program := os.Getenv("PTY_MCP_CONFIRM"); program != "" {
		if _, err := exec.LookPath(program); err != nil {
			return failure(fmt.Errorf("PTY_MCP_CONFIRM can't be run: %w", err), "point it at an executable, with no arguments, or unset it")
		}
		return passed("a person is asked through PTY_MCP_CONFIRM")
	}
	ways := append([]string{"an open viewer", "the client's form if it has one"}, ask.Dialogs(ctx)...)
	return passed("a person is asked through %s", strings.Join(ways, ", or else "))
}

// notifications sends none.
func notifications(context.Context) finding {
	program := ask.Notifier()
	if program == "" {
		return passed("turned off by PTY_MCP_NOTIFY")
	}
	if _, err := exec.LookPath(program); err != nil {
		return warning(program+" can't be run, so only viewers show that a person is needed", "install it (notify-send is in libnotify), or set PTY_MCP_NOTIFY to another program or to off")
	}
	return passed("sent through %s", program)
}

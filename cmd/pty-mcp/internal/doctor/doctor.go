// Package doctor tries each thing that pty-mcp depends on, and says how to cure what fails.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/sys/cli"
)

const checkTimeout = 30 * time.Second

// AuditSettings returns what a server started now would use.
type AuditSettings func() (settings audit.Settings, on bool, err error)

// finding is the outcome of a check. A warning is about something that only some uses need.
type finding struct {
	level        string
	detail, cure string
}

func passed(format string, args ...any) finding {
	return finding{"ok", fmt.Sprintf(format, args...), ""}
}
func warning(detail, cure string) finding    { return finding{"warn", detail, cure} }
func failure(err error, cure string) finding { return finding{"FAIL", err.Error(), cure} }

// Run prints a line for each check, and fails if any did.
func Run(ctx context.Context, out io.Writer, settings AuditSettings) error {
	failed := false
	for _, check := range []struct {
		name string
		try  func(context.Context) finding
	}{
		{"pause", pause}, {"terminal", unlessPaused(terminal)}, {"shell integration", unlessPaused(integration)},
		{"runtime folder", runtimeFolder}, {"daemon", daemon},
		{"ssh config", sshConfig}, {"ssh agent", sshAgent}, {"serial ports", serialPorts}, {"secret dialog", secretDialog},
		{"identity key", identityKey}, {"settings", settingsFile}, {"rules", rulesFile},
		{"approvals", approvals}, {"notifications", notifications},
		{"audit", func(ctx context.Context) finding { return collector(ctx, settings) }},
	} {
		limited, cancel := context.WithTimeout(ctx, checkTimeout)
		f := check.try(limited)
		cancel()
		line := fmt.Sprintf("%-5s %-18s %s\n", f.level, check.name, cli.Visible(f.detail))
		if f.cure != "" {
			line += fmt.Sprintf("%25s%s\n", "cure: ", f.cure)
		}
		if _, err := io.WriteString(out, line); err != nil {
			return err
		}
		failed = failed || f.level == "FAIL"
	}
	if failed {
		return errors.New("some checks failed")
	}
	return nil
}

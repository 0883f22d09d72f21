package viewer

import (
	"fmt"
	"strings"
	"time"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// Table returns a heading and a row for each session. The cells may hold any text.
func Table(all []tmuxd.Found) [][]string {
	rows := [][]string{{"ID", "NAME", "STATE", "TYPE", "IDLE", "TARGET"}}
	for _, f := range all {
		rows = append(rows, []string{f.ID, f.Name, stateLabel(f.State, f.ExitCode), f.Type, age(time.Since(f.LastUsed)), f.Target})
	}
	return rows
}

// asks reports whether a terminal in this state waits on a question.
func asks(state sessions.State) bool {
	return state == sessions.PasswordPrompt || state == sessions.Confirmation || state == sessions.InputPrompt || state == sessions.Menu
}

func stateLabel(state sessions.State, exitCode *int) string {
	label := strings.ReplaceAll(string(state), "_", " ")
	switch {
	case asks(state):
		return "? " + label
	case state == sessions.Exited && exitCode != nil:
		return fmt.Sprint(label, " ", *exitCode)
	}
	return label
}

func age(d time.Duration) string {
	switch day := 24 * time.Hour; {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d/time.Second, 0))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

package stream

import (
	"strings"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

// echoHead is how much of a command identifies the first row of its echo.
const echoHead = 30

// paneEcho is a prompt and the command typed at it inside tmux or the like, without white space. There the screen is
// drawn rather than printed, so only its rows can say where the echo ends and the output starts.
type paneEcho struct{ prompt, command string }

// outputRow returns the first row after the echo, or zero if that isn't on the screen.
func (e paneEcho) outputRow(screen *vt.Screen) int {
	if e.command == "" {
		return 0
	}
	whole := e.prompt + e.command
	head := whole[:min(len(whole), len(e.prompt)+echoHead)]
	for y := len(screen.Lines) - 1; y >= 0; y-- {
		for pane := range strings.SplitSeq(Squeeze(screen.Lines[y].String()), "│") {
			if i := strings.Index(pane, head); i >= 0 {
				return rowAfter(whole, screen, y, len(pane)-i)
			}
			if onlyItsStart := len(pane) > len(e.prompt) && strings.HasPrefix(head, pane); onlyItsStart && (y == screen.CursorRow || len(pane) > echoHead) {
				return rowAfter(whole, screen, y, len(pane))
			}
		}
	}
	return 0
}

// rowAfter skips the further rows of an echo that starts on row y, with shown bytes there.
func rowAfter(echo string, screen *vt.Screen, y, shown int) int {
	for y++; shown < len(echo) && y < len(screen.Lines); y++ {
		before := shown
		for pane := range strings.SplitSeq(Squeeze(screen.Lines[y].String()), "│") {
			if strings.HasPrefix(echo[before:], pane) {
				shown = max(shown, before+len(pane))
			}
		}
		if shown == before {
			break
		}
	}
	return y
}

// ScrolledOutOfPane reports whether a command inside tmux or the like has printed more than its pane holds.
func (s *Stream) ScrolledOutOfPane(at Situation) bool {
	in := s.last
	if !in.InPane || in.Screen == nil || !at.Painted || at.Is(classify.Pager, classify.Menu) {
		return false
	}
	screen := s.term.Screen()
	movedDown := screen.CursorRow > 0 && screen.CursorRow >= in.Screen.CursorRow && !screen.CursorHidden
	return movedDown && !screen.Lines[0].Equal(in.Screen.Lines[0]) && in.paneEcho.outputRow(screen) == 0
}

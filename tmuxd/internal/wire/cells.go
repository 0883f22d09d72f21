package wire

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

const (
	// maxCells bounds the JSON of a screen's lines, or of a history's. The largest window can need more than MaxLine.
	maxCells = 8 << 20
	runSize  = len(`{"start":12345,"style":"12345678901234567890"},`)
)

// FitScreen returns the screen itself, or else a copy with the lines of FitLines, which it warns of.
func FitScreen(screen *vt.Screen, notes *sessions.Notes) *vt.Screen {
	lines, changed := FitLines(screen.Lines)
	if changed {
		screen = new(*screen)
		screen.Lines = lines
		notes.Warn("to fit the daemon's limit on a message, neighbouring cells of the picture share colours, or lack combining marks")
	}
	return screen
}

// FitLines simplifies a copy of lines that would take too much of a message. Every character keeps its column.
func FitLines(lines []vt.Line) (fitted []vt.Line, changed bool) {
	text, runs := measure(lines)
	if text+runs*runSize <= maxCells {
		return lines, false
	}
	lines = slices.Clone(lines)
	if text > maxCells/2 {
		for y, line := range lines {
			lines[y] = withoutMarks(line)
		}
		text, runs = measure(lines)
	}
	if room := max(1, (maxCells-text)/runSize-len(lines)); runs > room {
		for y, line := range lines {
			lines[y].Runs = everyNth(line.Runs, (runs+room-1)/room)
		}
	}
	return lines, true
}

func measure(lines []vt.Line) (text, runs int) {
	for _, line := range lines {
		text, runs = text+runes.SizeInJSON(line.Text), runs+len(line.Runs)
	}
	return text, runs
}

func withoutMarks(line vt.Line) vt.Line {
	var text strings.Builder
	runs, next := slices.Clone(line.Runs), 0
	for i, r := range line.Text {
		for ; next < len(runs) && runs[next].Start <= i; next++ {
			runs[next].Start = text.Len()
		}
		if vt.RuneWidth(r) > 0 {
			text.WriteRune(r)
		}
	}
	return vt.Line{Text: text.String(), Runs: runs[:next], Wrapped: line.Wrapped}
}

func everyNth(runs []vt.Run, n int) (kept []vt.Run) {
	for i := 0; i < len(runs); i += n {
		kept = append(kept, runs[i])
	}
	return kept
}

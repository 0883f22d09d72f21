package wire

import (
	"slices"
	"strings"
	"testing"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

func TestTheLargestScreenFitsAMessage(t *testing.T) {
	cluster := "e" + strings.Repeat("\u0301", 15)
	line := vt.Line{Text: strings.Repeat(cluster, vt.MaxCols)}
	for x := range vt.MaxCols {
		line.Runs = append(line.Runs, vt.Run{Start: x * len(cluster), Style: 1<<62 + vt.Style(x)})
	}
	screen := &vt.Screen{Cols: vt.MaxCols, Lines: slices.Repeat([]vt.Line{line}, vt.MaxRows)}
	var notes sessions.Notes
	fitted := FitScreen(screen, &notes)
	if size := len(Encode(fitted)); size > maxCells || notes.Warning == "" {
		t.Fatalf("it takes %d bytes, with the warning %q", size, notes.Warning)
	}
	cells := fitted.Lines[0].Cells()
	if last := cells[len(cells)-1]; len(cells) != vt.MaxCols || last.Text != "e" || last.Style < 1<<62+vt.MaxCols-4 {
		t.Errorf("a row has %d cells, and ends in %v", len(cells), last)
	}
	if !screen.Lines[0].Equal(line) || line.Runs[1].Start != len(cluster) {
		t.Error("the session's own screen was changed")
	}
	if small := (&vt.Screen{Lines: screen.Lines[:40]}); FitScreen(small, &notes) != small {
		t.Error("a screen that fits was changed")
	}
}

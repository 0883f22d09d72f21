package viewer

import (
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

func drawn(t *testing.T, screen *vt.Screen) *window {
	w := newWindow(t, len(screen.Lines)+1, screen.Cols)
	a := newApp(t.Context(), w)
	s := newSessionPage(a, tmuxd.Found{}, nil)
	s.pane.screen, a.page = screen, s
	a.draw()
	return w
}

func fed(rows, cols int, input string) *vt.Screen {
	term := vt.New(vt.Config{Rows: rows, Cols: cols})
	term.Write([]byte(input))
	return term.Screen()
}

func TestReferenceScreens(t *testing.T) {
	const skinTone = "\U0001f3fd"
	for _, c := range testenv.Screens(t, "..") {
		screen := fed(c.Rows, c.Cols, string(c.Input))
		w := drawn(t, screen)
		shown, _, _ := w.GetContents()
		for y, line := range screen.Lines {
			cells := line.Cells()
			for x := range c.Cols {
				want, got := vt.Cell{Text: " "}, shown[y*c.Cols+x]
				if x < len(cells) {
					want = cells[x]
				}
				// Two kinds of emoji give way, so that every other cell keeps its column.
				want.Text = strings.TrimSuffix(want.Text, "\ufe0f")
				if x+2 < len(cells) && cells[x+2].Text == skinTone {
					want.Text += skinTone
				}
				if want.Style.Has(vt.Hidden) || want.Text == skinTone {
					want.Text = " "
				}
				if want.Text != "" && (string(got.Runes) != want.Text || got.Style != styleOf(want.Style)) {
					t.Errorf("%s: row %d, column %d is %+q, want %+q, or its style differs", c.Name, y, x, string(got.Runes), want.Text)
				}
			}
		}
		if x, y, visible := w.GetCursor(); visible == screen.CursorHidden || visible && (x != screen.CursorCol || y != screen.CursorRow) {
			t.Errorf("%s: the cursor is at row %d, column %d, visible %v", c.Name, y, x, visible)
		}
	}
}

func TestStyles(t *testing.T) {
	w := drawn(t, fed(1, 9, "\x1b[1;31ma\x1b[0;7;48;2;1;2;3mb"))
	for x, want := range []tcell.Style{bold.Foreground(tcell.ColorMaroon), plain.Reverse(true).Background(tcell.NewRGBColor(1, 2, 3))} {
		if _, got, _ := w.Get(x, 0); got != want {
			t.Errorf("column %d has style %v, want %v", x, got, want)
		}
	}
}

func TestControlsNeverReachTheTerminal(t *testing.T) {
	const hostile = "a\x1b]0;x\a\u009b2J\u202eb"
	w := drawn(t, &vt.Screen{Cols: 40, Lines: []vt.Line{{Text: hostile}, {}}})
	canvas{screen: w, y: 1, w: 40, h: 1}.text(0, hostile, plain)
	w.Show()
	if text := w.shows(`a\^\[\]0;x\^G<U\+009B>2J<U\+202E>b`).text.Load().(string); strings.ContainsAny(text, "\x1b\a\u009b\u202e") {
		t.Errorf("controls were drawn: %q", text)
	}
}

func TestWidthsNewerThanTcellsKeepTheColumns(t *testing.T) {
	w := drawn(t, fed(1, 9, "\U0001fae9\u2630x"))
	emoji, _, _ := w.Get(0, 0)
	if after, _, _ := w.Get(4, 0); !strings.HasPrefix(emoji, "\U0001fae9") || after != "x" {
		t.Errorf("column 0 has %q and column 4 %q", emoji, after)
	}
}

package viewer

import (
	"github.com/gdamore/tcell/v2"

	"pty-mcp/vt"
)

type position struct{ row, col int }

// viewport is the part of some rows that fits the window.
type viewport struct {
	position          // of its top left corner
	h, w     int      // as last drawn
	limit    position // the furthest that the corner can go
}

// fit sizes the viewport for a screen, which may be the end of a greater number of rows.
func (v *viewport) fit(c canvas, screen *vt.Screen, rows int) {
	v.h, v.w = min(c.h, len(screen.Lines)), min(c.w, screen.Cols)
	v.limit = position{rows - v.h, screen.Cols - v.w}
	v.move(0, 0)
}

func (v *viewport) move(rows, cols int) {
	v.row, v.col = clamp(v.row+rows, 0, v.limit.row), clamp(v.col+cols, 0, v.limit.col)
}

// follow moves no more rows than it takes to show the cursor, and shows the start of its row if it can.
func (v *viewport) follow(screen *vt.Screen) {
	v.row = clamp(v.row, screen.CursorRow-v.h+1, screen.CursorRow)
	if v.col = clamp(v.col, screen.CursorCol-v.w+1, screen.CursorCol); screen.CursorCol < v.w {
		v.col = 0
	}
	v.move(0, 0)
}

// draw paints the rows in view, and marks off the part of a larger window that is not the session's.
func (v *viewport) draw(c canvas, lines []vt.Line, restyle func(position, tcell.Style) tcell.Style) {
	inside := c.part(0, 0, v.w, v.h)
	for y := range v.h {
		cells := lines[v.row+y].Cells()
		inside.cells(y, cells, v.col, func(col int) tcell.Style {
			style := styleOf(cells[col].Style)
			if restyle != nil {
				return restyle(position{v.row + y, col}, style)
			}
			return style
		})
	}
	c.part(v.w, 0, 1, v.h).fill("│", faint)
	c.part(0, v.h, v.w, 1).fill("─", faint)
	c.put(v.w, v.h, "┘", 1, faint)
}

// beyond points to where there is more.
func (v *viewport) beyond() string {
	arrows := ""
	for i, more := range []bool{v.col > 0, v.row > 0, v.row < v.limit.row, v.col < v.limit.col} {
		if more {
			arrows += string([]rune("←↑↓→")[i])
		}
	}
	return arrows
}

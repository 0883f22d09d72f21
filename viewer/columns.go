package viewer

import (
	"cmp"

	"github.com/gdamore/tcell/v2"
)

const (
	maxColumn = 24
	// leastCommand is what is worth showing of a command.
	leastCommand = 18
)

// dispensable lists the columns that a narrow window does without, the first to go first.
var dispensable = []column{typeColumn, targetColumn, idColumn, idleColumn, whereColumn, commandColumn}

// layout is the width of each column, and 0 for one that is left out.
type layout [columnCount]int

// fit leaves columns out until the rest fit the width. The last command gets what is left over.
func fit(rows []listed, width int) (l layout) {
	for c := range l {
		l[c] = 1
	}
	for dropped := 0; ; dropped++ {
		spare := width - l.measure(rows, min(maxColumn, width/2))
		fitsShorter := dropped == len(dispensable)-1 && l[commandColumn]+spare >= shortest // a part is better than none
		if spare >= 0 || fitsShorter || dropped == len(dispensable) {
			if l[commandColumn] > 0 {
				l[commandColumn] += spare
			}
			return l
		}
		l[dispensable[dropped]] = 0
	}
}

// measure sizes the columns that are in, and returns the room that they take.
func (l *layout) measure(rows []listed, widest int) (total int) {
	for c := range columnCount {
		if l[c] == 0 {
			continue
		}
		l[c] = len(headings[c]) + 1 // with the mark of the sort order
		for _, row := range rows {
			l[c] = max(l[c], min(widthOf(l.cell(row, c)), widest))
		}
		if c == commandColumn {
			l[c] = min(l[c], leastCommand)
		}
		total += l[c] + fieldGap
	}
	return total - fieldGap
}

// cell has a column that was left out stand in for an empty one, so that a row always says which session it is, and where.
func (l *layout) cell(row listed, c column) string {
	switch {
	case c == nameColumn && l[idColumn] == 0:
		return nameOfSession(row.Found)
	case c == whereColumn && l[targetColumn] == 0:
		return cmp.Or(row.Where, row.Target)
	}
	return row.cells[c]
}

func (l *layout) drawRow(c canvas, style tcell.Style, cell func(column) string) {
	c.fill(" ", style)
	x := 1
	for col := range columnCount {
		if l[col] > 0 {
			c.part(x, 0, l[col], 1).text(0, cell(col), style)
			x += l[col] + fieldGap
		}
	}
}

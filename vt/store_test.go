package vt

import "testing"

func TestStoreGrowsWithTheRowsInUse(t *testing.T) {
	term := fed(40, 120, "\x1b[41m$ ")
	term.Screen()
	if _, slots := term.grid.store.term.Size(); slots != 1 {
		t.Errorf("a prompt takes %d slots", slots)
	}
	term.Write([]byte("\x1b[m\x1b[40;10Hx"))
	if last := term.Screen().Lines[39]; !last.Equal(Line{Text: "         x"}) {
		t.Errorf("the last row is %+v", last)
	}
}

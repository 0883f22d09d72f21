package sessions

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestLargeMenuIsCutAndSaysSo(t *testing.T) {
	label := strings.Repeat(`"`, 3000)
	m := &MenuView{Selected: label, Buttons: []string{label}}
	for range 500 {
		m.Options = append(m.Options, MenuOption{Label: label})
	}
	var notes Notes
	room := newDisplayRoom(&notes)
	room.fitMenu(m)
	encoded, _ := json.Marshal(m)
	if len(encoded) > maxMenu+2*maxLabel || len(encoded) > maxDisplay-room.left || m.Selected != m.Options[0].Label {
		t.Errorf("the menu takes %d bytes, of which %d were counted", len(encoded), maxDisplay-room.left)
	}
	if !strings.Contains(notes.Warning, "of its 500 options") || !strings.Contains(notes.Warning, "labels end in") {
		t.Errorf("the warning is %q", notes.Warning)
	}
}

package sessions

import (
	"strings"

	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/sessions/internal/stream"
)

// displayOnce is display for a brief answer, in which a menu or a pager's page is not repeated and the screen's older
// text is left out. It takes the menu out of the output, which is nil for an answer that has none.
func (s *Session) displayOnce(at stream.Situation, w Wait, output *string, notes *Notes, taken *reader.Receipt) Display {
	room := newDisplayRoom(notes)
	if !w.Brief || w.Screen == "full" || w.Screen == "none" || !s.screenMatters(at) {
		return s.display(at, w, room, taken)
	}
	screen := s.stream.Screen()
	offered, inOutput := at.Menu(screen), output != nil && !at.Painted && !screen.AltScreen
	var rest string
	switch {
	case at.State == Pager && inOutput:
		*output = strings.TrimSuffix(*output, "\n"+at.LastPrompt())
	case offered == nil, offered.Editing, at.State == Fullscreen: // the rest of the screen and the cursor matter
		return s.display(at, w, room, taken)
	case inOutput:
		*output = offered.Without(*output, at.LastPrompt(), len(screen.Lines))
	default:
		rest = offered.Without(menu.Unframed(screen.Text()), at.LastPrompt(), len(screen.Lines))
	}
	s.reader.ForgetScreens(w.Client) // it can't be given changes to one that it wasn't shown
	d := Display{Menu: describeMenu(offered, room)}
	if rest != "" {
		d.Screen = new(strings.Join(room.fitRows(strings.Split(rest, "\n")), "\n"))
	}
	return d
}

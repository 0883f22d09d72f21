package vt

// Flatten makes the replay draw on the main screen what is meant for the alternate one, or stop doing so.
// That turns the pages of less, which only ever scrolls forward, into text.
func (tr *Transcript) Flatten(flat bool) {
	if tr.flat = flat; flat && tr.term.modes.AltScreen {
		tr.term.switchScreen(false)
	}
}

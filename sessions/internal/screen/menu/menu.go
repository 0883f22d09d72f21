// Package menu recognises a list of choices from a screen's cells.
package menu

import "pty-mcp/vt"

// Menu is what a screen offers.
type Menu struct {
	// Options run from the top of the screen down; a list numbered down several columns is in key order.
	// A dialog that has only buttons has none.
	Options []Option
	// Selected indexes the highlighted option, or is -1.
	Selected int
	// Typed is set if the answer is a key to type, and no highlight moves.
	Typed bool
	// Promptless is set for a typed menu with no prompt at the cursor. It has taken a key that it doesn't echo.
	Promptless bool
	// YesNo is set if the options only name the two keys that answer a question.
	YesNo bool
	// EnterToggles is set if Enter changes a check box, and doesn't submit a form.
	EnterToggles bool
	// ShowsFirst and ShowsLast are set if the screen proves that nothing is out of sight at that end of the list.
	ShowsFirst, ShowsLast bool
	// Horizontal is set if the options stand side by side, so that left and right move between them.
	Horizontal bool
	// Buttons are a dialog's, from left to right.
	Buttons []string
	// Focused indexes the button that has the focus, or is -1.
	Focused int
	// Editing is set if the cursor is in a dialog's text field, which takes the arrow keys.
	Editing bool
	// Filtered is set if text typed narrows the list, so that Tab marks an item and a space doesn't.
	Filtered bool
	// Prompt is the question or title, if there is one.
	Prompt string
}

// Option is one choice.
type Option struct {
	// Label has no key, marker, check box, border or scroll bar.
	Label string
	// Key is the number, letter or tag shown before the label, if any.
	Key string
	// Record is a browser's whole row, of which Label is the name.
	Record string
	// Checked is nil unless the option has a check box or a radio button.
	Checked *bool
	// Row and Col are where the option starts on the screen, from zero.
	Row, Col int
}

// Read returns the menu that the screen is offering now, or nil.
func Read(s *vt.Screen) *Menu {
	if !hasCursor(s) {
		return nil
	}
	v := newView(s)
	// A page's marks and stale bars would mislead the other readers.
	if p := v.setUpPage(); p != nil {
		if m := readDialog(v); m != nil {
			return m
		}
		return p.read()
	}
	// The readers that demand the most structure come first.
	for _, read := range [...]func(*view) *Menu{readFinder, readDialog, readCompletion, readTyped, readPointer, readBar, readSidePanel, readInline} {
		if m := read(v); m != nil {
			return m
		}
	}
	return nil
}

func hasCursor(s *vt.Screen) bool { return s != nil && s.CursorRow >= 0 && s.CursorRow < len(s.Lines) }

func newMenu(prompt string) *Menu { return &Menu{Selected: -1, Focused: -1, Prompt: prompt} }

// only returns the one index below n that passes the test, or -1 if none or several do.
func only(n int, test func(int) bool) int {
	found := -1
	for i := range n {
		if test(i) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

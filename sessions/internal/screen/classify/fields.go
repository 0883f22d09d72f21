package classify

import "strings"

// inlineYesNo is the pair of buttons that prompt libraries draw.
var inlineYesNo = re(`\bYes\b[\s/○●]+No\b`)

// parkedQuestion recognises the open question of a prompt library that hides the cursor and leaves it below:
// a block with a heavy bar down its side, or one headed by a filled diamond.
func (v *view) parkedQuestion() (Verdict, bool) {
	const reach = 8
	if !v.Screen.CursorHidden {
		return Verdict{}, false
	}
	found, others := Verdict{State: InputPrompt, Confidence: Likely}, 0
	for y := v.Screen.CursorRow; y >= max(v.Screen.CursorRow-reach, 0) && others <= 2; y-- {
		row := strings.TrimSpace(v.row(y))
		if inlineYesNo.matches(row) {
			found.State = Confirmation
		}
		switch {
		case startsIn(row, "◆") || startsIn(row, "┃") && !startsIn(strings.TrimSpace(v.row(y-1)), "┃"):
			found.Prompt = strings.TrimLeft(row, "◆┃ ")
		case (row == ">" || strings.HasPrefix(row, "> ")) && v.Screen.BracketedPaste: // a bare text field
			found.Prompt = row
			if title, _ := v.lineAbove(y); endsIn(title, askingMarks) || instructs(strings.ToLower(title)) {
				found.Prompt = title
			}
		case row != "" && !startsIn(row, "┃│└"):
			others++
			continue
		default:
			continue
		}
		if found.State == InputPrompt && labelsSecret(found.Prompt) {
			found.State = PasswordPrompt
		}
		return found, true
	}
	return Verdict{}, false
}

// blockCursor is a label, what has been typed, and a block that stands for the cursor.
var blockCursor = re(`^(?:[✔✗] )?(.*\pL.*[:?\])]) [^█]*█$`)

// drawnField recognises a text field whose library hides the cursor, leaves it below, and draws one of its own.
func (v *view) drawnField() (Verdict, bool) {
	const reach = 5
	if !v.Screen.CursorHidden {
		return Verdict{}, false
	}
	if m := blockCursor().FindStringSubmatch(v.justAbove()); m != nil {
		found := Verdict{State: InputPrompt, Prompt: m[1], Confidence: Likely}
		if asksYesNo(strings.ToLower(m[1])) {
			found.State = Confirmation
		} else if labelsSecret(m[1]) {
			found.State = PasswordPrompt
		}
		return found, true
	}
	for y := v.top - 1; y >= max(v.top-reach, 0); y-- {
		if startsIn(v.row(y), ">") && v.invertedCells(y) == 1 { // a list would highlight a whole item
			return v.parkedQuestion()
		}
	}
	return Verdict{}, false
}

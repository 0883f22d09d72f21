package classify

import "testing"

func TestMarkers(t *testing.T) {
	for text, want := range map[string]string{
		"set rule --More--":       "--More--",
		"------ a -----More-- ":   "--More--",
		"permit ip<--- More --->": "<--- More --->",

		"ESC q Quit SPACE n Next Page ENTER Next Entry": "ESC q Quit SPACE n Next Page ENTER Next Entry",
		"Next page: Space, Quit: Q ":                    "Next page: Space, Quit: Q",
		"---- More ( Press 'Q' to break ) ----":         "---- More ( Press 'Q' to break ) ----",

		"ESC q Quit SPACE n Next": "", "-- MORE --, next page:": "", "--More": "", "--More-": "", "- more to come": "", "  --quit  stop at once": "",
		"You can press space for the next page or q to quit": "", "Press any key to continue or Ctrl-C to abort": "",
		"space to select, enter for next, q to quit": "", "error in lines 3-4": "", "line 0-4": "", "the (end)": "", "\x1b[24H:": "",
	} {
		got := Classify(screen(text))
		if sure := got.LinePager && got.Confidence == Likely; sure != (want != "") || sure && got.Prompt != want || got.Less {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

const (
	keypad    = "\x1b[?1h\x1b[24H"
	alternate = "\x1b[?1049h" + keypad
	inTmux    = alternate + "[0] 0:less*\x1b[23H"
)

func TestLess(t *testing.T) {
	for _, start := range []string{keypad, alternate, inTmux} {
		for line, want := range map[string]bool{
			":\x1b[K": true, "\x1b[7m(END)\x1b[m": true, "\x1b[7mnotes.txt\x1b[m": true, "\x1b[7mlines 1-23 ": true,
			"/word": false, ":12": false, "-- More --": false, "\x1b[7mPattern not found  (press RETURN)": false, "\x1b[?2004h:": false,
		} {
			if got := Classify(screen(start + line)); got.Less != want || want && (got.State != Pager || got.LinePager) {
				t.Errorf("%q is %+v", start+line, got)
			}
		}
	}
}

func TestASearchIsNoPasswordPrompt(t *testing.T) {
	texts := []string{"\x1b[?1049h\x1b[?1ha\n&/password:", "--More--\r\x1b[K/password:", alternate + "^C Cancel\x1b[22H\x1b[7mSuchen: password: ", inTmux + "^C Cancel\x1b[21H\x1b[7mSearch [password]: "}
	for _, start := range []string{keypad, alternate, inTmux, alternate + "[0] 0:less*\x1b[12H──────────\x1b[11H"} {
		for _, line := range []string{"/password:", "?Enter password: ", "&/PIN:", ":g/password:", "Non-match /password:", "Search: password:"} {
			texts = append(texts, start+line)
		}
	}
	for _, text := range texts {
		if got := Classify(screen(text)); got.State == PasswordPrompt {
			t.Errorf("%q is %+v", text, got)
		}
	}
	for _, text := range []string{inTmux + "Password: ", inTmux + "? Password › ", alternate + "Enter encryption key: "} {
		if got := Classify(screen(text)); got.State != PasswordPrompt {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

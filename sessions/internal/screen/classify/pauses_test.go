package classify

import "testing"

func TestPauses(t *testing.T) {
	for text, want := range map[string]bool{
		"Hit any key to stop autoboot:  2 ":                 true,
		"Press RETURN to get started.\n\n":                  true,
		"Press Enter to continue...":                        true,
		"Autoboot in 3 seconds":                             true,
		"Booting [/boot/kernel/kernel] in 9 seconds... ":    true,
		"Press Ctrl+B to break auto startup ... 2":          true,
		"Press f to enter the boot menu within 5 s":         true,
		"Type your name and press Enter: ":                  false,
		"Press Enter to accept, or type another name: ":     false,
		"Press ENTER or type command to continue":           false,
		"Proceed with reload? [confirm]":                    false,
		"Continue in 5 seconds? [y/n] ":                     false,
		"Loaded 3 rules in 2 seconds\nsw1#":                 false,
		"The server will restart in 5 seconds\nsome output": false,
	} {
		if got := Classify(screen(text)); got.Pause != want {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

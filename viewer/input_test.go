package viewer

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
)

// FuzzPaste pastes any text, none of which may be taken for a key. Plain text arrives as it was.
func FuzzPaste(f *testing.F) {
	f.Add("ls -l é")
	f.Add("q\r\x1d\x1b[A\t\x00\x1bOP\x1b[<0;1;1M")
	f.Fuzz(func(t *testing.T, text string) {
		// A terminal keeps the marks of a paste out of one.
		if strings.Contains(text, "20") || !utf8.ValidString(text) {
			return
		}
		events := make(chan tcell.Event, 2*len(text)+2)
		tcell.NewInputProcessor(events).ScanUTF8([]byte("\x1b[200~" + text + "\x1b[201~"))
		var d decoder
		var pasted paste
		for len(events) > 0 {
			switch input := d.decode(<-events).(type) {
			case nil, *tcell.EventMouse:
			case paste:
				pasted += input
			default:
				t.Fatalf("%q gave the key %v", text, input)
			}
		}
		if plain := !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }); plain && string(pasted) != text {
			t.Fatalf("%q arrived as %q", text, pasted)
		}
	})
}

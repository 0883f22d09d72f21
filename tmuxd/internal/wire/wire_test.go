package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/vt"
)

func TestReadLineKeepsToItsLimit(t *testing.T) {
	fits := strings.Repeat("x", 99) + "\n"
	r := bufio.NewReaderSize(strings.NewReader(fits+"x"+fits), 16)
	if line, err := ReadLine(r, 100); string(line) != fits || err != nil {
		t.Errorf("got %q, %v", line, err)
	}
	if _, err := ReadLine(r, 100); !errors.Is(err, ErrLineTooLong) {
		t.Errorf("a longer line gave %v", err)
	}
}

// An operation for viewers bypasses the audit trail, so adding one must be deliberate.
func TestViewersHaveOnlyTheirOperations(t *testing.T) {
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(name string) bool { return !byName[name].Is(ForViewers) })
	if want := []string{"answer", "break", "control", "dismiss", "info", "list", "peek", "questions", "requests", "respond", "type", "watch"}; !slices.Equal(got, want) {
		t.Errorf("viewers may use %q", got)
	}
}

func TestEveryOperationIsSoundAndDocumented(t *testing.T) {
	doc := testenv.Read(t, "../../../docs/protocol.md")
	for name, traits := range byName {
		if traits.Is(TypesInput|Gated) && !traits.Is(Once) {
			t.Errorf("%s would type twice when it is retried", name)
		}
		if !strings.Contains(doc, "\n| `"+name+"` |") {
			t.Errorf("docs/protocol.md has no row for %s", name)
		}
	}
}

func TestDeltaCarriesOnlyWhatChanged(t *testing.T) {
	term := vt.New(vt.Config{Rows: 5, Cols: 20})
	term.Write([]byte("one\r\n"))
	before := term.Screen()
	term.Write([]byte("\x1b[31mtwo 中"))
	var d Delta
	if err := json.Unmarshal(Encode(NewDelta(sessions.Frame{Screen: term.Screen()}, before)), &d); err != nil {
		t.Fatal(err)
	}
	if got := d.Apply(before).Screen.ANSI(); len(d.Lines) != 1 || got != term.Screen().ANSI() {
		t.Errorf("%d lines gave %q", len(d.Lines), got)
	}
}

func FuzzDelta(f *testing.F) {
	f.Add(`{"rows":2,"lines":{"1":{"text":"é","runs":[{"start":9,"style":"1"}]}},"screen":{"cursor_row":7}}`)
	f.Fuzz(func(t *testing.T, input string) {
		var d Delta
		if json.Unmarshal([]byte(input), &d) != nil {
			return
		}
		screen := d.Apply(nil).Screen
		_, _ = screen.ANSI(), screen.Lines[screen.CursorRow].Cells()
		if screen.CursorCol >= screen.Cols || len(screen.Lines) > vt.MaxRows {
			t.Errorf("the screen is out of bounds: %+v", screen)
		}
	})
}

// FuzzLines sends a text twice through a small buffer. It arrives as it was, or is refused for its length.
func FuzzLines(f *testing.F) {
	f.Add("a\n}\u2028<", uint16(99))
	f.Add(strings.Repeat("long", 20), uint16(50))
	f.Fuzz(func(t *testing.T, text string, limit uint16) {
		text = strings.ToValidUTF8(text, "")
		sent := Envelope(Request{ID: text}, "params", text)
		r := bufio.NewReaderSize(bytes.NewReader(bytes.Repeat(sent, 2)), 16)
		for range 2 {
			line, err := ReadLine(r, int(limit))
			if len(sent) > int(limit) && errors.Is(err, ErrLineTooLong) {
				return
			}
			var got struct{ ID, Params string }
			if err != nil || len(line) > int(limit) || json.Unmarshal(line, &got) != nil || got.ID != text || got.Params != text {
				t.Fatalf("%q came as %q: %v", sent, line, err)
			}
		}
	})
}

package menu

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"pty-mcp/vt"
)

// recording is the bytes that a terminal received, with model-labelled expectations.
type recording struct {
	Name, State, Selected, Want string
	Rows, Cols                  int
	Input                       []byte   `json:"input_b64"`
	AlsoOK                      []string `json:"also_ok"`
	Options                     []string
}

func load(t testing.TB, path string) []recording {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var out []recording
	for d := json.NewDecoder(f); d.More(); {
		var c recording
		if err := d.Decode(&c); err != nil {
			t.Fatal(err)
		}
		out = append(out, c)
	}
	return out
}

func (c recording) screen() *vt.Screen {
	term := vt.New(vt.Config{Rows: c.Rows, Cols: c.Cols})
	term.Write(c.Input)
	return term.Screen()
}

// describe writes a menu on one line, with > before what is selected or focused.
func describe(m *Menu) string {
	if m == nil {
		return ""
	}
	var parts []string
	mark := func(on bool, text string) string {
		if on {
			return text
		}
		return ""
	}
	for i, o := range m.Options {
		box := ""
		if o.Checked != nil {
			box = mark(*o.Checked, "+") + mark(!*o.Checked, "-")
		}
		parts = append(parts, mark(i == m.Selected, ">")+box+mark(o.Key != "", o.Key+"=")+o.Label)
	}
	for i, b := range m.Buttons {
		parts = append(parts, mark(i == m.Focused, ">")+"("+b+")")
	}
	return mark(m.Typed, "typed ") + mark(m.Horizontal, "across ") + mark(m.Editing, "editing ") + strings.Join(parts, "|")
}

const statesPath = "../../../../testdata/states.jsonl"

func TestStates(t *testing.T) {
	for _, c := range load(t, statesPath) {
		m := Read(c.screen())
		offered := m != nil && len(m.Options) > 0
		right := offered == (c.State == "menu") || c.State == "confirmation" && slices.Contains(c.AlsoOK, "menu")
		if right && c.Options != nil {
			right = slices.EqualFunc(m.Options, c.Options, func(o Option, want string) bool { return strings.Contains(o.Label, want) }) &&
				m.Selected == slices.Index(c.Options, c.Selected)
		}
		if !right {
			t.Errorf("%s (%s): got %q, want %q at %q\n%s", c.Name, c.State, describe(m), c.Options, c.Selected, c.screen().Text())
		}
	}
}

func TestRecordedPrograms(t *testing.T) {
	for _, c := range load(t, "testdata/programs.jsonl") {
		if got := describe(Read(c.screen())); got != c.Want {
			t.Errorf("%s: got %q, want %q", c.Name, got, c.Want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range append(load(f, statesPath), load(f, "testdata/programs.jsonl")...) {
		if c.State == "menu" || c.Want != "" {
			f.Add(c.Input, uint8(c.Rows), uint8(c.Cols))
		}
	}
	for _, c := range written {
		f.Add([]byte(markup.Replace(c.screen)), uint8(24), uint8(80))
	}
	f.Fuzz(func(t *testing.T, input []byte, rows, cols uint8) {
		s := recording{Rows: int(rows), Cols: int(cols), Input: input}.screen()
		m := cmp.Or(Read(s), ReadBrowser(s))
		if m == nil {
			return
		}
		if m.Selected < -1 || m.Selected >= len(m.Options) || m.Focused < -1 || m.Focused >= len(m.Buttons) || len(m.Options)+len(m.Buttons) == 0 {
			t.Fatalf("inconsistent menu %+v", m)
		}
		for _, o := range m.Options {
			if o.Row < 0 || o.Row >= len(s.Lines) || o.Col < 0 || o.Col > s.Cols {
				t.Fatalf("option off the screen: %+v", o)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var screens []*vt.Screen
	for _, c := range load(b, statesPath) {
		if c.State == "at_prompt" || c.State == "running" {
			screens = append(screens, c.screen())
		}
	}
	for i := 0; b.Loop(); i++ {
		Read(screens[i%len(screens)])
	}
}

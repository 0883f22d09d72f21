package highlight

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/vt"
)

func find(rows, cols int, input string) []Span {
	term := vt.New(vt.Config{Rows: rows, Cols: cols})
	term.Write([]byte(input))
	return Find(term.Screen())
}

func TestWrittenScreens(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		want  []Span
	}{
		"each style": {"Save\n\x1b[44mDelete\x1b[m\n\x1b[7m Quit \x1b[m\n\x1b[2mhint",
			[]Span{{2, 1, "Delete", "background"}, {3, 2, "Quit", "inverse"}, {4, 1, "hint", "dim"}}},
		"hot key":    {"\x1b[44mE\x1b[41mx\x1b[44mit\x1b[m\n\x1b[7mSa\x1b[mv\x1b[7me", []Span{{1, 1, "Exit", "background"}, {2, 1, "Save", "inverse"}}},
		"two bars":   {"日本\x1b[7mYes\x1b[m \x1b[7mNo", []Span{{1, 5, "Yes", "inverse"}, {1, 9, "No", "inverse"}}},
		"panel":      {"\x1b[44m\x1b[2Jone\n\x1b[41mtwo\x1b[44m\nthree", []Span{{2, 1, "two", "background"}}},
		"border":     {"\x1b[7m────\x1b[m\n\x1b[44m   ", nil},
		"hidden":     {"\x1b[7;8msecret", nil},
		"mostly dim": {"title\n\x1b[2mone\ntwo\nthree", nil},
		"long":       {"\x1b[7mx" + strings.Repeat("é", 90), []Span{{1, 1, "x" + strings.Repeat("é", 59), "inverse"}}},
	} {
		if got := find(10, 100, strings.ReplaceAll(c.input, "\n", "\r\n")); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestBarsOutrankDimText(t *testing.T) {
	got := find(30, 40, strings.Repeat("item \x1b[2mhint\x1b[m\r\n", 20)+"\x1b[7mstatus")
	if len(got) != maxSpans || got[0].Row != 1 || got[maxSpans-1].Text != "status" {
		t.Errorf("got %v", got)
	}
}

func TestRecordedScreens(t *testing.T) {
	want := map[string]string{
		"dialog/menu":          "8:beans|8:Bed 1|17:< OK >",
		"dialog/menu-scrolled": "14:squash|14:Bed 9|17:< OK >",
		"mc/panels":            "1:Left File Command Options Right|2:~/seeds|6:beans.txt │ 30│Mar 1 2024|24:1Help 2Menu 3View 4Edit 5Copy 6RenMov 7Mkdir 8Delete 9PullDn10Quit",
		"mc/menu":              "1:File|3:View F3|24:1Help|24:6RenMov 7Mkdir 8Delete 9PullDn10Quit",
		"fzf/list":             "18:> sow beans",
		"less/paged":           "",
	}
	for _, c := range testenv.Screens(t, "../../../..") {
		if texts, ok := want[c.Name]; ok {
			var got []string
			for _, s := range find(c.Rows, c.Cols, string(c.Input)) {
				got = append(got, fmt.Sprint(s.Row, ":", strings.Join(strings.Fields(s.Text), " ")))
			}
			if joined := strings.Join(got, "|"); joined != texts {
				t.Errorf("%s: got %q, want %q", c.Name, joined, texts)
			}
			delete(want, c.Name)
		}
	}
	if len(want) > 0 {
		t.Errorf("no such recordings: %v", want)
	}
}

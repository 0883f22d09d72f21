package testenv

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// Screen is a reference screen: what a terminal received, and what it should then show.
type Screen struct {
	Name       string
	Rows, Cols int
	Input      []byte `json:"input_b64"`
	Lines      []string
	// Cursor is zero where the reference terminals disagree about it.
	Cursor    struct{ Row, Col int }
	AltScreen bool `json:"alt_screen"`
}

// Screens reads the reference screens, given the way to the repository's root.
func Screens(t testing.TB, root string) []Screen {
	t.Helper()
	var screens []Screen
	for line := range strings.Lines(Read(t, filepath.Join(root, "testdata/screens.jsonl"))) {
		var s Screen
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		screens = append(screens, s)
	}
	return screens
}

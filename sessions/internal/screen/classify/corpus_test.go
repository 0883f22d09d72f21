package classify

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"pty-mcp/vt"
)

type recording struct {
	Name       string
	Rows, Cols int
	Bytes      []byte `json:"input_b64"`
	State      State
	AlsoOK     []State `json:"also_ok"`
}

// recordings are those that the rules were written against.
func recordings(t testing.TB) []recording {
	return load(t, "states.jsonl", "states-more.jsonl", "states-recorded.jsonl")
}

func load(t testing.TB, names ...string) []recording {
	var all []recording
	for _, name := range names {
		file, err := os.Open("../../../../testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for d := json.NewDecoder(file); d.More(); {
			var r recording
			if err := d.Decode(&r); err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
		file.Close()
	}
	return all
}

func replay(rows, cols int, data []byte) Input {
	term := vt.New(vt.Config{Rows: rows, Cols: cols})
	term.Write(data)
	return Input{Screen: term.Screen(), Tail: data[max(len(data)-TailSize, 0):]}
}

// agrees lets Unknown stand for Running, as neither claims that anything is asked.
func agrees(got State, want ...State) bool {
	return slices.Contains(want, got) || got == Unknown && slices.Contains(want, Running)
}

// knownMisses are screens that no form can tell from another state's.
var knownMisses = map[string]string{
	"openssl/speed": "a label, a colon and a space, just as a question has; the verdict is Weak",
}

func TestRecordings(t *testing.T) {
	for _, r := range recordings(t) {
		if knownMisses[r.Name] != "" {
			continue
		}
		if got := Classify(replay(r.Rows, r.Cols, r.Bytes)); !agrees(got.State, append(r.AlsoOK, r.State)...) {
			t.Errorf("%s: got %s %q, want %s", r.Name, got.State, got.Prompt, r.State)
		}
	}
}

// TestScreensKeptAside scores the rules on screens that they were not written against. Don't tune them on these.
func TestScreensKeptAside(t *testing.T) {
	const least = 43
	all, right := load(t, "states-aside.jsonl"), 0
	for _, r := range all {
		if agrees(Classify(replay(r.Rows, r.Cols, r.Bytes)).State, append(r.AlsoOK, r.State)...) {
			right++
		}
	}
	if t.Logf("%d of %d are right", right, len(all)); right < least {
		t.Errorf("at least %d were", least)
	}
}

package cast

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"pty-mcp/internal/record/capture"
	"pty-mcp/internal/testkit/testenv"
)

const sample = `{"version":2,"width":10,"height":3}` + "\n" + `[0.5,"o","one\r\n"]` + "\n" + `[1,"i","x"]` + "\n" + `[2,"r","20x4"]` + "\n" + `[3,"o","two"]` + "\n"

// sampleV3 shows the same as sample, at the same times.
const sampleV3 = `{"version":3,"term":{"cols":10,"rows":3,"type":"xterm"}}
# a comment
[0.5,"o","one\r\n"]
[0.5,"m","9x9"]
[1,"r","20x4"]
[1,"o","two"]
[0,"x",0]
[0,"x","0"]
# the end
`

type text struct{ io.ReadSeeker }

func (text) Close() error { return nil }

func open(content string) (*Recording, error) {
	r := &Recording{source: text{strings.NewReader(content)}}
	return r, r.check()
}

func TestSeekingBothWays(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleV3)
	for name, content := range map[string]string{
		"v2":           sample,
		"v2 as edited": "\ufeff\r\n" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		"v3":           sampleV3,
		"v3 in UTF-16": utf16,
	} {
		t.Run(name, func(t *testing.T) { seekBothWays(t, content) })
	}
}

func seekBothWays(t *testing.T, content string) {
	r, err := open(content)
	if err != nil || r.Duration != 3*time.Second || r.Truncated {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, c := range []struct {
		at   time.Duration
		text string
		cols int
	}{{time.Hour, "one\ntwo", 20}, {time.Second, "one", 10}, {0, "", 10}, {2 * time.Second, "one", 20}} {
		if s := r.At(c.at).Screen(); s.Text() != c.text || s.Cols != c.cols {
			t.Errorf("at %v: %q in %d columns", c.at, s.Text(), s.Cols)
		}
	}
	if next, ok := r.NextEvent(time.Second); !ok || next != 2*time.Second {
		t.Errorf("the next event is at %v", next)
	}
}

func TestFileCutOffPlaysUpToTheCut(t *testing.T) {
	r, err := open(sample[:len(sample)-4])
	if err != nil || !r.Truncated || r.At(time.Hour).Screen().Text() != "one" {
		t.Errorf("%+v, %v", r, err)
	}
	if _, err := open(strings.Replace(sample, "[1,", "[", 1)); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("damage in the middle gave %v", err)
	}
}

func TestIdleTimeLimitShortensPauses(t *testing.T) {
	for _, content := range []string{
		`{"version":2,"width":9,"height":2,"idle_time_limit":2}` + "\n" + `[60,"o","a"]` + "\n" + `[61,"o","b"]` + "\n" + `[99,"o","c"]`,
		`{"version":3,"term":{"cols":9,"rows":2},"idle_time_limit":2}` + "\n" + `[60,"o","a"]` + "\n" + `[1,"o","b"]` + "\n" + `[38,"o","c"]`,
	} {
		r, err := open(content)
		if err != nil || r.Duration != 5*time.Second || r.At(3*time.Second).Screen().Text() != "ab" {
			t.Errorf("%s: %+v, %v", content, r, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":              "empty",
		"hello":         "line 1 is not an asciicast",
		`{"version":1}`: "asciicast v1",
		strings.Replace(sampleV3, `"two"`, "2", 1): "line 6",
	} {
		if _, err := open(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func TestWhatIsRecordedPlaysBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.cast")
	files := capture.Open(capture.Options{RecordFile: path, Rows: 2, Cols: 9})
	files.Write([]byte("<caf\xc3"))
	files.Resize(3, 12)
	files.Write([]byte("\xa9>"))
	files.Close()
	r, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if s := r.At(r.Duration).Screen(); s.Text() != "<café>" || s.Cols != 12 || r.Cols != 9 {
		t.Errorf("got %q from %s", s.Text(), testenv.Read(t, path))
	}
}

func FuzzRecording(f *testing.F) {
	f.Add(sample)
	f.Add(sampleV3)
	f.Add(sampleV3 + strings.Repeat(`[1e9,"o","x"]`+"\n", 20))
	f.Add(`{"version":2,"width":-1}` + "\n" + `[9,"r","0x-4"]` + "\n" + `[1,"o",null]` + "\n[")
	f.Fuzz(func(t *testing.T, content string) {
		r, err := open(content)
		if err != nil {
			return
		}
		end := r.At(r.Duration).Screen()
		r.At(0)
		if _, more := r.NextEvent(r.Duration); more || !r.At(r.Duration).Screen().Equal(end) {
			t.Fatal("playing it again gave another end")
		}
	})
}

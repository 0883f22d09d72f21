package cast

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/record/capture"
	"pty-mcp/internal/testkit/testenv"
)

const sample = `{"version":2,"width":10,"height":3}` + "\n" + `[0.5,"o","one\r\n"]` + "\n" + `[1,"i","x"]` + "\n" + `[2,"r","20x4"]` + "\n" + `[3,"o","two"]` + "\n"

type text struct{ io.ReadSeeker }

func (text) Close() error { return nil }

func open(content string) (*Recording, error) {
	r := &Recording{source: text{strings.NewReader(content)}}
	return r, r.check()
}

func TestSeekingBothWays(t *testing.T) {
	r, err := open("\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"))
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

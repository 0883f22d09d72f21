package picture

import (
	"bytes"
	"fmt"
	"image/png"
	"math/rand/v2"
	"testing"

	"pty-mcp/vt"
)

func TestNoiseOnTheLargestWindowFits(t *testing.T) {
	t.Parallel()
	term := vt.New(vt.Config{Rows: 1, Cols: vt.MaxCols})
	for range vt.MaxRows {
		var row []byte
		for range vt.MaxCols {
			row = fmt.Appendf(row, "\x1b[38;5;%d;48;5;%dm▀", rand.N(256), rand.N(256))
		}
		term.Write(append(row, "\r\n"...))
	}
	drawn, err := PNG(&vt.Screen{Cols: vt.MaxCols, Lines: term.History(vt.MaxRows)})
	if err != nil || len(drawn.Data) > maxBytes || !drawn.Rounded && !drawn.Shrunk {
		t.Fatalf("it takes %d bytes, rounded %v, shrunk %v: %v", len(drawn.Data), drawn.Rounded, drawn.Shrunk, err)
	}
	if _, err := png.Decode(bytes.NewReader(drawn.Data)); err != nil {
		t.Error(err)
	}
}

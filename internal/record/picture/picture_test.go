package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/vt"
)

const noCursor = "\x1b[?25l"

func render(t *testing.T, rows, cols int, input string) image.Image {
	t.Helper()
	term := vt.New(vt.Config{Rows: rows, Cols: cols})
	term.Write([]byte(input))
	drawn, err := PNG(term.Screen())
	if err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(bytes.NewReader(drawn.Data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func pixels(t *testing.T, input string) (all []color.Color) {
	t.Helper()
	img := render(t, 1, 2, noCursor+input)
	for i := range 2 * cellWidth * cellHeight {
		all = append(all, img.At(i%(2*cellWidth), i/(2*cellWidth)))
	}
	return all
}

func TestColoursAndCursor(t *testing.T) {
	t.Parallel()
	fg, bg := rgba(vt.DefaultForeground), rgba(vt.DefaultBackground)
	for input, want := range map[string]color.RGBA{
		"": fg, noCursor: bg, "\x1b[7m ": fg, "\x1b[8m█": bg,
		"\x1b[48;2;1;2;3m ": {1, 2, 3, 255}, "\x1b[38;5;196m█": {255, 0, 0, 255},
		"\x1b[1;37;47m█": {255, 255, 255, 255},
	} {
		if got := render(t, 1, 4, input).At(midX, midY); got != want {
			t.Errorf("%q: got %v, want %v", input, got, want)
		}
	}
}

func TestEverythingLooksDifferent(t *testing.T) {
	t.Parallel()
	inputs := strings.Split(" ,a,\x1b[1ma,\x1b[2ma,\x1b[3ma,\x1b[4ma,\x1b[7ma,\x1b[9ma,a\u0301,❯,✓,✗,◉,─,━,═,┄,╭,┌,▚,░,⣿,\ue0b0,\U0010fffd", ",")
	for i, a := range inputs {
		for _, b := range inputs[:i] {
			if slices.Equal(pixels(t, a), pixels(t, b)) {
				t.Errorf("%q looks like %q", a, b)
			}
		}
	}
}

func TestLinesJoin(t *testing.T) {
	t.Parallel()
	for box, inset := range map[string]int{"┌─┐\r\n│": 0, "┏━┓\r\n┃": 0, "╔═╗\r\n║": -2, "╭─╮\r\n│": 0} {
		img := render(t, 2, 4, noCursor+box)
		for i := range cellHeight / 2 {
			across, down := img.At(cellWidth-1+i, midY+inset), img.At(midX+inset, cellHeight-5+i)
			if want := rgba(vt.DefaultForeground); across != want || down != want {
				t.Errorf("%q has a gap at %d", box, i)
			}
		}
	}
}

func TestSubstitutesNeedNoSystemFont(t *testing.T) {
	for _, group := range substitutes {
		if index, _ := embedded()[0].GlyphIndex(nil, substitute([]rune(group)[0])); index == 0 {
			t.Errorf("Go Mono lacks the last of %s", group)
		}
	}
}

func TestCJK(t *testing.T) {
	var f fonts
	defer f.close()
	if !f.draw(image.NewAlpha(image.Rect(0, 0, cellWidth, cellHeight)), '한', 0) {
		testenv.Missing(t, "no CJK font with Hangul is installed")
	}
	if slices.Equal(pixels(t, "日"), pixels(t, "本")) || slices.Equal(pixels(t, "한"), pixels(t, "글")) {
		t.Error("two characters look the same")
	}
}

func TestLargeWindowsAreScaledDown(t *testing.T) {
	for _, size := range [][2]int{{500, 1000}, {500, 1}, {1, 1000}, {101, 201}} {
		img := render(t, size[0], size[1], noCursor+"\x1b[999;9999H█")
		end := img.Bounds().Max
		if max(end.X, end.Y) > maxSide || img.At(end.X-1, end.Y-1) != rgba(vt.DefaultForeground) {
			t.Errorf("%v: the picture is %v, or lacks the last cell", size, end)
		}
	}
}

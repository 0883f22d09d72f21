package picture

import (
	"errors"
	"image"
	"image/color/palette"
	"image/png"

	"pty-mcp/vt"
)

// maxBytes bounds a file. The smallest cells in the fewest colours fit in it, whatever the largest window shows.
const maxBytes = 1 << 20

// Picture is a PNG file.
type Picture struct {
	Data []byte
	// Rounded is set if its colours were rounded to make it fit, and Shrunk if it was drawn smaller.
	Rounded, Shrunk bool
}

// PNG draws the screen, at most 2000 pixels a side and in at most 1 MiB. It is safe for concurrent use, and takes up to 25 MB.
func PNG(s *vt.Screen) (p Picture, err error) {
	w := min(cellWidth, maxSide/s.Cols, maxSide/len(s.Lines)*cellWidth/cellHeight)
	for {
		full := drawScreen(s, w)
		exact := paletted(full)
		p.Rounded = false
		if exact != nil {
			p.Data, err = encode(exact)
		} else if p.Data, err = encode(full); errors.Is(err, errTooLarge) {
			p.Rounded = true
			p.Data, err = encode(rounded(full))
		}
		if !errors.Is(err, errTooLarge) || w == 1 {
			return p, err
		}
		w, p.Shrunk = w*3/4, true
	}
}

var errTooLarge = errors.New("the picture is over 1 MiB")

// file fails at maxBytes, which ends the encoding early.
type file []byte

func (f *file) Write(data []byte) (int, error) {
	if len(*f)+len(data) > maxBytes {
		return 0, errTooLarge
	}
	*f = append(*f, data...)
	return len(data), nil
}

func encode(img image.Image) ([]byte, error) {
	var out file
	err := png.Encode(&out, img)
	return out, err
}

// rounded returns the image with six levels of each of red, green and blue.
func rounded(img *image.RGBA) *image.Paletted {
	out := image.NewPaletted(img.Rect, palette.WebSafe)
	level := func(value uint8) uint8 { return uint8((int(value) + 0x19) / 0x33) }
	for i := range out.Pix {
		out.Pix[i] = 36*level(img.Pix[4*i]) + 6*level(img.Pix[4*i+1]) + level(img.Pix[4*i+2])
	}
	return out
}

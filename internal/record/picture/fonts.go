package picture

import (
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/gofont/gomonobolditalic"
	"golang.org/x/image/font/gofont/gomonoitalic"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"pty-mcp/vt"
)

// fontSize makes Go Mono, whose letters are 0.6 em wide, fill a cell.
const fontSize = cellWidth / 0.6

var embedded = sync.OnceValue(func() map[vt.Style]*sfnt.Font {
	parsed := map[vt.Style]*sfnt.Font{}
	for style, data := range map[vt.Style][]byte{
		0: gomono.TTF, vt.Bold: gomonobold.TTF, vt.Italic: gomonoitalic.TTF, vt.Bold | vt.Italic: gomonobolditalic.TTF,
	} {
		f, err := sfnt.Parse(data)
		if err != nil {
			panic(err) // The data is compiled in.
		}
		parsed[style] = f
	}
	return parsed
})

// fallbacks are how the file names of fonts with symbols or CJK start, best first.
var fallbacks = [...]string{
	"dejavusansmono.", "menlo.", "dejavusans.", "notosansmonocjk", "notosanscjk-regular", "notosanscjk", "sourcehansans",
	"wqy-microhei", "wqy-zenhei", "pingfang", "hiragino sans gb", "stheiti", "applesdgothicneo", "droidsansfallback",
	"ipag", "nanumgothic.", "apple symbols", "notosanssymbols", "symbola", "notoemoji", "arial unicode", "unifont.",
}

// systemFonts lists the files of the fallbacks that are installed.
var systemFonts = sync.OnceValue(func() []string {
	dirs := []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, home+"/.local/share/fonts", home+"/.fonts", home+"/Library/Fonts")
	}
	var found [len(fallbacks)][]string
	for _, dir := range dirs {
		// A folder that can't be read only means fewer fonts.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
			name := strings.ToLower(filepath.Base(path))
			i := slices.IndexFunc(fallbacks[:], func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if i >= 0 && slices.Contains([]string{".ttf", ".ttc", ".otf", ".otc"}, filepath.Ext(name)) {
				found[i] = append(found[i], filepath.Join(dir, path))
			}
			return nil
		})
	}
	return slices.Concat(found[:]...)
})

// fonts draws characters for one picture, and opens system fonts only as it needs them.
type fonts struct {
	buffer sfnt.Buffer
	// system follows systemFonts, with nil for a font that can't be read.
	system []*sfnt.Font
	files  []*os.File
}

// draw centres r in m, and reports whether any font has it.
func (f *fonts) draw(m *image.Alpha, r rune, style vt.Style) bool {
	if f.drawFrom(embedded()[style&(vt.Bold|vt.Italic)], m, r, false) {
		return true
	}
	for i, path := range systemFonts() {
		if i == len(f.system) {
			f.system = append(f.system, f.open(path))
		}
		if f.system[i] != nil && f.drawFrom(f.system[i], m, r, style.Has(vt.Bold)) {
			return true
		}
	}
	return false
}

func (f *fonts) drawFrom(from *sfnt.Font, m *image.Alpha, r rune, embolden bool) bool {
	index, err := from.GlyphIndex(&f.buffer, r)
	if err != nil || index == 0 {
		return false
	}
	bounds, advance, err := from.GlyphBounds(&f.buffer, index, fixed.I(cellWidth)*10/6, font.HintingNone)
	if err != nil || bounds.Empty() {
		return false
	}
	// A proportional font's glyph may be too wide for its cell.
	width := fixed.I(m.Rect.Dx())
	scale := min(1, float64(width)/float64(max(advance, 1)))
	face, err := opentype.NewFace(from, &opentype.FaceOptions{Size: fontSize * scale, DPI: 72})
	if err != nil {
		return false
	}
	x := max(0, width-advance) / 2
	if advance == 0 {
		x = (width - bounds.Min.X - bounds.Max.X) / 2
	}
	strike := func(x fixed.Int26_6) {
		drawer := font.Drawer{Dst: m, Src: image.Opaque, Face: face, Dot: fixed.Point26_6{X: x, Y: fixed.I(baseline)}}
		drawer.DrawString(string(r))
	}
	strike(x)
	if embolden {
		strike(x + fixed.I(1)/2)
	}
	return true
}

func (f *fonts) open(path string) *sfnt.Font {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	f.files = append(f.files, file)
	aligned, err := align(file)
	if err != nil {
		return nil
	}
	first, err := sfnt.ParseReaderAt(aligned)
	if err != nil {
		return nil
	}
	return first
}

func (f *fonts) close() {
	for _, file := range f.files {
		file.Close()
	}
}

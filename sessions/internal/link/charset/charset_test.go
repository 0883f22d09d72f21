package charset

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pty-mcp/internal/fault"
)

func use(t *testing.T, c *Codec, name string) *Codec {
	e, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	c.Use(e)
	return c
}

func decodeInPieces(t *testing.T, name, raw string, size int) string {
	c := use(t, new(Codec), name)
	text := ""
	for piece := range slices.Chunk([]byte(raw), size) {
		text += string(c.Decode(piece))
	}
	return text
}

func TestBothDirections(t *testing.T) {
	for _, c := range []struct{ name, text, raw string }{
		{"big5", "許功蓋\x1b[m", "\xb3\x5c\xa5\x5c\xbb\x5c\x1b[m"}, {"GBK", "中文", "\xd6\xd0\xce\xc4"}, {"Shift_JIS", "表ｱ", "\x95\x5c\xb1"},
		{"euc-kr", "한", "\xc7\xd1"}, {"latin1", "é\r\n", "\xe9\r\n"}, {"cp437", "╔═\r", "\xc9\xcd\r"},
	} {
		for size := 1; size < 5; size++ {
			if got := decodeInPieces(t, c.name, c.raw, size); got != c.text {
				t.Errorf("%s in pieces of %d gives %q", c.name, size, got)
			}
		}
		codec := use(t, new(Codec), c.name)
		if got, err := codec.Encode([]byte(c.text)); string(got) != c.raw || err != nil {
			t.Errorf("%s encodes as %q (%v)", c.name, got, err)
		}
		if _, err := codec.Encode([]byte("a🙂")); !fault.Is(err, fault.InvalidParams) {
			t.Errorf("%s took an emoji: %v", c.name, err)
		}
	}
}

func TestSequencesInsideACharacter(t *testing.T) {
	for raw, want := range map[string]string{"\xa4\x1b[1;31m\x1b[44m\xa4!": "\x1b[1;31m\x1b[44m中!", "\xa4\x1b[Hx": "\ufffd\x1b[Hx"} {
		for size := 1; size < 20; size++ {
			if got := decodeInPieces(t, "big5", raw, size); got != want {
				t.Errorf("%q in pieces of %d gives %q", raw, size, got)
			}
		}
	}
}

func TestSplitCharacterDoesNotReachIntoTheNextEncoding(t *testing.T) {
	for name, raw := range map[string]string{"gbk": "A\xd6\xd0", "utf-8": "A中"} {
		c := use(t, new(Codec), "big5")
		got := string(c.Decode([]byte("\xa4\xa4\xa4")))
		if got += string(use(t, c, name).Decode([]byte(raw))); got != "中\ufffdA中" {
			t.Errorf("changing to %s gives %q", name, got)
		}
	}
}

func FuzzCodec(f *testing.F) {
	names := []string{"big5", "gbk", "shift_jis", "euc-kr", "latin1", "cp437"}
	for i := range names {
		f.Add([]byte("a\xa4\x1b[1;31m\xa4\xb0\x1b[H\x81"), uint8(i), uint8(i))
		f.Add([]byte("\xa4\x1b["+strings.Repeat("1;", maxHeld)+"m\xa4"), uint8(i), uint8(0))
		f.Add([]byte("中文 é\r\n"), uint8(i), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, which, step uint8) {
		e, _ := Find(names[int(which)%len(names)])
		var c Codec
		c.Use(e)
		data = append(bytes.Clone(data), "  "...) // which ends a character or a colour change
		var pieces []byte
		for piece := range slices.Chunk(data, int(step)+1) {
			if pieces = append(pieces, c.Decode(piece)...); len(c.held) >= maxHeld {
				t.Fatalf("%q is held back", c.held)
			}
		}
		whole := e.Decode(data)
		if !utf8.Valid(whole) || !bytes.Equal(whole, pieces) {
			t.Fatalf("%s: %q is %q whole, and %q in pieces", e, data, whole, pieces)
		}
		for _, control := range []byte("\x1b\r\n") {
			if bytes.Count(whole, []byte{control}) != bytes.Count(data, []byte{control}) {
				t.Fatalf("%s: %q became %q, with another number of %q", e, data, whole, control)
			}
		}
		if encoded, err := c.Encode(data); err == nil && !bytes.Equal(e.Decode(encoded), data) {
			t.Fatalf("%s: %q came back as %q", e, data, e.Decode(encoded))
		}
	})
}

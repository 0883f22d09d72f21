// Package charset converts between UTF-8 and a terminal's own encoding.
package charset

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/transform"

	"pty-mcp/internal/fault"
)

// maxHeld bounds the colour changes that may stand inside one character.
const maxHeld = 64

// Encoding is one of the supported encodings. The zero value is UTF-8.
type Encoding struct {
	name  string
	table encoding.Encoding
}

// Find looks an encoding up by any of its usual names.
func Find(name string) (Encoding, error) {
	switch strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name)) {
	case "", "utf8":
		return Encoding{}, nil
	case "big5", "cp950":
		return Encoding{"big5", traditionalchinese.Big5}, nil
	case "gbk", "gb2312", "cp936":
		return Encoding{"gbk", simplifiedchinese.GBK}, nil
	case "shiftjis", "sjis", "cp932":
		return Encoding{"shift_jis", japanese.ShiftJIS}, nil
	case "euckr", "cp949":
		return Encoding{"euc-kr", korean.EUCKR}, nil
	case "latin1", "iso88591":
		return Encoding{"latin1", charmap.ISO8859_1}, nil
	case "cp437", "ibm437":
		return Encoding{"cp437", charmap.CodePage437}, nil
	}
	return Encoding{}, fault.New(fault.InvalidParams, "encoding must be utf-8, big5, gbk, shift_jis, euc-kr, latin1 or cp437, not %.40q", name)
}

func (e Encoding) String() string { return cmp.Or(e.name, "utf-8") }

// DoubleByte reports whether programs expect every two-byte character to take two columns.
func (e Encoding) DoubleByte() bool {
	_, single := e.table.(*charmap.Charmap)
	return e.table != nil && !single
}

// Decode converts a piece of output that stands alone.
func (e Encoding) Decode(data []byte) []byte {
	var c Codec
	c.Use(e)
	return c.Decode(data)
}

// Codec converts one session's streams. The zero value is for UTF-8, and changes nothing.
// Only one goroutine at a time may call Decode; the other methods are safe for concurrent use.
type Codec struct {
	chosen atomic.Pointer[Encoding]

	// Decode owns the rest. decoding is what decoder was made for.
	decoding Encoding
	decoder  *encoding.Decoder
	held     []byte // the start of a character
	out      []byte
}

// Use changes the encoding of all later input and output.
func (c *Codec) Use(e Encoding) { c.chosen.Store(&e) }

// Encoding returns the one in use.
func (c *Codec) Encoding() Encoding {
	if e := c.chosen.Load(); e != nil {
		return *e
	}
	return Encoding{}
}

// Decode converts output, holding back a character that is split. The result is valid until the next call.
func (c *Codec) Decode(data []byte) []byte {
	c.out = c.out[:0]
	if chosen := c.Encoding(); chosen != c.decoding {
		c.switchDecoder(chosen)
	}
	if c.decoder == nil {
		if len(c.out) == 0 {
			return data
		}
		return append(c.out, data...)
	}
	rest := slices.Concat(c.held, data)
	c.held = nil
	for len(rest) > 0 {
		end := len(rest)
		if i := bytes.IndexByte(rest[1:], 0x1b); i >= 0 {
			end = i + 1
		}
		left := c.convert(rest[:end], false)
		rest = rest[end-left:]
		if left == 0 {
			continue
		}
		// Bulletin boards change colour between the two bytes of a character.
		switch colour := colourChange(rest[left:min(len(rest), maxHeld)]); {
		case colour < 0 && len(rest) < maxHeld:
			c.held = bytes.Clone(rest)
			return c.out
		case colour > 0:
			c.out = append(c.out, rest[left:left+colour]...)
			copy(rest[colour:], rest[:left])
			rest = rest[colour:]
		default:
			c.convert(rest[:left], true)
			rest = rest[left:]
		}
	}
	return c.out
}

// switchDecoder ends a split character in the old encoding, so that it can't swallow the first byte in the new one.
func (c *Codec) switchDecoder(e Encoding) {
	if len(c.held) > 0 {
		c.convert(c.held, true)
	}
	c.decoding, c.decoder, c.held = e, nil, nil
	if e.table != nil {
		c.decoder = e.table.NewDecoder()
	}
}

// convert appends the whole characters, and returns how many bytes are left over.
func (c *Codec) convert(data []byte, final bool) int {
	for {
		c.out = slices.Grow(c.out, 3*len(data)+utf8.UTFMax)
		made, used, err := c.decoder.Transform(c.out[len(c.out):cap(c.out)], data, final)
		if c.out, data = c.out[:len(c.out)+made], data[used:]; err != transform.ErrShortDst { //nolint:errorlint // never wrapped
			return len(data)
		}
	}
}

// colourChange returns the length of the SGR sequence that data starts with, 0 if none, or -1 if it is too soon to say.
func colourChange(data []byte) int {
	for i, b := range data {
		switch {
		case i < 2 && b != "\x1b["[i]:
			return 0
		case i < 2 || b == ';' || b >= '0' && b <= '9':
		case b == 'm':
			return i + 1
		default:
			return 0
		}
	}
	return -1
}

// Encode converts input, or refuses what the encoding can't express. The error doesn't quote the input.
// For UTF-8 the result is text itself, and otherwise a copy.
func (c *Codec) Encode(text []byte) ([]byte, error) {
	e := c.Encoding()
	if e.table == nil {
		return text, nil
	}
	out, used, err := transform.Bytes(e.table.NewEncoder(), text)
	if err != nil {
		clear(out)
		return nil, fault.New(fault.InvalidParams, "character %d of the input doesn't exist in %s, this session's encoding; nothing was typed",
			utf8.RuneCount(text[:used])+1, e)
	}
	return out, nil
}

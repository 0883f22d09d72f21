// Package charset converts between UTF-8 and a terminal's own encoding.
package charset

import (
	"bytes"
	"slices"
	"strings"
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

// Codec converts one session's streams. A nil Codec stands for UTF-8 and changes nothing.
type Codec struct {
	name     string
	encoding encoding.Encoding
	decoder  *encoding.Decoder
	held     []byte // the start of a character
	out      []byte
}

// New finds an encoding by any of its usual names.
func New(name string) (*Codec, error) {
	var e encoding.Encoding
	switch strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name)) {
	case "", "utf8":
		return nil, nil
	case "big5", "cp950":
		e = traditionalchinese.Big5
	case "gbk", "gb2312", "cp936":
		e = simplifiedchinese.GBK
	case "shiftjis", "sjis", "cp932":
		e = japanese.ShiftJIS
	case "euckr", "cp949":
		e = korean.EUCKR
	case "latin1", "iso88591":
		e = charmap.ISO8859_1
	case "cp437", "ibm437":
		e = charmap.CodePage437
	default:
		return nil, fault.New(fault.InvalidParams, "encoding must be utf-8, big5, gbk, shift_jis, euc-kr, latin1 or cp437, not %.40q", name)
	}
	return &Codec{name: name, encoding: e, decoder: e.NewDecoder()}, nil
}

// DoubleByte reports whether programs expect every two-byte character to take two columns.
func (c *Codec) DoubleByte() bool {
	if c == nil {
		return false
	}
	_, single := c.encoding.(*charmap.Charmap)
	return !single
}

// Decode converts output, holding back a character that is split. The result is valid until the next call.
func (c *Codec) Decode(data []byte) []byte {
	if c == nil {
		return data
	}
	rest := slices.Concat(c.held, data)
	c.out, c.held = c.out[:0], nil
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
		switch colour := colourChange(rest[left:]); {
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
func (c *Codec) Encode(text []byte) ([]byte, error) {
	if c == nil {
		return text, nil
	}
	out, used, err := transform.Bytes(c.encoding.NewEncoder(), text)
	if err != nil {
		clear(out)
		return nil, fault.New(fault.InvalidParams, "character %d of the input doesn't exist in %s, this session's encoding; nothing was typed",
			utf8.RuneCount(text[:used])+1, c.name)
	}
	return out, nil
}

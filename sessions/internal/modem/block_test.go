package modem

import (
	"bytes"
	"io/fs"
	"testing"
	"time"

	"pty-mcp/internal/transfer"
)

func TestChecks(t *testing.T) {
	// 0x31C3 is the published check value of CRC-16/XMODEM.
	if crc, sum := check([]byte("123456789"), true), check([]byte("123456789"), false); string(crc) != "\x31\xc3" || string(sum) != "\xdd" {
		t.Errorf("got %x and %x", crc, sum)
	}
}

func TestHeaders(t *testing.T) {
	for text, want := range map[string]transfer.File{
		"f\x00200 15314632061 100644 0 2 201": {Name: "f", Size: 200, Mode: 0o644},
		"a b\x005 0 104755":                   {Name: "a b", Size: 5, Mode: 0o755},
		"bare":                                {Name: "bare", Size: transfer.UnknownSize},
		"f\x00-1 x y":                         {Name: "f", Size: transfer.UnknownSize},
		"":                                    {Size: transfer.UnknownSize},
	} {
		if got := parseHeader(filled([]byte(text), 0)); got != want {
			t.Errorf("%q gave %+v", text, got)
		}
	}
	made, err := header(transfer.File{Name: "f", Size: 9, Mode: 0o640, Modified: time.Unix(8, 0)})
	if err != nil || !bytes.Equal(made, filled([]byte("f\x009 10 100640"), 0)) {
		t.Errorf("got %q, %v", made, err)
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add([]byte("\x01\x01\xfe"), true, 0)
	f.Add([]byte("name\x0012 0 100644"), false, 70)
	f.Add(block{255, filled(make([]byte, 200), padding)}.encode(true), true, 1028)
	f.Add(block{0, filled([]byte{can, can}, 0)}.encode(false), false, 2)
	f.Fuzz(func(t *testing.T, raw []byte, crc bool, damageAt int) {
		if b, length := parseBlock(raw, crc); length > 0 && !bytes.Equal(b.encode(crc), raw[:length]) {
			t.Errorf("%q was read as %+v", raw, b)
		}
		if file := parseHeader(raw); file.Size < transfer.UnknownSize || file.Mode&^fs.ModePerm != 0 {
			t.Errorf("%q was read as %+v", raw, file)
		}
		sent := block{byte(damageAt), filled(raw[:min(len(raw), longBlock)], padding)}
		encoded := sent.encode(crc)
		if got, length := parseBlock(encoded, crc); length != len(encoded) || got.number != sent.number || !bytes.Equal(got.data, sent.data) {
			t.Errorf("%+v came back as %+v", sent, got)
		}
		at := int(uint(damageAt) % uint(len(encoded)))
		if _, length := parseBlock(encoded[:at], crc); length > 0 {
			t.Errorf("a block that was cut at %d passed", at)
		}
		if left := (&conversation{crc: crc}).withoutProtocol(encoded[:max(at, headLength)]); len(left) > 0 {
			t.Errorf("%q of a block would be shown", left)
		}
		encoded[at] ^= 0x10
		if _, length := parseBlock(encoded, crc); length > 0 {
			t.Errorf("a block that was damaged at %d passed", at)
		}
	})
}

package modem

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"pty-mcp/internal/transfer"
)

// The protocols' control bytes.
const (
	soh     = 0x01 // starts a short block
	stx     = 0x02 // starts a long block
	eot     = 0x04
	ack     = 0x06
	nak     = 0x15 // also asks for the first block, with checksums
	can     = 0x18
	wantCRC = 'C' // asks for the first block, with CRCs
	padding = 0x1a
)

const (
	shortBlock = 128
	longBlock  = 1024
	// headLength counts the start byte, the block's number and that number's complement.
	headLength = 3
)

// block is a numbered piece of a file. Its data is shortBlock or longBlock bytes.
type block struct {
	number byte
	data   []byte
}

// filled returns data at the length of the smallest block that holds it.
func filled(data []byte, filler byte) []byte {
	size := shortBlock
	if len(data) > shortBlock {
		size = longBlock
	}
	return append(bytes.Clone(data), bytes.Repeat([]byte{filler}, size-len(data))...)
}

func (b block) encode(crc bool) []byte {
	start := byte(soh)
	if len(b.data) == longBlock {
		start = stx
	}
	return append(append([]byte{start, b.number, ^b.number}, b.data...), check(b.data, crc)...)
}

// encodedLength returns the length of a block that begins with start, or zero if none does.
func encodedLength(start byte, crc bool) int {
	switch framing := headLength + len(check(nil, crc)); start {
	case soh:
		return shortBlock + framing
	case stx:
		return longBlock + framing
	}
	return 0
}

// parseBlock returns the block at the start of raw and its length there, which is zero unless it is whole and sound.
func parseBlock(raw []byte, crc bool) (b block, length int) {
	if len(raw) < headLength || raw[1] != ^raw[2] {
		return block{}, 0
	}
	if length = encodedLength(raw[0], crc); length == 0 || len(raw) < length {
		return block{}, 0
	}
	end := length - len(check(nil, crc))
	if b = (block{raw[1], raw[headLength:end]}); !bytes.Equal(raw[end:length], check(b.data, crc)) {
		return block{}, 0
	}
	return b, length
}

// check returns what follows a block's data: its CRC-16 with the polynomial 0x1021, or the low byte of its sum.
func check(data []byte, crc bool) []byte {
	var sum byte
	var remainder uint16
	for _, b := range data {
		sum += b
		remainder ^= uint16(b) << 8
		for range 8 {
			remainder = remainder<<1 ^ 0x1021*(remainder>>15)
		}
	}
	if crc {
		return binary.BigEndian.AppendUint16(nil, remainder)
	}
	return []byte{sum}
}

// regularFile is the type in a Unix file mode, by which a receiver knows that the rest is permissions.
const regularFile = 0o100000

// header returns the data of YMODEM's block 0: the name, a NUL, and the size in decimal with the time and the mode in octal.
func header(f transfer.File) ([]byte, error) {
	text := fmt.Appendf(nil, "%s\x00%d %o %o\x00", f.Name, f.Size, max(0, f.Modified.Unix()), regularFile|uint32(f.Mode.Perm()))
	if f.Name == "" || f.Size < 0 || len(text) > longBlock {
		return nil, transfer.Failed("ymodem needs a file's name and size; try xmodem")
	}
	return filled(text, 0), nil
}

// parseHeader reads block 0, in which all but the name is optional. The batch ends with one that has no name. No download keeps its time.
func parseHeader(data []byte) transfer.File {
	name, rest, _ := strings.Cut(string(data), "\x00")
	rest, _, _ = strings.Cut(rest, "\x00")
	fields := append(strings.Fields(rest), "", "", "")
	f := transfer.File{Name: name, Size: transfer.UnknownSize}
	if size, err := strconv.ParseUint(fields[0], 10, 63); err == nil {
		f.Size = int64(size)
	}
	if mode, err := strconv.ParseUint(fields[2], 8, 32); err == nil {
		f.Mode = fs.FileMode(mode).Perm()
	}
	return f
}

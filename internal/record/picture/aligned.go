package picture

import (
	"encoding/binary"
	"io"
)

// alignedFont presents the first font of a file with its tables on four-byte boundaries. The sfnt package
// insists on those, and common fonts such as WenQuanYi Micro Hei lack them.
type alignedFont struct {
	file      io.ReaderAt
	directory []byte
	tables    []movedTable
}

type movedTable struct{ from, to int64 }

func align(file io.ReaderAt) (*alignedFont, error) {
	const headerSize, recordSize = 12, 16
	order := binary.BigEndian
	var header [16]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	var start int64
	if string(header[:4]) == "ttcf" {
		start = int64(order.Uint32(header[headerSize:]))
		if _, err := file.ReadAt(header[:], start); err != nil {
			return nil, err
		}
	}
	a := &alignedFont{file: file, directory: make([]byte, headerSize+recordSize*int(order.Uint16(header[4:])))}
	if _, err := file.ReadAt(a.directory, start); err != nil {
		return nil, err
	}
	next := int64(len(a.directory))
	for record := a.directory[headerSize:]; len(record) > 0; record = record[recordSize:] {
		a.tables = append(a.tables, movedTable{int64(order.Uint32(record[8:])), next})
		order.PutUint32(record[8:], uint32(next))
		next += (int64(order.Uint32(record[12:])) + 3) &^ 3
	}
	return a, nil
}

// ReadAt reads from the directory or from within one table, which is all that a parser does.
func (a *alignedFont) ReadAt(p []byte, offset int64) (int, error) {
	for i := len(a.tables) - 1; i >= 0; i-- {
		if t := a.tables[i]; offset >= t.to {
			return a.file.ReadAt(p, t.from+offset-t.to)
		}
	}
	n := copy(p, a.directory[min(offset, int64(len(a.directory))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

package audit

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	spoolVersion = 1
	// headerSize is fixed, so that one small write replaces the header whole.
	headerSize = 128
	// maxDropID is the room that a header has for an encoded DropID, whatever its numbers.
	maxDropID = 40
)

// header is the spool's first line.
type header struct {
	Version int `json:"version"`
	// Next is the offset of the first record not yet delivered.
	Next int64 `json:"next"`
	// Dropped counts lost records that no notice mentions yet.
	Dropped int `json:"dropped,omitempty"`
	// DropID is that notice's record_id, chosen early so that writing it again after a crash is only a repeat.
	DropID string `json:"drop_id,omitempty"`
}

func parseHeader(line []byte, path string) (header, error) {
	var h header
	if json.Unmarshal(line, &h) != nil {
		return header{Version: spoolVersion}, nil // starting over can only cause repeats
	}
	if h.Version != spoolVersion {
		return h, fmt.Errorf("%s has format %d, not %d; use the pty-mcp that wrote it, or move it away", path, h.Version, spoolVersion)
	}
	if len(encode(h.DropID)) > maxDropID { // it is damaged, and could not be saved whole
		return header{Version: spoolVersion, Dropped: h.Dropped}, nil
	}
	return h, nil
}

// spoolFile is the spool while it is locked.
type spoolFile struct {
	header
	file *os.File
	size int64
}

// load reads the header and mends whatever a killed process left.
func load(file *os.File) (*spoolFile, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f := &spoolFile{file: file, size: max(info.Size(), headerSize)}
	first := make([]byte, headerSize)
	if _, err := file.ReadAt(first, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if f.header, err = parseHeader(first, file.Name()); err != nil {
		return nil, err
	}
	if f.Next < headerSize || f.Next > f.size {
		f.Next = headerSize
		if err := f.save(); err != nil {
			return nil, err
		}
	}
	last := make([]byte, 1)
	if _, err = file.ReadAt(last, f.size-1); err == nil && last[0] != '\n' {
		_, err = file.WriteAt([]byte("\n"), f.size-1) // ends a torn line in place, which works on a full disk too
	}
	return f, err
}

func (f *spoolFile) save() error {
	line := append(bytes.Repeat([]byte(" "), headerSize-1), '\n')
	copy(line[:headerSize-1], bytes.TrimSpace(encode(f.header)))
	_, err := f.file.WriteAt(line, 0)
	return err
}

func (f *spoolFile) write(line []byte) error {
	if _, err := f.file.WriteAt(line, f.size); err != nil {
		return errors.Join(err, f.file.Truncate(f.size))
	}
	f.size += int64(len(line))
	return nil
}

func (f *spoolFile) countDropped(n int) {
	if f.Dropped == 0 && n > 0 {
		f.DropID = rand.Text()
	}
	f.Dropped += n
}

// noteDropped turns the count of lost records, if any, into a record.
func (f *spoolFile) noteDropped() error {
	if f.Dropped == 0 {
		return nil
	}
	if err := f.write(dropLine(f.DropID, f.Dropped)); err != nil {
		return err
	}
	f.Dropped, f.DropID = 0, ""
	return f.save()
}

func (f *spoolFile) undelivered() *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(f.file, f.Next, f.size-f.Next))
}

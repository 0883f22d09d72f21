package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"pty-mcp/internal/sys/filelock"
	"pty-mcp/internal/text/runes"
)

const headerStart = `{"version":2,"width":`

// recording writes asciicast v2: output and resizes, never input.
type recording struct {
	file       *os.File
	start      time.Time
	rows, cols int
	partial    []byte // the start of a character; an event must be whole UTF-8
	line       bytes.Buffer
}

func (r *recording) replace(path string) (err error) {
	r.file, _, err = create(path, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	_ = filelock.Try(r.file) // it only keeps others from resuming the file meanwhile
	return r.writeHeader()
}

func (r *recording) writeHeader() error {
	r.start = time.Now()
	_, err := fmt.Fprintf(r.file, headerStart+`%d,"height":%d,"timestamp":%d,"env":{"TERM":"xterm-256color"}}`+"\n", r.cols, r.rows, r.start.Unix())
	return err
}

func (r *recording) event(kind, text string) error {
	if text == "" {
		return nil
	}
	r.line.Reset()
	fmt.Fprintf(&r.line, `[%.6f,"%s",`, time.Since(r.start).Seconds(), kind)
	encoder := json.NewEncoder(&r.line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	_, err := r.file.Write(append(bytes.TrimSpace(r.line.Bytes()), "]\n"...))
	return err
}

func (r *recording) write(data []byte) error {
	data = append(r.partial, data...)
	whole := len(data) - runes.Unfinished(data)
	r.partial = bytes.Clone(data[whole:])
	return r.event("o", string(data[:whole]))
}

func (r *recording) resize(rows, cols int) error {
	if rows == r.rows && cols == r.cols {
		return nil
	}
	r.rows, r.cols = rows, cols
	return r.event("r", fmt.Sprintf("%dx%d", cols, rows))
}

func (r *recording) close() error {
	return errors.Join(r.event("o", string(r.partial)), r.file.Close())
}

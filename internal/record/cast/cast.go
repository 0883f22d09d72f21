// Package cast replays asciicast v2 recordings. It reads from the file as it goes, so any length will do.
package cast

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"pty-mcp/vt"
)

const (
	maxLine    = 16 << 20
	maxSeconds = 1e9
)

// Recording is an open file. It is not safe for concurrent use.
type Recording struct {
	Rows, Cols int
	Duration   time.Duration
	// Truncated is set if the file ends in the middle of an event.
	Truncated bool

	source io.ReadSeekCloser
	events int // how many can be read
	lines  *bufio.Scanner
	term   *vt.Terminal
	played int
	now    time.Duration // the time of the last event played
	next   *event
}

type event struct {
	at         time.Duration
	kind, data string
}

// Load checks a whole file and opens it. The caller must Close it.
func Load(path string) (*Recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Recording{source: file}
	if err := r.check(); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Close closes the file.
func (r *Recording) Close() { _ = r.source.Close() }

func (r *Recording) check() error {
	if err := r.rewind(); err != nil {
		return err
	}
	bad := 0
	for number := 2; r.lines.Scan(); number++ {
		if len(bytes.TrimSpace(r.lines.Bytes())) == 0 {
			continue
		}
		if bad > 0 { // only the last line can have been cut off
			return fmt.Errorf("line %d is not an asciicast event", bad)
		}
		if e, ok := parse(r.lines.Bytes()); ok {
			r.events, r.Duration = r.events+1, max(r.Duration, e.at)
		} else {
			bad = number
		}
	}
	r.Truncated = bad > 0
	return errors.Join(r.lines.Err(), r.rewind())
}

func (r *Recording) rewind() error {
	if _, err := r.source.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r.lines, r.played, r.now, r.next = bufio.NewScanner(r.source), 0, 0, nil
	r.lines.Buffer(nil, maxLine)
	var header struct{ Version, Width, Height int }
	if !r.lines.Scan() || json.Unmarshal(bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff")), &header) != nil || header.Version != 2 {
		return errors.New("line 1 is not an asciicast v2 header")
	}
	r.term = vt.New(vt.Config{Rows: header.Height, Cols: header.Width})
	r.Rows, r.Cols = r.term.Size()
	return nil
}

func parse(line []byte) (event, bool) {
	var e event
	var seconds float64
	fields := []any{&seconds, &e.kind, &e.data}
	if json.Unmarshal(line, &fields) != nil || len(fields) != 3 || seconds < 0 || seconds > maxSeconds {
		return e, false
	}
	e.at = time.Duration(seconds * float64(time.Second))
	return e, true
}

func (r *Recording) peek() *event {
	for r.next == nil && r.played < r.events && r.lines.Scan() {
		if e, ok := parse(r.lines.Bytes()); ok {
			e.at = max(e.at, r.now)
			r.next = &e
		}
	}
	return r.next
}

// At returns the emulator as of a time. Going back replays from the start.
func (r *Recording) At(t time.Duration) *vt.Terminal {
	if t < r.now && r.rewind() != nil { // the file has changed since it was checked
		return r.term
	}
	for e := r.peek(); e != nil && e.at <= t; e = r.peek() {
		var rows, cols int
		if e.kind == "o" {
			r.term.Write([]byte(e.data))
		} else if _, err := fmt.Sscanf(e.data, "%dx%d", &cols, &rows); e.kind == "r" && err == nil {
			r.term.Resize(rows, cols)
		}
		r.now, r.next = e.at, nil
		r.played++
	}
	return r.term
}

// NextEvent moves to a time, and says when the next event after it comes.
func (r *Recording) NextEvent(after time.Duration) (time.Duration, bool) {
	r.At(after)
	if e := r.peek(); e != nil {
		return e.at, true
	}
	return 0, false
}

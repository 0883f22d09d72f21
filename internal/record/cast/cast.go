// Package cast replays asciicast v2 and v3 recordings. It reads from the file as it goes, so any length will do.
package cast

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pty-mcp/vt"
)

const maxLine = 16 << 20

// Recording is an open file. It is not safe for concurrent use.
type Recording struct {
	Rows, Cols int
	Duration   time.Duration
	// Truncated is set if the file ends in the middle of an event.
	Truncated bool

	source     io.ReadSeekCloser
	events     int // how many can be read
	lines      *bufio.Scanner
	lineNumber int
	timeline   timeline
	term       *vt.Terminal
	played     int
	now        time.Duration // the time of the last event played
	next       *event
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
	for r.scan() {
		if bad > 0 { // only the last line can have been cut off
			return fmt.Errorf("line %d is not an asciicast event", bad)
		}
		if e, ok := r.timeline.parse(r.lines.Bytes()); ok {
			r.events, r.Duration = r.events+1, e.at
		} else {
			bad = r.lineNumber
		}
	}
	r.Truncated = bad > 0
	return errors.Join(r.lines.Err(), r.rewind())
}

// scan moves to the next line that is neither blank nor a comment.
func (r *Recording) scan() bool {
	for r.lines.Scan() {
		r.lineNumber++
		if line := bytes.TrimSpace(r.lines.Bytes()); len(line) > 0 && line[0] != '#' {
			return true
		}
	}
	return false
}

func (r *Recording) rewind() error {
	if _, err := r.source.Seek(0, io.SeekStart); err != nil {
		return err
	}
	text := transform.NewReader(r.source, unicode.BOMOverride(transform.Nop))
	r.lines, r.lineNumber, r.played, r.now, r.next = bufio.NewScanner(text), 0, 0, 0, nil
	r.lines.Buffer(nil, maxLine)
	if !r.scan() {
		return cmp.Or(r.lines.Err(), errors.New("it is empty, and not an asciicast recording"))
	}
	h, err := parseHeader(r.lines.Bytes())
	if err != nil {
		return fmt.Errorf("line %d %w", r.lineNumber, err)
	}
	r.timeline, r.term = h.timeline(), vt.New(vt.Config{Rows: h.Term.Rows, Cols: h.Term.Cols})
	r.Rows, r.Cols = r.term.Size()
	return nil
}

func (r *Recording) peek() *event {
	for r.next == nil && r.played < r.events && r.scan() {
		if e, ok := r.timeline.parse(r.lines.Bytes()); ok {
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

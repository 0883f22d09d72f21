package capture

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/sys/filelock"
)

const (
	// writerPatience is how long resuming waits for the file's last writer, which may be on its way out.
	writerPatience = 2 * time.Second
	maxEventLine   = 16 << 20
	maxSeconds     = 1e9
)

var errForeign = errors.New("it is not an asciicast v2 recording, and was left as it is")

// resume continues a recording from its last whole event, leaving out the time in between.
// It starts one in a file that is new or empty, and refuses any other file without changing it.
func (r *recording) resume(path string) error {
	file, info, err := create(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	r.file = file
	if !info.Mode().IsRegular() {
		return r.writeHeader()
	}
	ctx, cancel := context.WithTimeout(context.Background(), writerPatience)
	defer cancel()
	// Any other failure is a file system without locks.
	if errors.Is(filelock.Wait(ctx, file), context.DeadlineExceeded) {
		return fmt.Errorf("another session is recording to %s", path)
	}
	end, err := findEnd(file)
	if err != nil {
		return fmt.Errorf("continue %s: %w", path, err)
	}
	if err := file.Truncate(end.offset); err != nil {
		return err
	}
	if end.offset == 0 {
		return r.writeHeader()
	}
	if !end.terminated {
		if _, err := file.WriteString("\n"); err != nil {
			return err
		}
	}
	r.start = time.Now().Add(-end.at - time.Microsecond) // times are rounded to that
	rows, cols := r.rows, r.cols
	r.rows, r.cols = end.rows, end.cols
	return r.resize(rows, cols)
}

// ending is where a recording stands after its last whole line.
type ending struct {
	offset int64
	// terminated is set if that line has its line break.
	terminated bool
	at         time.Duration
	rows, cols int
}

// findEnd reads a whole recording, since its last resize may be anywhere.
func findEnd(file io.Reader) (end ending, err error) {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), maxEventLine)
	lines.Split(linesWithBreaks)
	for lines.Scan() {
		line, terminated := bytes.CutSuffix(lines.Bytes(), []byte("\n"))
		if !terminated && end.isCutOff(line) {
			break
		}
		if !end.advance(bytes.TrimSpace(line)) {
			return end, errForeign
		}
		end.offset, end.terminated = end.offset+int64(len(lines.Bytes())), terminated
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return end, errForeign
	}
	return end, lines.Err()
}

func linesWithBreaks(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// isCutOff reports whether a last line is a part of an event, or of a header that we wrote.
func (e *ending) isCutOff(line []byte) bool {
	return !json.Valid(line) && (e.offset > 0 || strings.HasPrefix(string(line), headerStart))
}

// advance takes the next line, and reports whether it belongs in a recording.
func (e *ending) advance(line []byte) bool {
	if e.offset == 0 {
		var header struct{ Version, Width, Height int }
		err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &header)
		e.rows, e.cols = header.Height, header.Width
		return err == nil && header.Version == 2
	}
	if len(line) == 0 {
		return true
	}
	// Output isn't decoded, since there may be gigabytes of it.
	number, rest, _ := bytes.Cut(line[1:], []byte(","))
	seconds, err := strconv.ParseFloat(string(bytes.TrimSpace(number)), 64)
	isEvent := line[0] == '[' && line[len(line)-1] == ']' && err == nil && seconds >= 0 && seconds <= maxSeconds
	if !isEvent {
		return false
	}
	e.at = max(e.at, time.Duration(seconds*float64(time.Second)))
	if size, isResize := bytes.CutPrefix(bytes.TrimSpace(rest), []byte(`"r"`)); isResize {
		_, _ = fmt.Sscanf(strings.Trim(string(size), `, "]`), "%dx%d", &e.cols, &e.rows) // players skip a bad one too
	}
	return true
}

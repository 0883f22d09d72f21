package audit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// This file reads a spool without its locks, which a suspended process may hold. It never writes: the holder, which may
// be an older pty-mcp, will carry on from what it last saw. It relies on a spool only growing until it is emptied.

// head is the start of a spool: its header, and enough of its first record to hold the record_id.
// It changes whenever a record is delivered.
type head [headerSize + 64]byte

// generation tells a spool's contents from those before it was last emptied.
func (h head) generation() string { return string(h[headerSize:]) }

func readHead(file *os.File) (h head, err error) {
	if _, err = file.ReadAt(h[:], 0); errors.Is(err, io.EOF) {
		err = nil
	}
	return h, err
}

// position is a place in one generation of a spool.
type position struct {
	generation string
	offset     int64
}

// snapshot is what was seen of a spool at one moment.
type snapshot struct {
	header
	head head
	// line is the first whole undelivered record at or after the position asked for, or nil. It ends at end.
	line []byte
	end  position
}

// look reads the spool, and starts over if a record was delivered meanwhile.
func (s *spool) look(from position) (snapshot, error) {
	file, err := os.Open(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot{}, nil
	} else if err != nil {
		return snapshot{}, err
	}
	defer file.Close()
	for range 1000 {
		var seen snapshot
		if seen.head, err = readHead(file); err != nil {
			return seen, err
		}
		if seen.header, err = parseHeader(seen.head[:headerSize], file.Name()); err != nil {
			return seen, err
		}
		seen.end = position{seen.head.generation(), max(seen.Next, headerSize)}
		if from.generation == seen.end.generation {
			seen.end.offset = max(seen.end.offset, from.offset)
		}
		line, err := bufio.NewReader(io.NewSectionReader(file, seen.end.offset, math.MaxInt64)).ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return seen, err
		}
		if bytes.HasSuffix(line, []byte("\n")) {
			seen.line = line
			seen.end.offset += int64(len(line))
		}
		if again, err := readHead(file); err != nil || again == seen.head {
			return seen, err
		}
	}
	return snapshot{}, errors.New("the spool changes too fast to be read")
}

// count returns how many records wait in the spool.
func (s *spool) count() (records int, err error) {
	for from := (position{}); ; records++ {
		seen, err := s.look(from)
		if err != nil || seen.line == nil {
			return records + min(seen.Dropped, 1), err // with the notice that is owed
		}
		from = seen.end
	}
}

// Backlog returns how many records wait for the collector.
func Backlog(settings Settings) (records int, err error) {
	endpoint, err := endpointOf(settings.URL)
	if err != nil {
		return 0, err
	}
	shared, err := openSpool(endpoint)
	if err != nil {
		return 0, err
	}
	private, err := shared.privateSpools()
	if err != nil {
		return 0, err
	}
	for _, s := range append(private, shared) {
		n, err := s.count()
		if err != nil {
			return 0, err
		}
		records += n
	}
	return records, nil
}

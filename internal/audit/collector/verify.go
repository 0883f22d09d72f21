package collector

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// Verify checks a log's hash chain. It gives the number of sound lines and the hash of the last of them,
// which is empty if there is none. The error names the first line that was changed, removed or moved.
func Verify(log io.Reader) (lines int, lastHash string, err error) {
	last, tail, err := walk(log, func([]byte) {})
	if len(tail) > 0 {
		err = fmt.Errorf("line %d was cut short, or is still being written", last.seq+1)
	}
	if last.seq == 0 {
		return 0, "", err
	}
	return last.seq, last.hash, err
}

// walk visits the sound lines. The tail is a last line that has no newline.
func walk(log io.Reader, visit func(line []byte)) (last link, tail []byte, err error) {
	last = origin()
	scanner := scanLines(log)
	for scanner.Scan() {
		line, n := scanner.Bytes(), last.seq+1
		if !bytes.HasSuffix(line, []byte("\n")) {
			// A failed read also ends in part of a line, which must not be taken for a torn one.
			if scanner.Err() != nil {
				break
			}
			return last, line, nil
		}
		this, err := unseal(line)
		switch {
		case err != nil:
			return last, nil, fmt.Errorf("line %d was changed or put in: %w", n, err)
		case this.seq < n:
			return last, nil, fmt.Errorf("line %d was moved or copied: it was written as line %d", n, this.seq)
		case this.seq > n:
			return last, nil, explainGap(scanner, n, this.seq)
		case this.prev != last.hash && n == 1:
			return last, nil, fmt.Errorf("line %d was changed: it does not start a chain", n)
		case this.prev != last.hash:
			return last, nil, fmt.Errorf("line %d was changed and given a new hash, or line %d was replaced", n-1, n)
		}
		visit(line)
		last = this
	}
	if err := scanner.Err(); err != nil {
		return last, nil, fmt.Errorf("line %d can't be read: %w", last.seq+1, err)
	}
	return last, nil, nil
}

// explainGap looks through the rest of the log for a line that is not in its place.
func explainGap(rest *bufio.Scanner, missing, found int) error {
	for n := missing + 1; rest.Scan(); n++ {
		if this, err := unseal(rest.Bytes()); err == nil && this.seq == missing {
			return fmt.Errorf("line %d was moved: it is now line %d, and line %d is in its place", missing, n, found)
		}
	}
	return fmt.Errorf("line %d was removed: line %d is in its place", missing, found)
}

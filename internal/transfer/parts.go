package transfer

import (
	"io"
	"time"
)

// An upload's parts grow while each takes under partTime, so that a slow link is never kept from its other messages for long.
const (
	smallestPart, largestPart = 4 << 10, 1 << 20
	partTime                  = 500 * time.Millisecond
)

// Feed gives all of a source to a Relay in another process.
func Feed(source Source, give func(number int, part Part) error) error {
	number, buffer := 0, make([]byte, smallestPart, largestPart)
	send := func(part Part) error {
		number++
		return give(number, part)
	}
	for {
		file, content, err := source.Next()
		if err == io.EOF { //nolint:errorlint // as in Copy
			return send(Part{EndsAll: true})
		} else if err != nil {
			return err
		}
		if err := send(Part{File: &file}); err != nil {
			return err
		}
		for ended := content == nil; !ended; {
			n, err := io.ReadFull(content, buffer)
			if ended = err == io.EOF || err == io.ErrUnexpectedEOF; err != nil && !ended { //nolint:errorlint // as ReadFull has it
				return err
			}
			start := time.Now()
			if err := send(Part{Data: buffer[:n], EndsFile: ended}); err != nil {
				return err
			}
			if time.Since(start) < partTime {
				buffer = buffer[:min(2*len(buffer), largestPart)]
			} else {
				buffer = buffer[:max(len(buffer)/2, smallestPart)]
			}
		}
	}
}

// Drain puts the batches from a Relay in another process into a sink.
type Drain struct {
	Sink    Sink
	taken   int
	content io.Writer
}

// Wanted is the number of the next batch.
func (d *Drain) Wanted() int { return d.taken + 1 }

// Take ignores a batch that it has had.
func (d *Drain) Take(batch Batch) (err error) {
	if batch.Number <= d.taken {
		return nil
	}
	if d.taken++; batch.Number != d.taken {
		return errDisorder
	}
	for _, part := range batch.Parts {
		switch {
		case part.File != nil:
			d.content, err = d.Sink.Create(*part.File)
		case d.content == nil:
			err = errDisorder
		default:
			_, err = d.content.Write(part.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errDisorder = Failed("the daemon sent the file's parts out of order, so nothing was kept; try again")

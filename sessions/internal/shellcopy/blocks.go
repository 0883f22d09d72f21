package shellcopy

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/rawline"
)

// Sizes of a block, in bytes of the file. Each is a number of whole frames.
const (
	firstBlock = 12 * frameBytes
	// maxConsoleBlock fits the 4 KiB of a Linux terminal's input, in base64.
	maxConsoleBlock = 48 * frameBytes
	maxBlock        = 8192 * frameBytes
)

const (
	// maxLosses is how often in a row a block may fail to arrive.
	maxLosses = 6
	// runLength is the most base64 between two of killLine. Any terminal's line holds it.
	runLength = 1000
)

// pacing chooses the size of blocks: large enough to hide a round trip, and small enough to take well under a second beyond that.
type pacing struct {
	size, limit int
	quickest    time.Duration
}

func (c *Copy) newPacing() pacing {
	if c.far.Console {
		return pacing{size: firstBlock, limit: maxConsoleBlock}
	}
	return pacing{size: firstBlock, limit: maxBlock}
}

func (p *pacing) took(d time.Duration) {
	if p.quickest == 0 || d < p.quickest {
		p.quickest = d
	}
	switch extra := d - p.quickest; {
	case extra < 50*time.Millisecond && d < 300*time.Millisecond:
		p.size = min(4*p.size, p.limit)
	case extra < 300*time.Millisecond && d < time.Second:
		p.size = min(2*p.size, p.limit)
	case extra > time.Second:
		p.size = max(p.size/frameBytes/2, 1) * frameBytes
	}
}

// lost takes a loss for a buffer on the way that has overflowed.
func (p *pacing) lost() {
	p.limit = max(p.size/frameBytes/4, 1) * frameBytes
	p.size = p.limit
}

func (c *Copy) upload() error {
	reply, err := c.ask(request("start"), 6)
	switch {
	case err != nil:
		return err
	case reply[0] != "ready":
		return c.refusal(reply)
	}
	if err := c.sendBlocks(); err != nil {
		return err
	}
	if err := c.verify(); err != nil {
		return err
	}
	reply, err = c.ask(request("keep"), silences)
	switch {
	case err != nil:
		return err
	case reply[0] == "modeless":
		c.result.Warning = "the far side could not set the file's mode"
	case reply[0] != "kept":
		return c.refusal(reply)
	}
	return nil
}

// sendBlocks sends from wherever the far side says that it is, so a block that is sent twice does no harm.
func (c *Copy) sendBlocks() error {
	// unsent is base64 that the far side has yet to confirm, and offset counts what it has.
	var unsent bytes.Buffer
	var offset int64
	encoder, content, pace := base64.NewEncoder(base64.StdEncoding, &unsent), io.TeeReader(c.content, c.hash), c.newPacing()
	for losses, more := 0, true; losses < maxLosses; {
		size := base64.StdEncoding.EncodedLen(pace.size)
		if more && unsent.Len() < size {
			if _, err := io.CopyN(encoder, content, int64(pace.size)); err == io.EOF { //nolint:errorlint // one that is wrapped is a lost link
				more, _ = false, encoder.Close()
			} else if err != nil {
				return err
			}
		}
		if unsent.Len() == 0 {
			return nil
		}
		began := time.Now()
		c.put = putRequest(offset, unsent.Bytes()[:min(size, unsent.Len())])
		reply, err := c.ask(c.put, 2)
		var taken int64
		switch {
		case errors.Is(err, rawline.ErrSilent):
		case err != nil:
			return err
		case reply[0] == "fail":
			return c.refusal(reply)
		case reply[0] == "at" && len(reply) == 2:
			at, _ := strconv.ParseInt(reply[1], 10, 64) // nonsense counts as a loss
			taken = at - offset
		}
		if taken <= 0 || taken > int64(unsent.Len()) {
			losses++
			pace.lost()
			continue
		}
		unsent.Next(int(taken))
		offset, losses = offset+taken, 0
		pace.took(time.Since(began))
	}
	return errDamaged
}

func putRequest(offset int64, block []byte) []byte {
	runs := append(bytes.Join(slices.Collect(slices.Chunk(block, runLength)), []byte(killLine)), killLine...)
	return append(request("put", offset, len(runs), len(block)), runs...)
}

func (c *Copy) download() error {
	reply, err := c.ask(request("start"), silences)
	if err != nil {
		return err
	}
	if reply[0] != "file" || len(reply) != 3 {
		return c.refusal(reply)
	}
	size, err := strconv.ParseUint(reply[1], 10, 60)
	if err != nil {
		return errDamaged
	}
	file := transfer.File{Name: path.Base(c.result.Path), Size: int64(size), Mode: listedMode(reply[2])}
	w, err := c.job.Sink.Create(file)
	if err != nil {
		return err
	}
	if err := c.receiveBlocks(io.MultiWriter(w, c.hash), file.Size); err != nil {
		return err
	}
	return c.verify()
}

func (c *Copy) receiveBlocks(w io.Writer, left int64) error {
	pace := c.newPacing()
	for left > 0 {
		size, began := int(min(left, int64(pace.size))), time.Now()
		block, reply, err := c.fetch(request("get", size), size)
		switch {
		case err != nil:
			return err
		case reply[0] != "sent" || len(block) > size:
			return errDamaged
		case len(block) == 0:
			return transfer.Failed("%.300q ended %d bytes early, so it was not kept: it has shrunk, can't be read, or the line lost some; try again", c.result.Path, left)
		}
		pace.took(time.Since(began))
		if _, err := w.Write(block); err != nil {
			return err
		}
		left -= int64(len(block))
	}
	return nil
}

// listedMode reads the permissions that ls -l shows, since no two systems have the same stat.
func listedMode(listed string) (mode fs.FileMode) {
	if len(listed) < len("-rwxrwxrwx") {
		return 0
	}
	for _, letter := range listed[1:10] {
		if mode <<= 1; letter != '-' && letter != 'S' && letter != 'T' {
			mode |= 1
		}
	}
	return mode
}

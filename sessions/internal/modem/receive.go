package modem

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/rawline"
)

const (
	// askEvery is the pause between the first requests. crcAsks of them are for CRCs, and as many again for checksums.
	askEvery = 3 * time.Second
	crcAsks  = 2
	// blockPatience is how long a sender may take over its next block, and maxSilences how often in a row it may miss that.
	blockPatience = 10 * time.Second
	maxSilences   = 3
)

const blockStarts = "\x01\x02"

const paddingKept = "the sender gave no file size, so the file may end in up to 1023 bytes of padding (0x1A), which bytes and sha256 include"

var (
	// ErrNoSender is the refusal of a download at a prompt.
	ErrNoSender = fault.New(fault.TransferFailed, "the terminal is waiting for keys, so nothing was typed; start a sender with send_input first, such as sb FILE or sx FILE")

	errUnanswered = transfer.Failed("no sender answered; start one with send_input first, such as sb FILE or sx FILE")
)

// arrival is what came in answer to a request or an acknowledgement.
type arrival int

const (
	silence arrival = iota
	damage
	// words look like text. They are a message or a prompt, or else a block of a text file that has lost its start.
	words
	endOfFile
	soundBlock
)

type receiver struct {
	*conversation
	// begun is set once a block has arrived, and with it the kind of check.
	begun bool
	// torn is set from a damaged block to the next sound one. Text before that may be the late rest of it.
	torn bool
}

// Receive takes a file from a sender that has been started. The sink is not told the sender's name for it.
func Receive(ctx context.Context, line *rawline.Line, o Options, sink transfer.Sink) (warning string, err error) {
	return converse(ctx, line, o, func(c *conversation) (string, error) {
		r := &receiver{conversation: c}
		r.crc = true
		if o.Batch {
			return r.batch(sink)
		}
		w, err := sink.Create(transfer.File{Size: transfer.UnknownSize})
		if err == nil {
			err = r.data(w, transfer.UnknownSize)
		}
		if err != nil {
			return "", err
		}
		r.finish()
		return paddingKept, nil
	})
}

func (r *receiver) batch(sink transfer.Sink) (warning string, err error) {
	file, err := r.header()
	if err != nil {
		return "", err
	}
	if file.Name == "" {
		r.finish()
		return "", transfer.Failed("the sender had no file to send; read_output has what it said")
	}
	file.Name = ""
	w, err := sink.Create(file)
	if err == nil {
		err = r.send(ack)
	}
	if err == nil {
		err = r.data(w, file.Size)
	}
	if err != nil {
		return "", err
	}
	if file.Size == transfer.UnknownSize {
		warning = paddingKept
	}
	// The file is whole, whatever becomes of the rest of the batch.
	if err = r.send(ack); err == nil {
		file, err = r.header()
	}
	switch {
	case err != nil:
		r.disengage(r.call, err)
		r.engaged = false
	case file.Name != "":
		warning = "the sender offered more files, which were declined; send one at a time"
	default:
		r.finish()
	}
	return warning, nil
}

// header asks for block 0, and leaves it unacknowledged.
func (r *receiver) header() (transfer.File, error) {
	for range maxTries {
		b, ended, err := r.obtain(r.request())
		switch {
		case err != nil:
			return transfer.File{}, err
		case ended: // our answer to the end of the file before was lost
			if err := r.send(ack); err != nil {
				return transfer.File{}, err
			}
		case b.number == 0:
			return parseHeader(b.data), nil
		default:
			return transfer.File{}, transfer.Failed("the sender gave no header, so it speaks XMODEM; start it again, and use method xmodem")
		}
	}
	return transfer.File{}, errNoisy
}

// data receives a file's content, and leaves its end unacknowledged.
func (r *receiver) data(w io.Writer, size int64) error {
	var written int64
	answer, expected, repeats, endDoubted := r.request(), byte(1), 0, false
	for repeats < maxTries {
		b, ended, err := r.obtain(answer)
		switch {
		case err != nil:
			return err
		case ended && (written == size || endDoubted && size == transfer.UnknownSize):
			return nil
		case ended && endDoubted:
			return transfer.Failed("the sender ended after %d of %d bytes", written, size)
		case ended: // one byte may be noise, so the sender has to say it again
			answer, endDoubted = nak, true
			continue
		case b.number == expected:
			if size != transfer.UnknownSize {
				b.data = b.data[:min(int64(len(b.data)), size-written)]
			}
			if _, err := w.Write(b.data); err != nil {
				return err
			}
			written, expected, repeats = written+int64(len(b.data)), expected+1, 0
		case b.number == 0 && written == 0 && !r.Batch:
			return transfer.Failed("the sender gave a header, so it speaks YMODEM; start it again, and use method ymodem")
		case b.number == expected-1:
			repeats++
		default:
			return transfer.Failed("block %d came in place of block %d, so part of the file was lost; start the sender again", b.number, expected)
		}
		if answer, endDoubted = ack, false; written == 0 && b.number == 0 { // a repeated header is answered as the first was
			if answer, err = r.request(), r.send(ack); err != nil {
				return err
			}
		}
	}
	return errNoisy
}

func (r *receiver) request() byte {
	if r.crc {
		return wantCRC
	}
	return nak
}

// obtain sends an answer, and asks again until a sound block or the end of the file has come.
func (r *receiver) obtain(answer byte) (b block, ended bool, err error) {
	var heard []byte // words that no block has followed yet
	defer func() {
		if hasQuit(err) || errors.Is(err, errCancelled) || errors.Is(err, errUnanswered) {
			r.line.PutBack(heard)
		}
	}()
	silences, startedWith, askAgain := 0, answer, true
	for range maxTries {
		if askAgain {
			if err := r.send(answer); err != nil {
				return b, false, err
			}
		}
		askAgain = true
		patience := blockPatience
		if endsInPrompt(heard) {
			patience = textPause
		} else if !r.begun {
			patience = askEvery
		}
		b, kind, got, err := r.await(patience + r.blockTime())
		switch {
		case err != nil:
			return b, false, err
		case kind == soundBlock, kind == endOfFile:
			r.begun = true
			return b, kind == endOfFile, nil
		case endsInPrompt(heard) && (kind == silence || len(got) < shortBlock && isEcho(got)):
			heard = append(heard, got...)
			return b, false, errLeft
		case !r.begun && bytes.Equal(got, []byte{wantCRC}): // a terminal's echo, though the sender may just be starting
			if r.said = append(r.said, got...); bytes.HasSuffix(r.said, []byte("CC")) {
				r.engaged = false
				return b, false, cmp.Or(r.line.Write(r.exchange, []byte{eraseLine}), errUnanswered)
			}
			if _, err := r.line.Peek(r.exchange, 1, textPause); err == nil {
				askAgain = false
			}
		case kind == words:
			heard = append(heard, got...)
		case kind == damage:
			heard, silences, r.torn = nil, 0, true
		case r.begun:
			if silences++; silences == maxSilences {
				return b, false, errSilent
			}
		default:
			if silences++; silences == 2*crcAsks {
				return b, false, errUnanswered
			}
			r.crc = silences < crcAsks
		}
		// NAK is ctrl+u, which does no harm if the words were a prompt. Before the first block it would ask for checksums.
		if answer = nak; !r.begun || startedWith == wantCRC && kind == silence {
			answer = r.request()
		}
	}
	return b, false, errNoisy
}

// isEcho reports whether got could be a line editor's response to one key.
func isEcho(got []byte) bool { return len(got) == 1 || isText(got) }

// await takes what comes next off the line. got is that, unless it was a block or the end of the file.
func (r *receiver) await(patience time.Duration) (b block, kind arrival, got []byte, err error) {
	got, err = r.line.Peek(r.exchange, 1, patience)
	if errors.Is(err, rawline.ErrSilent) {
		return b, silence, nil, nil
	}
	for err == nil && len(got) < maxBurst {
		want, quiet := len(got)+1, r.pause()
		if start := bytes.IndexAny(got, blockStarts); start >= 0 {
			if b, length := parseBlock(got[start:], r.crc); length > 0 {
				if r.torn {
					r.line.Discard(start)
				} else {
					r.keep(got[:start])
				}
				r.line.Discard(length)
				r.torn = false
				return b, soundBlock, nil, nil
			}
			if end := start + encodedLength(got[start], r.crc); end > len(got) {
				want, quiet = end, textPause+r.pause()
			}
		}
		got, err = r.line.Peek(r.exchange, want, quiet)
	}
	if isCancellation(got) {
		return b, damage, nil, errCancelled
	}
	r.line.Discard(len(got))
	switch {
	case err != nil && !errors.Is(err, rawline.ErrSilent):
		if !bytes.ContainsAny(got, blockStarts) && len(got) < shortBlock {
			r.line.PutBack(got)
		}
		return b, damage, nil, err
	case bytes.Equal(bytes.TrimLeft(got, "\r\n"), []byte{eot}):
		return b, endOfFile, nil, nil
	case isText(got) && !bytes.ContainsAny(got, blockStarts):
		return b, words, got, nil
	}
	return b, damage, got, nil
}

// isCancellation tells a cancellation from a damaged block that holds the same bytes: there is only text around it.
func isCancellation(got []byte) bool {
	text := protocolBytes().ReplaceAll(got, nil)
	return cancels(got) && !bytes.ContainsAny(got, blockStarts) && (len(text) < 2 || isText(text))
}

// finish acknowledges the last of a transfer, after which the sender's words are output.
func (r *receiver) finish() {
	_ = r.line.Write(r.exchange, []byte{ack}) // all has arrived, and a sender that misses this gives up by itself
	r.engaged = false
}

package modem

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/rawline"
)

const (
	// longTries is how often a long block is rejected before short ones are tried.
	longTries = 3
	// maxNoise is the most bytes that are not text among which an answer is believed.
	maxNoise = 16
	// lrzsz empties its input just after each answer. On a fast link a block sent at once is lost there, which costs 6 s.
	// So a block waits for firstTurnaround, and for longer after each answer that took lateAnswer.
	firstTurnaround = 3 * time.Millisecond
	maxTurnaround   = 48 * time.Millisecond
	lateAnswer      = 4 * time.Second
)

// ErrNoReceiver is the refusal of an upload that nothing has asked for.
var ErrNoReceiver = fault.New(fault.TransferFailed, "no receiver is asking for a file, so nothing was typed; start one with send_input first, such as loady, loadx, rb or rx FILE")

// request matches output that ends in a receiver's request. One C may be the end of a word, unless it starts a line or follows a sentence.
var request = lazyre.New(`(\x15|(^|[\r\n.\x06\x15])C|CCC)C*$`)

// Asks reports whether output ends as a receiver's does while it waits for a file.
func Asks(output []byte) bool { return request.Match(output) }

type sender struct {
	*conversation
	turnaround time.Duration
}

// Send gives a file to a receiver that has been started. earlier is the end of what that printed before the line was lent.
func Send(ctx context.Context, line *rawline.Line, o Options, earlier []byte, file transfer.File, content io.Reader) (warning string, err error) {
	return converse(ctx, line, o, func(c *conversation) (string, error) {
		s := &sender{c, firstTurnaround}
		if err := s.awaitReceiver(earlier); err != nil {
			return "", err
		}
		if o.Batch {
			return "", s.batch(file, content)
		}
		return s.single(content)
	})
}

// awaitReceiver returns once the far side's latest word is a request, which also chooses the kind of check.
func (s *sender) awaitReceiver(earlier []byte) error {
	ctx, cancel := context.WithTimeoutCause(s.call, startPatience, ErrNoReceiver)
	defer cancel()
	for {
		got, err := s.burst(ctx, s.pause())
		if err != nil {
			return err
		}
		all := slices.Concat(earlier, got)
		if Asks(all) {
			s.crc, s.said = all[len(all)-1] == wantCRC, bytes.Clone(bytes.TrimRight(got, "C\x15"))
			if shown := bytes.TrimRight(slices.Concat(earlier, s.said), "\x15"); len(shown) > 0 && shown[len(shown)-1] != '\n' {
				s.said = append(s.said, "\r\n"...) // or the next prompt would seem to start with the request
			}
			s.line.Discard(len(got))
			s.engaged = true
			return nil
		}
		if len(got) >= maxBurst {
			return ErrNoReceiver
		}
		if _, err := s.line.Peek(ctx, len(got)+1, answerPatience); err != nil {
			return err
		}
	}
}

func (s *sender) single(content io.Reader) (warning string, err error) {
	size, err := s.data(content)
	if err != nil {
		return "", err
	}
	if extra := -size & (shortBlock - 1); extra > 0 {
		warning = fmt.Sprintf("xmodem has no file size, so the receiver also got %d bytes of padding (0x1A), which bytes and sha256 leave out", extra)
	}
	// lrzsz empties its output as it exits, at times with its last answer in it.
	if err = s.finish([]byte{eot}); errors.Is(err, errQuit) {
		s.engaged = false
		return strings.TrimPrefix(warning+"; the receiver took every block, but left without confirming the end, so read what it said", "; "), nil
	}
	return warning, err
}

func (s *sender) batch(file transfer.File, content io.Reader) error {
	first, err := header(file)
	if err != nil {
		return err
	}
	if err := s.deliver(block{0, first}.encode(s.crc), maxTries, true); err != nil {
		return err
	}
	if err := s.awaitRequest(); err != nil {
		return err
	}
	if size, err := s.data(content); err != nil {
		return err
	} else if size != file.Size {
		return transfer.Failed("the file changed its size while it was being sent")
	}
	if err := s.deliver([]byte{eot}, maxTries, true); err != nil {
		return err
	}
	// The file has been accepted, so a receiver that leaves without hearing that the batch is over has lost nothing.
	if err = s.awaitRequest(); err == nil {
		err = s.finish(block{0, filled(nil, 0)}.encode(s.crc))
	}
	if hasQuit(err) || errors.Is(err, rawline.ErrLost) {
		s.engaged = false
		return nil
	}
	return err
}

// data sends all of the content, and returns its size.
func (s *sender) data(content io.Reader) (sent int64, err error) {
	source := bufio.NewReaderSize(content, longBlock)
	long := s.crc && s.blockSize() == longBlock // a receiver that has only checksums is older than long blocks
	var previous block
	for number := byte(1); ; {
		data, err := source.Peek(longBlock)
		switch {
		case err != nil && err != io.EOF: //nolint:errorlint // one that is wrapped is a lost link
			return sent, err
		case len(data) == 0:
			return sent, nil
		}
		tries := longTries
		// The first block is short, so that there is one to repeat below. So are the last, to keep the padding small.
		if !long || sent == 0 || len(data) < longBlock {
			data, tries = data[:min(len(data), shortBlock)], maxTries
		}
		current := block{number, filled(data, padding)}
		switch err = s.deliver(current.encode(s.crc), tries, false); {
		case err == nil:
			_, _ = source.Discard(len(data)) // they are in its buffer
			previous, number, sent = current, number+1, sent+int64(len(data))
			continue
		case errors.Is(err, errNoisy) && len(data) == longBlock:
			// If only the answer was lost, a short block with this number would pass for a repeat, and the file would be wrong.
			// The receiver accepts a repeat of the block before only if it has not taken this one.
			long, err = false, s.deliver(block{previous.number, previous.data[:shortBlock]}.encode(s.crc), maxTries, false)
		}
		if err != nil {
			return sent, err
		}
	}
}

// deliver sends something until it is acknowledged. With more, a request follows the acknowledgement, and is left on the line.
func (s *sender) deliver(data []byte, tries int, more bool) error {
	for try := range tries {
		if err := s.expectNothing(); err != nil {
			return err
		}
		if err := s.send(data...); err != nil {
			return err
		}
		sentAt := time.Now()
		accepted, err := s.answer(more)
		if !accepted && time.Since(sentAt) > lateAnswer+s.blockTime() {
			s.turnaround = min(4*s.turnaround, maxTurnaround)
		}
		if err == nil && accepted && try > 0 && !more {
			_, err = s.burst(s.exchange, s.pause()) // if both tries are acknowledged, the second must not count for the next block
		}
		if err != nil || accepted {
			return err
		}
	}
	return errNoisy
}

// expectNothing deals with what has come unasked, since that may be a prompt.
func (s *sender) expectNothing() error {
	if _, err := s.line.Peek(s.exchange, 1, s.turnaround); errors.Is(err, rawline.ErrSilent) {
		return nil
	}
	got, err := s.hear()
	if errors.Is(err, errQuit) {
		return errLeft
	} else if err == nil {
		s.keep(got)
	}
	return err
}

// hear waits for the end of what is arriving, and fails if that shows the receiver to be gone. It discards nothing.
func (s *sender) hear() ([]byte, error) {
	got, err := s.burst(s.exchange, s.pause())
	if err == nil && !cancels(got) && isText(protocolBytes().ReplaceAll(got, nil)) {
		got, err = s.burst(s.exchange, textPause)
	}
	switch {
	case cancels(got):
		return got, errCancelled
	case err == nil && len(bytes.Trim(got, "C\x06\x15")) > maxNoise && !isText(got): // a shell may repeat a block, with any byte in it
		return got, errGarbled
	case err == nil && endsInPrompt(protocolBytes().ReplaceAll(got, nil)) && !Asks(got) && got[len(got)-1] != ack:
		return got, errQuit
	}
	return got, err
}

// next returns what the receiver has sent, as soon as there is anything.
func (s *sender) next(until time.Time) ([]byte, error) {
	got, err := s.line.Peek(s.exchange, 1, time.Until(until))
	if errors.Is(err, rawline.ErrSilent) || err == nil && time.Now().After(until) {
		err = errSilent
	}
	return got, err
}

// answer waits for the verdict on what was sent. Noise is none: a receiver whose answer was damaged asks again.
func (s *sender) answer(more bool) (accepted bool, err error) {
	for until := time.Now().Add(answerPatience + s.blockTime()); ; {
		got, err := s.next(until)
		if err != nil {
			return false, err
		}
		if got[0] != ack {
			got, err = s.hear()
		}
		// A request may have crossed the block, whose real answer is then still to come.
		if err == nil && got[len(got)-1] == wantCRC && !slices.Contains(got, ack) {
			_, _ = s.line.Peek(s.exchange, len(got)+1, s.blockTime()) // hear fails as this does
			got, err = s.hear()
		}
		at := bytes.IndexByte(got, ack)
		switch {
		case at >= 0 && (err == nil || more && !errors.Is(err, errCancelled) && !errors.Is(err, errGarbled)):
			s.keep(got[:at+1])
			return true, nil
		case err != nil:
			return false, err
		}
		s.keep(got)
		if slices.Contains(got, nak) || Asks(got) {
			return false, nil
		}
	}
}

// awaitRequest waits for a YMODEM receiver to ask for the file after its header, or for the next header.
func (s *sender) awaitRequest() error {
	for until := time.Now().Add(answerPatience); ; {
		if _, err := s.next(until); err != nil {
			return err
		}
		got, err := s.hear()
		if err != nil {
			return err
		}
		if s.keep(got); Asks(got) {
			s.crc = got[len(got)-1] == wantCRC
			return nil
		}
	}
}

// finish delivers the last of a transfer, after which the receiver's words are output.
func (s *sender) finish(last []byte) error {
	if err := s.deliver(last, maxTries, true); err != nil {
		return err
	}
	s.engaged = false
	got, _ := s.line.Peek(s.exchange, 1, s.pause()) // U-Boot acknowledges the end twice
	s.line.Discard(len(got) - len(bytes.TrimLeft(got, "\x06")))
	return nil
}

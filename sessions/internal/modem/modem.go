// Package modem sends and receives one file by XMODEM or YMODEM, as Chuck Forsberg's "XMODEM/YMODEM Protocol Reference" describes them.
//
// The far program can quit at any time and leave a shell reading the line. So a block is sent only in answer to a request,
// never because of silence, and nothing is sent once a prompt has shown. Text from the far side is left on the line, as output.
package modem

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/rawline"
)

const (
	// maxTries bounds the attempts at one block.
	maxTries = 10
	// startPatience outlasts the pause between a receiver's first requests, which is 14 s in lrzsz's rx.
	startPatience = 15 * time.Second
	// answerPatience is the reference's minute, in which a receiver may erase its flash.
	answerPatience = time.Minute
	// textPause is the silence after which text is taken to be all that the far side has to say.
	textPause = time.Second
	// maxBurst bounds what is read in one go while waiting for silence, and maxSaid the text that is kept from the midst of a transfer.
	maxBurst = 16 << 10
	maxSaid  = 64 << 10
	// assumedBaudRate is for a line whose speed is not known, such as a console server's.
	assumedBaudRate = 9600
	// eraseLine is ctrl+u.
	eraseLine = 0x15
)

var (
	errCancelled = transfer.Failed("the far side cancelled the transfer; read_output has what it said")
	errLeft      = transfer.Failed("the far side quit in mid-transfer; read_output has what it said")
	errQuit      = transfer.Failed("the far side quit in mid-transfer, and its prompt may have been sent part of a block; look at the screen")
	errGarbled   = transfer.Failed("the far side answered with garbage, so it may have quit, or changed its baud rate; look at the screen")
	errSilent    = transfer.Failed("the far side stopped answering; look at the screen, and start it again")
	errNoisy     = transfer.Failed("one block failed %d times; the line may be noisy, too fast for the device, or unable to carry every byte value", maxTries)
)

func hasQuit(err error) bool { return errors.Is(err, errLeft) || errors.Is(err, errQuit) }

// Options describe a transfer and its line.
type Options struct {
	// Batch chooses YMODEM, which puts a header before the file.
	Batch bool
	// BaudRate is zero if it is not known.
	BaudRate int
	Pace     link.Pace
}

// conversation is what a sender and a receiver share.
type conversation struct {
	Options
	line *rawline.Line
	// call ends when the transfer must stop. exchange outlasts it a little, so that the block in flight is finished and answered:
	// in the middle of one, the far side would take our cancellation for data.
	call, exchange context.Context
	crc            bool
	// engaged is set while the far side is in a transfer with us.
	engaged bool
	// said is the text that came between the protocol's bytes.
	said []byte
}

// converse runs one side of a transfer, and leaves the far side and the line in order however that ends.
func converse(ctx context.Context, line *rawline.Line, o Options, run func(*conversation) (warning string, err error)) (string, error) {
	c := &conversation{Options: o, line: line, call: ctx}
	exchange, release := rawline.Linger(ctx, textPause+c.blockTime())
	defer release()
	c.exchange = exchange
	warning, err := run(c)
	if c.engaged {
		c.disengage(ctx, err)
	}
	line.PutBack(c.said)
	return warning, err
}

func (c *conversation) timeFor(bytes int) time.Duration {
	return time.Duration(bytes) * 11 * time.Second / time.Duration(cmp.Or(c.BaudRate, assumedBaudRate))
}

// blockSize is the largest that takes no more than a few seconds, which a cancellation must wait for.
func (c *conversation) blockSize() int {
	if c.timeFor(longBlock) > 3*time.Second {
		return shortBlock
	}
	return longBlock
}

// blockTime is how long a block and its answer may be on their way.
func (c *conversation) blockTime() time.Duration { return c.timeFor(c.blockSize()) + c.Pace.RoundTrip }

// pause is a silence that doesn't occur within bytes that were sent together.
func (c *conversation) pause() time.Duration {
	return 100*time.Millisecond + c.timeFor(10) + c.Pace.Gap + c.Pace.RoundTrip
}

// send writes, unless the transfer must stop.
func (c *conversation) send(data ...byte) error {
	if c.call.Err() != nil {
		return context.Cause(c.call)
	}
	ctx, cancel := context.WithTimeoutCause(c.exchange, answerPatience, errSilent)
	defer cancel()
	c.engaged = true
	return c.line.Write(ctx, data)
}

// burst returns what is waiting once the line has been silent for a while. It discards nothing.
func (c *conversation) burst(ctx context.Context, silence time.Duration) ([]byte, error) {
	got, err := c.line.Peek(ctx, maxBurst, silence)
	if errors.Is(err, rawline.ErrSilent) {
		err = nil
	}
	return got, err
}

// protocolBytes matches what is no part of any text. A cancellation ends in backspaces, to erase it from a command line.
var protocolBytes = lazyre.New("\x18+\x08*|[\x04\x06\x15]")

// keep takes bytes from the line, and saves them as output if they are text.
func (c *conversation) keep(got []byte) {
	c.line.Discard(len(got))
	if text := protocolBytes().ReplaceAll(got, nil); isText(text) && len(c.said) < maxSaid {
		c.said = append(c.said, text...)
	}
}

// disengage cancels the transfer if the far side is still in it, and takes the protocol's last bytes off the line.
func (c *conversation) disengage(ctx context.Context, why error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*(textPause+c.pause()))
	defer cancel()
	got := c.line.Waiting()
	hasLeft := errors.Is(why, errCancelled) || hasQuit(why)
	// A receiver may empty its input just as the cancellation arrives, so that is repeated until there is an answer.
	for try := 0; try < 3 && !hasLeft && c.line.Write(ctx, bytes.Repeat([]byte{can}, 8)) == nil; try++ {
		_, _ = c.line.Peek(ctx, len(got)+1, textPause+c.pause()) // the burst says what came
		got, _ = c.burst(ctx, c.pause())
		hasLeft = cancels(got) || isText(c.withoutProtocol(got))
	}
	if got, _ = c.burst(ctx, c.pause()); !endsInPrompt(c.withoutProtocol(got)) {
		got, _ = c.burst(ctx, textPause)
	}
	c.line.Discard(len(got))
	c.said = append(c.said, c.withoutProtocol(got)...)
	if endsInPrompt(c.said) { // whatever the far program left unread stands on that line
		_ = c.line.Write(ctx, []byte{eraseLine}) // the transfer has failed already
	}
}

// withoutProtocol returns the text in what the far side sent last. A block may be cut short, so all that could belong to one goes.
func (c *conversation) withoutProtocol(got []byte) []byte {
	var text []byte
	for len(got) > 0 {
		if length := encodedLength(got[0], c.crc); length > 0 && len(got) >= headLength && got[1] == ^got[2] {
			got = got[min(length, len(got)):]
		} else {
			text, got = append(text, got[0]), got[1:]
		}
	}
	if len(bytes.Trim(text, "C\x06\x15")) == 0 {
		return nil
	}
	return protocolBytes().ReplaceAll(text, nil)
}

// cancels reports whether got holds a cancellation. A single CAN may be noise.
func cancels(got []byte) bool { return bytes.Contains(got, []byte{can, can}) }

// isText tells what a program printed from noise, and from the protocol's single letters.
func isText(got []byte) bool {
	odd := 0
	for _, r := range string(got) {
		if r == utf8.RuneError || r < ' ' && !slices.Contains([]rune("\a\b\t\n\r\x1b"), r) {
			odd++
		}
	}
	return len(bytes.Trim(got, "C")) >= 2 && odd*4 < len(got)
}

// endsInPrompt reports whether text stops in the middle of a line, as a log's doesn't.
func endsInPrompt(text []byte) bool {
	return isText(text) && len(bytes.Trim(text[bytes.LastIndexByte(text, '\n')+1:], "C\r")) > 0
}

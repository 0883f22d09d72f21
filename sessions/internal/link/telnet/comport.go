package telnet

import (
	"context"
	"encoding/binary"
	"errors"
	"time"
)

// Setting is one of a serial line's, numbered as RFC 2217's command for it.
type Setting byte

// The settings. Each takes the RFC's values, of which zero asks for the present one.
const (
	BaudRate Setting = iota + 1
	DataBits
	Parity
	StopBits
	FlowControl
)

// Line is a signal, numbered as the value of SET-CONTROL that turns it on. The next value turns it off.
type Line byte

// The lines.
const (
	BreakLine Line = 5
	DTR       Line = 8
	RTS       Line = 11
)

const (
	setControl      = byte(FlowControl)
	lastFlowControl = 3
	suspend, resume = 8, 9
	// fromServer is added to the number of a command that the server sends.
	fromServer = 100
)

// comPort is what the server has said about its port.
type comPort struct {
	// confirmed is zero for a setting of which nothing has been heard since we last sent it.
	confirmed [FlowControl + 1]int
	suspended bool
}

func (c *comPort) hear(command byte, value []byte) {
	switch command -= fromServer; {
	case command == suspend || command == resume:
		c.suspended = command == suspend
	case command == byte(BaudRate) && len(value) == 4:
		c.confirmed[BaudRate] = int(binary.BigEndian.Uint32(value))
	case len(value) != 1:
	case command > byte(BaudRate) && command < setControl, command == setControl && value[0] <= lastFlowControl:
		c.confirmed[command] = int(value[0])
	}
}

// Set changes a setting of the server's port, and returns the value that the server says it now has.
// That is zero if the server doesn't say in time. Calls never overlap.
func (c *Conn) Set(ctx context.Context, setting Setting, value int) (int, error) {
	request := []byte{byte(setting), byte(value)}
	if setting == BaudRate {
		request = binary.BigEndian.AppendUint32(request[:1], uint32(value))
	}
	var confirmed int
	c.locked(func() { c.protocol.comPort.confirmed[setting] = 0 })
	if err := c.portCommand(ctx, subnegotiation(optComPort, request)); err != nil {
		return 0, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, answerPatience+4*c.RoundTrip, errNoAnswer)
	defer cancel()
	err := c.await(limited, func() bool {
		confirmed = c.protocol.comPort.confirmed[setting]
		return confirmed != 0
	})
	if errors.Is(err, errNoAnswer) {
		err = nil
	}
	return confirmed, err
}

// SetLine turns a line on or off. It awaits no confirmation, since ser2net gives none for a port without modem lines.
func (c *Conn) SetLine(ctx context.Context, line Line, level bool) error {
	return c.portCommand(ctx, lineCommand(line, level))
}

var errStalled = errors.New("the server has stopped reading")

// portCommand has its own limit, since neither a reopening nor a change of settings has a deadline.
func (c *Conn) portCommand(ctx context.Context, command []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerPatience, errStalled)
	defer cancel()
	return c.command(ctx, command)
}

// Pulse takes a line from its level for a while. Once it has begun it is never cut short, so the line always returns.
func (c *Conn) Pulse(ctx context.Context, line Line, level bool, length time.Duration) error {
	if err := c.SetLine(ctx, line, !level); err != nil {
		return err
	}
	time.Sleep(length)
	c.locked(func() { c.protocol.replies = append(c.protocol.replies, lineCommand(line, level)...) })
	return c.command(ctx, nil)
}

func lineCommand(line Line, level bool) []byte {
	if !level {
		line++
	}
	return subnegotiation(optComPort, []byte{setControl, byte(line)})
}

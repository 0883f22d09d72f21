package link

import (
	"context"

	"pty-mcp/internal/fault"
)

// The kinds of flow control.
const (
	FlowNone    = "none"
	FlowRTSCTS  = "rtscts"
	FlowXONXOFF = "xonxoff"
)

// LineChange holds new settings for a serial line. A zero field leaves its setting as it is.
type LineChange struct {
	BaudRate    int
	FlowControl string
}

// Check refuses values that no line takes.
func (c LineChange) Check() error {
	if c.BaudRate != 0 && (c.BaudRate < 50 || c.BaudRate > 20_000_000) {
		return fault.New(fault.InvalidParams, "baud_rate must be 50 to 20000000, such as 9600 or 115200")
	}
	switch c.FlowControl {
	case "", FlowNone, FlowRTSCTS, FlowXONXOFF:
		return nil
	}
	return fault.New(fault.InvalidParams, "flow_control must be none, rtscts or xonxoff, not %.20q", c.FlowControl)
}

// Configurer is a Transport that may have a serial line's settings.
type Configurer interface {
	// Configure is given a change that has been checked and is not empty. It may overlap a Write.
	Configure(ctx context.Context, c LineChange) error
}

// Configure changes the open line without reopening it. The change outlasts a reconnection. An empty one does nothing.
func (l *Link) Configure(ctx context.Context, c LineChange) error {
	if err := c.Check(); err != nil || c == (LineChange{}) {
		return err
	}
	if line, ok := l.Transport.(Configurer); ok {
		return line.Configure(ctx, c)
	}
	return ErrNoLine
}

// ErrNoLine is the answer to a LineChange on a transport that has no such settings.
var ErrNoLine error = fault.New(fault.InvalidParams, "baud_rate and flow_control belong to serial ports and rfc2217:// consoles, and this session is neither")

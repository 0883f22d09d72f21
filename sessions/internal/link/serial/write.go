package serial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	bugst "go.bug.st/serial"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions/internal/link"
)

// stallTime is how overdue a step of a write must be for flow control to be blamed.
const stallTime = 100 * time.Millisecond

// errHeld doesn't wrap the deadline, since that would be reported as a slow program.
var errHeld = errors.New("flow control held the line until the time ran out")

// Write keeps the driver's queue short, so that it returns when the bytes are really out and a ctrl+c is never
// stuck behind seconds of them.
func (d *device) Write(ctx context.Context, data []byte) (sent int, err error) {
	baudRate := int(d.baudRate.Load())
	for sent < len(data) {
		start := time.Now()
		n, err := link.Write(ctx, d.data, data[sent:min(len(data), sent+max(16, baudRate/200))])
		for err == nil && d.unsent() > 0 {
			err = delay.For(ctx, max(time.Millisecond, time.Duration(d.unsent())*charTime(baudRate)))
		}
		sent += n
		if err != nil && ctx.Err() != nil && time.Since(start) > stallTime+time.Duration(n)*charTime(baudRate) {
			if kind, _ := d.flowControl.Load().(string); kind != "" && kind != link.FlowNone {
				return max(0, sent-d.discardUnsent()), held(ctx, kind)
			}
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil && sent < len(data) {
			return sent, err
		}
	}
	return sent, nil
}

func held(ctx context.Context, kind string) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	why := map[string]string{link.FlowRTSCTS: "CTS is off, or not wired", link.FlowXONXOFF: "the device sent XOFF"}[kind]
	return fmt.Errorf("%w (%s); if it stays so, set flow_control to none with configure_session", errHeld, why)
}

// discardUnsent keeps held bytes from being typed whenever the device lets them go. It returns how many there were.
func (d *device) discardUnsent() int {
	n := d.unsent()
	if n == 0 || d.signal(bugst.Port.ResetOutputBuffer) != nil {
		return 0
	}
	return n
}

// unsent returns how many bytes are still on their way out.
func (d *device) unsent() int {
	var n int
	_ = link.Control(d.data, func(fd int) (err error) {
		n, err = unix.IoctlGetInt(fd, unix.TIOCOUTQ)
		return err
	})
	return int(int32(n))
}

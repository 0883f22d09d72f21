// Package serial is the transport for a serial port. It outlives the device being unplugged.
package serial

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	bugst "go.bug.st/serial"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/vt"
)

const (
	// usbLatency is how long common USB adapters hold bytes back.
	usbLatency  = 16 * time.Millisecond
	reopenEvery = 200 * time.Millisecond
	breakLength = 500 * time.Millisecond
	pulseLength = 100 * time.Millisecond
)

// Config holds the line settings. Zero values mean 9600 8N1, with Enter sent as CR.
type Config struct {
	Device   string  `json:"device"`
	BaudRate int     `json:"baud_rate,omitempty"`
	DataBits int     `json:"data_bits,omitempty"`
	Parity   string  `json:"parity,omitempty"`
	StopBits float64 `json:"stop_bits,omitempty"`
	// LineEnding is what Enter sends.
	LineEnding string `json:"line_ending,omitempty"`
	// ReceiveLineEnding is the byte that alone makes a new line. By default a bare LF does, until the
	// device first sends a CR or moves the cursor.
	ReceiveLineEnding string        `json:"receive_line_ending,omitempty"`
	CharDelay         time.Duration `json:"char_delay,omitempty"`
	// FlowControl is none, rtscts or xonxoff.
	FlowControl string `json:"flow_control,omitempty"`
	// DTROff and RTSOff hold a modem line off. Otherwise it is on while the port is open.
	DTROff bool `json:"dtr_off,omitempty"`
	RTSOff bool `json:"rts_off,omitempty"`
}

// OnNetwork reports whether Device is the address of a console server, and not a path.
func (c Config) OnNetwork() bool { return strings.Contains(c.Device, "://") }

var newlines = map[string]vt.Newline{"": vt.NewlineGuess, "\n": vt.NewlineLF, "\r": vt.NewlineCR, "\r\n": vt.NewlineCRLF}

// Port is an open serial port.
type Port struct {
	traits    link.Traits
	name      string
	mode      bugst.Mode
	charDelay time.Duration
	life      context.Context
	end       context.CancelFunc

	mu      sync.Mutex
	current *device // nil while disconnected
	// unannounced is set from when the device is back until the reader has had time to hear of it.
	unannounced bool
}

// Open opens the port. The caller must Close it.
func Open(c Config) (*Port, error) {
	enter, enterErr := link.LineEnding("line_ending", c.LineEnding)
	received, receivedErr := link.LineEnding("receive_line_ending", c.ReceiveLineEnding)
	mode, modeErr := c.mode(runtime.GOOS)
	err := cmp.Or(enterErr, receivedErr, modeErr)
	if err != nil {
		return nil, err
	}
	traits := link.Traits{Type: "serial", Target: c.Device, Enter: enter, Newline: newlines[received], Console: true}
	traits.Names = []string{c.Device}
	if actual, err := filepath.EvalSymlinks(c.Device); err == nil && actual != c.Device {
		traits.Names = append(traits.Names, actual)
	}
	p := &Port{traits: traits, name: c.Device, mode: mode, charDelay: c.CharDelay}
	if p.current, err = openDevice(p.name, &p.mode); err != nil {
		return nil, fault.New(fault.SerialOpenFailed, "open %.200q: %v. Ports present: %s", c.Device, err, portsPresent())
	}
	p.life, p.end = context.WithCancel(context.Background())
	return p, nil
}

// mode refuses settings that can't be applied on a system, which is named as in runtime.GOOS.
func (c Config) mode(system string) (bugst.Mode, error) {
	parities := map[string]bugst.Parity{
		"": bugst.NoParity, "none": bugst.NoParity, "n": bugst.NoParity, "odd": bugst.OddParity, "o": bugst.OddParity,
		"even": bugst.EvenParity, "e": bugst.EvenParity, "mark": bugst.MarkParity, "m": bugst.MarkParity,
		"space": bugst.SpaceParity, "s": bugst.SpaceParity,
	}
	stops := map[float64]bugst.StopBits{0: bugst.OneStopBit, 1: bugst.OneStopBit, 2: bugst.TwoStopBits}
	parity, parityKnown := parities[strings.ToLower(c.Parity)]
	stop, stopKnown := stops[c.StopBits]
	mode := bugst.Mode{BaudRate: cmp.Or(c.BaudRate, 9600), DataBits: cmp.Or(c.DataBits, 8), Parity: parity, StopBits: stop}
	switch {
	case mode.BaudRate < 50 || mode.BaudRate > 20_000_000:
		return mode, fault.New(fault.InvalidParams, "baud_rate must be 50 to 20000000, such as 9600 or 115200")
	case mode.DataBits < 5 || mode.DataBits > 8:
		return mode, fault.New(fault.InvalidParams, "data_bits must be 5 to 8")
	case system != "linux" && (!parityKnown || parity == bugst.MarkParity || parity == bugst.SpaceParity):
		return mode, fault.New(fault.InvalidParams, "parity must be none, odd or even; only Linux has mark and space")
	case !parityKnown:
		return mode, fault.New(fault.InvalidParams, "parity must be none, odd, even, mark or space")
	case !stopKnown: // termios has one flag for the stop bits, so 1.5 can't be asked for
		return mode, fault.New(fault.InvalidParams, "stop_bits must be 1 or 2; for a device that wants 1.5, use 2")
	case c.CharDelay < 0 || c.CharDelay > 10*time.Second:
		return mode, fault.New(fault.InvalidParams, "char_delay_ms must be 0 to 10000")
	}
	return mode, nil
}

// Traits implements link.Transport.
func (p *Port) Traits() link.Traits { return p.traits }

func (p *Port) device() *device {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unannounced {
		return nil
	}
	return p.current
}

func (p *Port) setUnannounced(unannounced bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unannounced = unannounced
}

// replace makes d the device, unless the port has been closed.
func (p *Port) replace(d *device) {
	p.mu.Lock()
	old := p.current
	if p.current = d; d != nil && p.life.Err() != nil {
		old, p.current = d, nil
	}
	p.mu.Unlock()
	if old != nil {
		old.close()
	}
}

// Read implements link.Transport. While the device is away, it keeps trying to reopen it.
func (p *Port) Read(buffer []byte) (int, error) {
	p.setUnannounced(false)
	for {
		if d := p.device(); d != nil {
			if n, _ := d.data.Read(buffer); n > 0 {
				return n, nil
			}
			p.replace(nil) // at once, so that the device can come back under the same name
		}
		if delay.For(p.life, reopenEvery) != nil {
			return 0, io.EOF
		}
		if d, err := openDevice(p.name, &p.mode); err == nil {
			p.setUnannounced(true)
			p.replace(d)
			return 0, link.ErrReopened
		}
	}
}

// Disconnected reports whether the device is away.
func (p *Port) Disconnected() bool { return p.device() == nil && p.life.Err() == nil }

func (p *Port) lost() error {
	return fault.Passing(fault.WriteFailed, "%s is disconnected; it is reopened when it is back, so try again then", p.name)
}

// Write implements link.Transport. It keeps the driver's queue short, so that it returns when the
// bytes are really out and a ctrl+c is never stuck behind seconds of them.
func (p *Port) Write(ctx context.Context, data []byte) (int, error) {
	d := p.device()
	if d == nil {
		return 0, p.lost()
	}
	step := max(16, p.mode.BaudRate/200)
	if p.charDelay > 0 {
		step = 1
	}
	sent := 0
	for sent < len(data) {
		n, err := link.WriteFile(ctx, d.data, data[sent:min(len(data), sent+step)])
		if sent += n; err != nil {
			return sent, cmp.Or(context.Cause(ctx), p.lost())
		}
		for err == nil && d.unsent() > 0 {
			err = delay.For(ctx, max(time.Millisecond, time.Duration(d.unsent())*p.charTime()))
		}
		if err == nil && p.charDelay > 0 {
			err = delay.For(ctx, p.charDelay)
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil && sent < len(data) {
			return sent, err
		}
	}
	return sent, nil
}

func (p *Port) charTime() time.Duration { return 11 * time.Second / time.Duration(p.mode.BaudRate) }

// Pace implements link.Pacer.
func (p *Port) Pace() (gap, roundTrip time.Duration) {
	gap = usbLatency + 4*p.charTime()
	return gap, 2 * gap
}

// Signal sends "break", or turns "dtr" or "rts" off for a moment.
func (p *Port) Signal(_ context.Context, name string) error {
	pulse := func(set func(bugst.Port, bool) error) func(bugst.Port) error {
		return func(port bugst.Port) error {
			if err := set(port, false); err != nil {
				return err
			}
			time.Sleep(pulseLength) // never cut short: the line must not be left off
			return set(port, true)
		}
	}
	do := map[string]func(bugst.Port) error{
		"break": func(port bugst.Port) error { return port.Break(breakLength) },
		"dtr":   pulse(bugst.Port.SetDTR),
		"rts":   pulse(bugst.Port.SetRTS),
	}[name]
	if do == nil {
		return link.ErrNoSuchSignal
	}
	d := p.device()
	if d == nil {
		return p.lost()
	}
	if err := d.signal(do); err != nil {
		return fault.New(fault.WriteFailed, "%s can't signal %s (%v); its adapter may lack that line", p.name, name, err)
	}
	return nil
}

// Resize implements link.Transport. A serial line can't tell the device.
func (*Port) Resize(int, int) error { return nil }

// ExitCode implements link.Transport.
func (*Port) ExitCode() (int, bool) { return 0, false }

// Close implements link.Transport.
func (p *Port) Close() {
	p.end()
	p.replace(nil)
}

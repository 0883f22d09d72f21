// Package serial is the transport for a console: a serial port of this machine, or one behind a console server.
// It outlives the device being unplugged, and the connection being lost.
package serial

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	bugst "go.bug.st/serial"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/telnet"
	"pty-mcp/vt"
)

const (
	// usbLatency is how long common USB adapters hold bytes back.
	usbLatency  = 16 * time.Millisecond
	reopenEvery = 200 * time.Millisecond
	// maxBackOff is the longest pause between tries at a console server. A longer one would miss much of a boot.
	maxBackOff  = 3 * time.Second
	breakLength = 500 * time.Millisecond
	pulseLength = 100 * time.Millisecond
)

var newlines = map[string]vt.Newline{"": vt.NewlineGuess, "\n": vt.NewlineLF, "\r": vt.NewlineCR, "\r\n": vt.NewlineCRLF}

// connection is one opening of the port: a device or a remote.
type connection interface {
	io.Reader
	Write(ctx context.Context, data []byte) (int, error)
	// Resize never blocks.
	Resize(rows, cols int)
	Close()

	// setMode is given a mode in which only the speed is new.
	setMode(ctx context.Context, mode bugst.Mode) error
	setFlowControl(ctx context.Context, kind string) error
	sendBreak(ctx context.Context) error
	// pulse takes "dtr" or "rts" from its level for a moment.
	pulse(ctx context.Context, name string, level bool) error
	pace() link.Pace
}

type size struct{ rows, cols int }

// Port is an open console.
type Port struct {
	traits link.Traits
	// address is zero for a port of this machine.
	address telnet.Address
	life    context.Context
	end     context.CancelFunc
	// These belong to the reader. lastWords is the output of the latest reopening, if that failed, and unread is the rest of it.
	backOff           time.Duration
	openedAt          time.Time
	lastWords, unread []byte

	// configuring is held during a change of settings, so that a reopening can't miss one.
	configuring sync.Mutex

	mu     sync.Mutex
	config Config
	size   size
	// current is nil while disconnected. latest is then the one before.
	current, latest connection
	// unannounced is set from when the device is back until the reader has had time to hear of it.
	unannounced bool
}

// Open opens the port. The caller must Close it.
func Open(ctx context.Context, c Config, rows, cols int) (*Port, error) {
	enter, enterErr := link.LineEnding("line_ending", c.LineEnding)
	received, receivedErr := link.LineEnding("receive_line_ending", c.ReceiveLineEnding)
	_, modeErr := c.mode(runtime.GOOS)
	err := cmp.Or(enterErr, receivedErr, modeErr)
	p := &Port{config: c, size: size{rows, cols}}
	if err == nil && c.OnNetwork() {
		p.address, err = telnet.Parse(c.Device)
	}
	if err != nil {
		return nil, err
	}
	p.traits = link.Traits{Type: "serial", Target: c.Device, Names: p.names(), Enter: enter, Newline: newlines[received], Console: true}
	p.current, p.traits.Warning, err = p.connect(ctx)
	switch {
	case err != nil && c.OnNetwork():
		return nil, fault.New(fault.SerialOpenFailed, "open %.200q: %v", c.Device, err)
	case err != nil:
		return nil, fault.New(fault.SerialOpenFailed, "open %.200q: %v. Ports present: %s", c.Device, err, portsPresent())
	}
	p.latest = p.current
	p.life, p.end = context.WithCancel(context.Background())
	return p, nil
}

func (p *Port) names() []string {
	names := []string{p.config.Device}
	if p.config.OnNetwork() {
		names = append(names, p.address.Names()...)
	} else if actual, err := filepath.EvalSymlinks(p.config.Device); err == nil {
		names = append(names, actual)
	}
	return slices.Compact(names)
}

func (p *Port) settings() (Config, size) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.config, p.size
}

func (p *Port) connect(ctx context.Context) (_ connection, warning string, err error) {
	p.configuring.Lock()
	c, size := p.settings()
	p.configuring.Unlock()
	if c.OnNetwork() {
		return openRemote(ctx, p.address, c, size)
	}
	mode, _ := c.mode(runtime.GOOS) // checked when it was set
	return openLocal(ctx, c, mode)
}

// Traits implements link.Transport.
func (p *Port) Traits() link.Traits { return p.traits }

func (p *Port) connection() connection {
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

// replace makes c the connection, unless the port has been closed.
func (p *Port) replace(c connection) {
	p.mu.Lock()
	old := p.current
	if p.current = c; c != nil && p.life.Err() != nil {
		old, p.current = c, nil
	} else if c != nil {
		p.latest = c
		c.Resize(p.size.rows, p.size.cols) // in case that has changed while it was being opened
	}
	p.mu.Unlock()
	if old != nil {
		old.Close()
	}
}

// Read implements link.Transport. While the device is away, it keeps trying to reopen it.
func (p *Port) Read(buffer []byte) (int, error) {
	p.setUnannounced(false)
	if n := copy(buffer, p.unread); n > 0 {
		p.unread = p.unread[n:]
		return n, nil
	}
	if c := p.connection(); c != nil {
		if n, _ := c.Read(buffer); n > 0 {
			return n, nil
		}
		p.replace(nil) // at once, so that the device can come back under the same name
	}
	// A server that keeps hanging up is spared like one that keeps refusing.
	if time.Since(p.openedAt) > maxBackOff {
		p.backOff = 0
	}
	for {
		if p.backOff = min(max(reopenEvery, 2*p.backOff), maxBackOff); p.address == (telnet.Address{}) {
			p.backOff = reopenEvery
		}
		if delay.For(p.life, p.backOff) != nil {
			return 0, io.EOF
		}
		if news := p.reopen(); news != nil {
			p.openedAt = time.Now()
			return 0, news
		}
	}
}

// reopen tries once, and returns nil if there is no news. A server that hangs up at once may have passed on a panic, so its
// output is kept, unless it repeats that of the try before, as "Port already in use" does.
func (p *Port) reopen() (news error) {
	if p.address == (telnet.Address{}) && !mayBeBack(p.traits.Target) {
		return nil
	}
	c, _, err := p.connect(p.life)
	if err == nil {
		p.lastWords = nil
		p.setUnannounced(true)
		p.replace(c)
		return link.ErrReopened
	}
	var words []byte
	if failure, ok := errors.AsType[*telnet.OpeningError](err); ok {
		words = failure.Output
	}
	if !slices.Equal(words, p.lastWords) {
		p.lastWords, p.unread = words, words
	}
	if len(p.unread) > 0 {
		return link.ErrGoneAgain
	}
	return nil
}

// Disconnected reports whether the device is away.
func (p *Port) Disconnected() bool { return p.connection() == nil && p.life.Err() == nil }

func (p *Port) lost() error {
	if p.life.Err() != nil {
		return fault.New(fault.SessionClosed, "the session has been closed")
	}
	if ptys.MatchString(p.traits.Target) {
		return fault.New(fault.WriteFailed, "%s has closed, and a pseudo-terminal never comes back; open a new session", p.traits.Target)
	}
	return fault.Passing(fault.WriteFailed, "%s is disconnected; it is reopened when it is back, so try again then", p.traits.Target)
}

// Write implements link.Transport.
func (p *Port) Write(ctx context.Context, data []byte) (int, error) {
	config, _ := p.settings()
	return p.write(ctx, data, config.CharDelay)
}

// WriteUnpaced implements link.Pauser.
func (p *Port) WriteUnpaced(ctx context.Context, data []byte) (int, error) {
	return p.write(ctx, data, 0)
}

func (p *Port) write(ctx context.Context, data []byte, charDelay time.Duration) (int, error) {
	c := p.connection()
	if c == nil {
		return 0, p.lost()
	}
	step := len(data)
	if charDelay > 0 {
		step = 1
	}
	sent := 0
	for sent < len(data) {
		n, err := c.Write(ctx, data[sent:sent+step])
		if sent += n; errors.Is(err, errHeld) {
			return sent, fault.Passing(fault.WriteFailed, "%v", err)
		} else if err != nil {
			return sent, cmp.Or(context.Cause(ctx), p.lost())
		}
		if charDelay > 0 {
			if err := delay.For(ctx, charDelay); err != nil && sent < len(data) {
				return sent, err
			}
		}
	}
	return sent, nil
}

// Pace implements link.Pacer.
func (p *Port) Pace() (gap, roundTrip time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pace := p.latest.pace()
	return pace.Gap, pace.RoundTrip
}

// Signal sends "break", or takes "dtr" or "rts" from its level for a moment.
func (p *Port) Signal(ctx context.Context, name string) error {
	config, _ := p.settings()
	off, isLine := map[string]bool{"dtr": config.DTROff, "rts": config.RTSOff}[name]
	c := p.connection()
	switch {
	case !isLine && name != "break":
		return link.ErrNoSuchSignal
	case c == nil:
		return p.lost()
	case isLine:
		return p.failure("signal "+name, c.pulse(ctx, name, !off))
	}
	return p.failure("send a break", c.sendBreak(ctx))
}

// Configure implements link.Configurer. If the speed is taken and the flow control is not, the speed stays.
func (p *Port) Configure(ctx context.Context, change link.LineChange) error {
	if p.address.Scheme == telnet.Telnet || p.address.Scheme == telnet.Raw {
		return link.ErrNoLine
	}
	p.configuring.Lock()
	defer p.configuring.Unlock()
	want, _ := p.settings()
	want.BaudRate, want.FlowControl = cmp.Or(change.BaudRate, want.BaudRate), cmp.Or(change.FlowControl, want.FlowControl)
	mode, err := want.mode(runtime.GOOS)
	if err != nil {
		return err
	}
	c := p.connection()
	if c == nil {
		return p.lost()
	}
	if change.BaudRate != 0 {
		if err := c.setMode(ctx, mode); err != nil {
			return p.failure("change its speed", err)
		}
		p.mu.Lock()
		p.config.BaudRate = want.BaudRate
		p.mu.Unlock()
	}
	if change.FlowControl != "" {
		if err := c.setFlowControl(ctx, want.FlowControl); err != nil {
			return p.failure("change its flow control", err)
		}
		p.mu.Lock()
		p.config.FlowControl = want.FlowControl
		p.mu.Unlock()
	}
	return nil
}

// failure gives a connection's error, which may be nil, a code.
func (p *Port) failure(action string, err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || err == nil {
		return err
	}
	if errors.Is(err, telnet.ErrLost) {
		return p.lost()
	}
	return fault.New(fault.WriteFailed, "%s can't %s: %v", p.traits.Target, action, err)
}

// Resize implements link.Transport.
func (p *Port) Resize(rows, cols int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size = (size{rows, cols}); p.current != nil {
		p.current.Resize(rows, cols)
	}
	return nil
}

// ExitCode implements link.Transport.
func (*Port) ExitCode() (int, bool) { return 0, false }

// Close implements link.Transport.
func (p *Port) Close() {
	p.end()
	p.replace(nil)
}

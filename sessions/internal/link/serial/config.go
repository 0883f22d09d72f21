package serial

import (
	"cmp"
	"strings"
	"time"

	bugst "go.bug.st/serial"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
)

const defaultBaudRate = 9600

// Config holds the line settings. Zero values mean 9600 8N1, or what a console server has, with Enter sent as CR.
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

// parityName spells out a parity that is given by its letter.
func (c Config) parityName() string {
	name := strings.ToLower(c.Parity)
	return cmp.Or(map[string]string{"n": "none", "o": "odd", "e": "even", "m": "mark", "s": "space"}[name], name)
}

// mode refuses settings that can't be applied on a system, which is named as in runtime.GOOS.
func (c Config) mode(system string) (bugst.Mode, error) {
	parities := map[string]bugst.Parity{
		"": bugst.NoParity, "none": bugst.NoParity, "odd": bugst.OddParity, "even": bugst.EvenParity, "mark": bugst.MarkParity, "space": bugst.SpaceParity,
	}
	stops := map[float64]bugst.StopBits{0: bugst.OneStopBit, 1: bugst.OneStopBit, 2: bugst.TwoStopBits}
	parity, parityKnown := parities[c.parityName()]
	stop, stopKnown := stops[c.StopBits]
	mode := bugst.Mode{BaudRate: cmp.Or(c.BaudRate, defaultBaudRate), DataBits: cmp.Or(c.DataBits, 8), Parity: parity, StopBits: stop}
	if err := (link.LineChange{BaudRate: c.BaudRate, FlowControl: c.FlowControl}).Check(); err != nil {
		return mode, err
	}
	switch {
	case c.RTSOff && c.FlowControl == link.FlowRTSCTS:
		return mode, fault.New(fault.InvalidParams, "flow_control rtscts drives RTS, so rts can't be false with it")
	case mode.DataBits < 5 || mode.DataBits > 8:
		return mode, fault.New(fault.InvalidParams, "data_bits must be 5 to 8")
	case system != "linux" && !c.OnNetwork() && (!parityKnown || parity == bugst.MarkParity || parity == bugst.SpaceParity):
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

func charTime(baudRate int) time.Duration { return 11 * time.Second / time.Duration(baudRate) }

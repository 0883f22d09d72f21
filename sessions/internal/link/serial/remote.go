package serial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	bugst "go.bug.st/serial"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/telnet"
)

// packetLatency is how long ser2net holds bytes back to fill a packet.
const packetLatency = 20 * time.Millisecond

// remote is one connection to a port behind a console server.
type remote struct {
	*telnet.Conn
	scheme string
	// baudRate is the best that is known of the server's port.
	baudRate atomic.Int64
}

// valueNames has, for the settings that are no plain numbers, the name of each of RFC 2217's values from 1 on.
var valueNames = map[telnet.Setting][]string{
	telnet.Parity:      {"none", "odd", "even", "mark", "space"},
	telnet.FlowControl: {link.FlowNone, link.FlowXONXOFF, link.FlowRTSCTS},
}

var settingNames = map[telnet.Setting]string{
	telnet.BaudRate: "baud_rate", telnet.DataBits: "data_bits", telnet.Parity: "parity", telnet.StopBits: "stop_bits", telnet.FlowControl: "flow_control",
}

// valueOf gives RFC 2217's value for a name, and zero for none.
func valueOf(setting telnet.Setting, name string) int {
	return 1 + slices.Index(valueNames[setting], name)
}

func nameOf(setting telnet.Setting, value int) string {
	if names := valueNames[setting]; value >= 1 && value <= len(names) {
		return names[value-1]
	}
	return strconv.Itoa(value)
}

// openRemote connects. What c leaves out stays as the server has it, since its owner has set the port up for the device.
func openRemote(ctx context.Context, address telnet.Address, c Config, size size) (_ connection, warning string, err error) {
	conn, err := telnet.Dial(ctx, address, size.rows, size.cols)
	if err != nil {
		return nil, "", err
	}
	r := &remote{Conn: conn, scheme: address.Scheme}
	r.baudRate.Store(int64(cmp.Or(c.BaudRate, defaultBaudRate)))
	if r.scheme != telnet.RFC2217 {
		if c != (Config{Device: c.Device, LineEnding: c.LineEnding, ReceiveLineEnding: c.ReceiveLineEnding, CharDelay: c.CharDelay}) {
			warning = r.scheme + ":// can't set the line, so its speed, framing, flow control, DTR and RTS are the server's; rfc2217:// can"
		}
		return r, warning, nil
	}
	if warning, err = r.setUp(ctx, c); err != nil {
		return nil, "", conn.Abandon(err)
	}
	return r, warning, nil
}

func (r *remote) setUp(ctx context.Context, c Config) (warning string, err error) {
	for line, off := range map[telnet.Line]bool{telnet.DTR: c.DTROff, telnet.RTS: c.RTSOff} {
		if off {
			err = cmp.Or(err, r.SetLine(ctx, line, false))
		}
	}
	values := [...]int{
		telnet.BaudRate: c.BaudRate, telnet.DataBits: c.DataBits, telnet.StopBits: int(c.StopBits),
		telnet.Parity: valueOf(telnet.Parity, c.parityName()), telnet.FlowControl: valueOf(telnet.FlowControl, c.FlowControl),
	}
	var doubts []string
	for setting := telnet.BaudRate; setting <= telnet.FlowControl && err == nil; setting++ {
		if values[setting] == 0 && setting != telnet.BaudRate { // the speed is asked for, since waits depend on it
			continue
		}
		var doubt string
		if doubt, err = r.set(ctx, setting, values[setting]); doubt != "" {
			doubts = append(doubts, doubt)
		}
	}
	return strings.Join(doubts, "; "), err
}

// set changes a setting, and says what is wrong if the server doesn't confirm it.
func (r *remote) set(ctx context.Context, setting telnet.Setting, value int) (doubt string, err error) {
	confirmed, err := r.Set(ctx, setting, value)
	if setting == telnet.BaudRate && confirmed > 0 {
		r.baudRate.Store(int64(max(50, confirmed)))
	}
	switch {
	case err != nil || value == 0 || confirmed == value:
		return "", err
	case confirmed == 0:
		return fmt.Sprintf("the server did not confirm %s %s", settingNames[setting], nameOf(setting, value)), nil
	}
	return fmt.Sprintf("the server has set %s to %s, not %s", settingNames[setting], nameOf(setting, confirmed), nameOf(setting, value)), nil
}

func (r *remote) change(ctx context.Context, setting telnet.Setting, value int) error {
	doubt, err := r.set(ctx, setting, value)
	if doubt != "" {
		return fault.New(fault.WriteFailed, "%s; its port may not take that", doubt)
	}
	return err
}

func (r *remote) setMode(ctx context.Context, mode bugst.Mode) error {
	return r.change(ctx, telnet.BaudRate, mode.BaudRate)
}

func (r *remote) setFlowControl(ctx context.Context, kind string) error {
	return r.change(ctx, telnet.FlowControl, valueOf(telnet.FlowControl, kind))
}

func (r *remote) sendBreak(ctx context.Context) error {
	switch r.scheme {
	case telnet.RFC2217:
		return r.Pulse(ctx, telnet.BreakLine, false, breakLength)
	case telnet.Telnet:
		return r.Break(ctx)
	}
	return fault.New(fault.InvalidParams, "tcp:// carries only bytes; a break needs telnet:// or rfc2217://")
}

func (r *remote) pulse(ctx context.Context, name string, level bool) error {
	if r.scheme != telnet.RFC2217 {
		return fault.New(fault.InvalidParams, "%s:// has no modem lines; %s needs rfc2217:// or a serial port", r.scheme, name)
	}
	return r.Pulse(ctx, map[string]telnet.Line{"dtr": telnet.DTR, "rts": telnet.RTS}[name], level, pulseLength)
}

func (r *remote) pace() link.Pace {
	gap := usbLatency + packetLatency + 4*charTime(int(r.baudRate.Load())) + r.RoundTrip/2
	return link.Pace{Gap: gap, RoundTrip: 2*gap + r.RoundTrip}
}

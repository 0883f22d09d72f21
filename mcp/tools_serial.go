package mcp

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/sessions"
)

func serialTool() *tool {
	return declare(spec{
		name:        "create_serial_session",
		title:       "Open a console",
		description: "Open a serial console (default 9600 8N1). Send an empty input to wake its prompt. A failure lists the ports.",
	}, createSerialSession)
}

type serialArgs struct {
	openArgs
	Device            string  `arg:"device,required" help:"/dev/ttyUSB0, or telnet://, rfc2217:// or tcp://HOST:PORT"`
	BaudRate          int     `arg:"baud_rate"`
	DataBits          int     `arg:"data_bits" help:"5 to 8"`
	Parity            string  `arg:"parity" enum:"none,odd,even,mark,space" help:"mark and space need Linux"`
	StopBits          float64 `arg:"stop_bits" help:"1 or 2"`
	FlowControl       string  `arg:"flow_control" enum:"none,rtscts,xonxoff"`
	DTR               *bool   `arg:"dtr" help:"Level at opening; default true"`
	RTS               *bool   `arg:"rts" help:"Likewise"`
	LineEnding        string  `arg:"line_ending" help:"Sent for Enter; default \\r"`
	ReceiveLineEnding string  `arg:"receive_line_ending" help:"\\n or \\r, if the device ends lines with only that"`
	CharDelayMs       float64 `arg:"char_delay_ms" help:"Pause after each byte sent"`
}

func (a *serialArgs) line() (line sessions.SerialOptions, err error) {
	line = sessions.SerialOptions{
		Device: a.Device, BaudRate: a.BaudRate, DataBits: a.DataBits, Parity: a.Parity, StopBits: a.StopBits,
		FlowControl: a.FlowControl, DTROff: a.DTR != nil && !*a.DTR, RTSOff: a.RTS != nil && !*a.RTS,
		LineEnding: a.LineEnding, ReceiveLineEnding: a.ReceiveLineEnding, CharDelay: duration(a.CharDelayMs, time.Millisecond),
	}
	if !line.OnNetwork() {
		line.Device, err = localPath("device", a.Device)
	}
	return line, err
}

func createSerialSession(ctx context.Context, c *call, a *serialArgs) (sessions.Opened, error) {
	options, optionsErr := a.options(c)
	line, lineErr := a.line()
	if err := cmp.Or(optionsErr, lineErr); err != nil {
		return sessions.Opened{}, err
	}
	return c.service.manager.OpenSerial(ctx, options, line)
}

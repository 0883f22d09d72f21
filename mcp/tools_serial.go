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
	Device            string  `arg:"device,required" help:"Such as /dev/ttyUSB0"`
	BaudRate          int     `arg:"baud_rate"`
	DataBits          int     `arg:"data_bits" help:"5 to 8"`
	Parity            string  `arg:"parity" enum:"none,odd,even,mark,space" help:"mark and space need Linux"`
	StopBits          float64 `arg:"stop_bits" help:"1 or 2"`
	LineEnding        string  `arg:"line_ending" help:"Sent for Enter; default \\r"`
	ReceiveLineEnding string  `arg:"receive_line_ending" help:"\\n or \\r, if the device ends lines with only that"`
	CharDelayMs       float64 `arg:"char_delay_ms" help:"Pause after each byte sent"`
}

func createSerialSession(ctx context.Context, c *call, a *serialArgs) (sessions.Opened, error) {
	options, optionsErr := a.options(c)
	device, deviceErr := localPath("device", a.Device)
	if err := cmp.Or(optionsErr, deviceErr); err != nil {
		return sessions.Opened{}, err
	}
	return c.service.manager.OpenSerial(ctx, options, sessions.SerialOptions{
		Device: device, BaudRate: a.BaudRate, DataBits: a.DataBits, Parity: a.Parity, StopBits: a.StopBits,
		LineEnding: a.LineEnding, ReceiveLineEnding: a.ReceiveLineEnding, CharDelay: duration(a.CharDelayMs, time.Millisecond),
	})
}

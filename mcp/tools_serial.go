package mcp

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func serialTool() *tool {
	return declare(spec{
		name:        "create_serial_session",
		title:       "Open a console",
		description: "Open a serial console (default 9600 8N1, or its server's). Send an empty input to wake its prompt. A bad path lists the ports.",
	}, createSerialSession)
}

type serialArgs struct {
	openArgs
	persistArgs
	Host              string  `arg:"host" help:"SSH host that has the port; implies persistent"`
	AITmuxPath        string  `arg:"ai_tmux_path"`
	Device            string  `arg:"device" help:"/dev/ttyUSB0, or telnet://, rfc2217:// or tcp://HOST:PORT"`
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
	switch {
	case a.Device == "" && a.Reattach == "":
		err = fault.New(fault.InvalidParams, "device is required")
	case !line.OnNetwork() && a.Host == "":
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
	if a.inDaemon() {
		return a.openInDaemon(ctx, c, options, line)
	}
	return openHere(ctx, c, options, line)
}

func (a *serialArgs) inDaemon() bool { return a.wanted() || a.Host != "" }

// login leaves all else to the ssh config, since each argument costs context in every conversation.
func (a *serialArgs) login() *loginArgs { return &loginArgs{AITmuxPath: a.AITmuxPath} }

func (a *serialArgs) openInDaemon(ctx context.Context, c *call, options sessions.Options, line sessions.SerialOptions) (sessions.Opened, error) {
	place, err := a.login().place(c, a.Host)
	if err != nil {
		return sessions.Opened{}, err
	}
	opened, err := c.service.daemons.OpenSpec(ctx, c.service.manager, place, options, sessions.Spec{Serial: &line}, a.Reattach)
	if fault.Is(err, fault.SSHHostKeyUnknown) {
		c.notes.Warn("this tool doesn't take host_key_fingerprint; give it to list_remote_sessions, and then call this again")
	}
	return opened, err
}

// openHere tells which other session on this machine has the port. A console server may let a second client in.
func openHere(ctx context.Context, c *call, options sessions.Options, line sessions.SerialOptions) (sessions.Opened, error) {
	opened, err := c.service.manager.OpenSerial(ctx, options, line)
	if fault.Is(err, fault.SerialOpenFailed) || err == nil && line.OnNetwork() {
		directory := tmuxd.NewDirectory(tmuxd.Place{})
		defer directory.Close()
		c.notes.Warn(directory.Holder(ctx, line, opened.ID))
	}
	return opened, err
}

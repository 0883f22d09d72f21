package sessions

import (
	"context"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link/serial"
	"pty-mcp/vt"
)

// SerialOptions describe a serial line. Zero values mean 9600 8N1, with Enter sent as CR.
type SerialOptions struct {
	Device   string
	BaudRate int
	DataBits int
	Parity   string
	StopBits float64
	// LineEnding is what Enter sends.
	LineEnding string
	// ReceiveLineEnding is the byte that alone makes a new line. By default a bare LF does, until the
	// device first sends a CR or moves the cursor.
	ReceiveLineEnding string
	CharDelay         time.Duration
}

// lineEnding reads a line ending, which models also spell with a backslash or by name.
func lineEnding(argument, value string) (string, error) {
	ending, ok := map[string]string{
		"": "", "\r": "\r", "\n": "\n", "\r\n": "\r\n", `\r`: "\r", `\n`: "\n", `\r\n`: "\r\n", "cr": "\r", "lf": "\n", "crlf": "\r\n",
	}[strings.ToLower(value)]
	if !ok {
		return "", fault.New(fault.InvalidParams, `%s must be \r, \n or \r\n, not %.20q`, argument, value)
	}
	return ending, nil
}

// OpenSerial opens a serial port.
func (m *Manager) OpenSerial(ctx context.Context, o Options, line SerialOptions) (Opened, error) {
	enter, err := lineEnding("line_ending", line.LineEnding)
	if err != nil {
		return Opened{}, err
	}
	received, err := lineEnding("receive_line_ending", line.ReceiveLineEnding)
	if err != nil {
		return Opened{}, err
	}
	newline := map[string]vt.Newline{"": vt.NewlineGuess, "\n": vt.NewlineLF, "\r": vt.NewlineCR, "\r\n": vt.NewlineCRLF}[received]
	return m.open(ctx, o, func(int, int) (connection, error) {
		port, err := serial.Open(serial.Config{
			Device: line.Device, BaudRate: line.BaudRate, DataBits: line.DataBits,
			Parity: line.Parity, StopBits: line.StopBits, CharDelay: line.CharDelay,
		})
		return connection{link: port, kind: "serial", target: line.Device, enter: enter, newline: newline}, err
	})
}

// SerialPorts lists the ports that may be opened, without touching them.
func SerialPorts() []string { return serial.Ports() }

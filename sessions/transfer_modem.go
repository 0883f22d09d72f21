package sessions

import (
	"context"
	"io"

	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/modem"
	"pty-mcp/sessions/internal/rawline"
	"pty-mcp/sessions/internal/stream"
)

// requestReach is how much of the latest output is searched for a receiver's request.
const requestReach = 64

// byModem talks XMODEM or YMODEM to a program that an earlier input has started.
func (t *transferring) byModem() (err error) {
	s := t.session
	if err := carriesEveryByte(s.line); err != nil {
		return err
	}
	var file transfer.File
	var content io.Reader
	if t.Upload {
		if s.monitor.Unlocked(func() { file, content, err = transfer.OneFile(t.Source) }); err != nil {
			return err
		}
	}
	if t.at, err = s.waiter.AwaitDrainedLook(t.ctx); err != nil {
		return err
	}
	if err := t.mayBeAtModem(); err != nil {
		return err
	}
	o := modem.Options{Batch: t.Method == transfer.YMODEM, BaudRate: s.line.BaudRate, Pace: s.link.Pace()}
	var warning string
	err = s.withRawLine(t.ctx, t.typist.Place, func(ctx context.Context, line *rawline.Line) (_ []byte, err error) {
		if !t.Upload {
			warning, err = modem.Receive(ctx, line, o, t.Sink)
			return nil, err
		}
		s.monitor.Lock()
		earlier := t.latestOutput() // only now is it sure to join up with what the line brings
		s.monitor.Unlock()
		warning, err = modem.Send(ctx, line, o, earlier, file, content)
		return nil, err
	})
	if err == nil {
		t.warn(warning)
	}
	return err
}

func carriesEveryByte(line SerialOptions) error {
	switch {
	case line.FlowControl == link.FlowXONXOFF:
		return transfer.Failed("flow_control xonxoff takes two byte values for itself, and xmodem and ymodem need all, so nothing was typed; set it to none with configure_session")
	case line.DataBits != 0 && line.DataBits < 8:
		return transfer.Failed("xmodem and ymodem need 8 data bits and this line has %d, so nothing was typed; use method shell, or set both ends to 8", line.DataBits)
	}
	return nil
}

// mayBeAtModem refuses where something else is plainly reading the keys. A receiver's first words can look like a prompt.
func (t *transferring) mayBeAtModem() error {
	at, typed := t.at, t.session.keyboard.Line().Typed > 0
	// A kernel reports any program that reads as asking for input, and a sender or a receiver reads too.
	onlyReads := at.State == InputPrompt && !inLineMode(at) && (t.Upload || at.Prompt == "")
	wantsKeys := at.State == AtPrompt || at.Asks() && !onlyReads || at.Painted
	switch {
	case !t.Upload && (wantsKeys || typed):
		return modem.ErrNoSender
	case t.Upload && (typed || at.State == AtPrompt && at.Marked || wantsKeys && !modem.Asks(t.latestOutput())):
		return modem.ErrNoReceiver
	}
	return nil
}

// latestOutput returns the end of what has answered the latest input. It is empty if the kernel says that no receiver printed it.
func (t *transferring) latestOutput() []byte {
	s, now := t.session.stream, t.at
	// The mode is read anew, because a receiver that was still starting at the last look may have asked since.
	now.Facts.Canonical = t.session.link.Kernel.Flags().Canonical
	if inLineMode(now) {
		return nil
	}
	return s.RawPage(max(s.Start(), s.Last().LastKey, s.End()-requestReach), requestReach)
}

func inLineMode(at stream.Situation) bool { return at.Facts.Canonical && !at.Facts.Far() }

package sessions

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
)

// IsAt reports whether a session's target is this Device, under any of its names. It doesn't touch the port.
func (o SerialOptions) IsAt(target string) bool {
	if o.OnNetwork() { // one port may be reached by several protocols
		_, address, _ := strings.Cut(o.Device, "://")
		_, other, _ := strings.Cut(target, "://")
		return strings.EqualFold(address, other)
	}
	ours, ourErr := os.Stat(o.Device)
	theirs, theirErr := os.Stat(target)
	return o.Device == target || cmp.Or(ourErr, theirErr) == nil && os.SameFile(ours, theirs)
}

// unmetSettings returns a warning about the settings that a caller has given and the session doesn't have, or "".
func (s *Session) unmetSettings(encoding string, wanted SerialOptions) string {
	var own []string
	note := func(name string, differs bool, value any) {
		if differs {
			own = append(own, fmt.Sprint(name, " ", value))
		}
	}
	if target := s.link.Traits().Target; wanted.Device != "" && !wanted.IsAt(target) {
		return fmt.Sprintf("this session is on %s, not on %.200s; check that it is the right one before you type", target, wanted.Device)
	}
	if s.restored {
		return ""
	}
	if encoding != "" {
		given, err := charset.Find(encoding)
		note("encoding", err != nil || given != s.link.Codec.Encoding(), s.link.Codec.Encoding())
	}
	if line := s.line; line.Device != "" {
		baud, bits, stop := cmp.Or(line.BaudRate, 9600), cmp.Or(line.DataBits, 8), cmp.Or(line.StopBits, 1)
		parity, flow := cmp.Or(line.Parity, "none"), cmp.Or(line.FlowControl, link.FlowNone)
		note("baud_rate", cmp.Or(wanted.BaudRate, baud) != baud, baud)
		note("data_bits", cmp.Or(wanted.DataBits, bits) != bits, bits)
		note("parity", !strings.EqualFold(cmp.Or(wanted.Parity, parity)[:1], parity[:1]), parity) // its first letter names it too
		note("stop_bits", cmp.Or(wanted.StopBits, stop) != stop, stop)
		note("flow_control", cmp.Or(wanted.FlowControl, flow) != flow, flow)
		note("dtr", wanted.DTROff && !line.DTROff, true)
		note("rts", wanted.RTSOff && !line.RTSOff, true)
		note("line_ending", otherEnding(wanted.LineEnding, s.link.Enter()), fmt.Sprintf("%q", s.link.Enter()))
		note("receive_line_ending", otherEnding(wanted.ReceiveLineEnding, line.ReceiveLineEnding), fmt.Sprintf("%q", line.ReceiveLineEnding))
		note("char_delay_ms", cmp.Or(wanted.CharDelay, line.CharDelay) != line.CharDelay, line.CharDelay.Seconds()*1000)
	}
	if len(own) == 0 {
		return ""
	}
	return "the session keeps its own " + strings.Join(own, ", ") + "; configure_session changes baud_rate, flow_control and encoding"
}

// otherEnding reports whether a line ending is given, and is no spelling of own.
func otherEnding(given, own string) bool {
	wanted, err := link.LineEnding("", given)
	have, _ := link.LineEnding("", own) // it was checked at opening
	return err != nil || cmp.Or(wanted, have) != have
}

package sessions

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/link/telnet"
)

// IsAt reports whether a session's target is this Device, under any of its names. It doesn't touch the port.
func (o SerialOptions) IsAt(target string) bool {
	if o.OnNetwork() { // one port may be reached by several protocols
		ours, ourErr := telnet.Parse(o.Device)
		theirs, theirErr := telnet.Parse(target)
		return cmp.Or(ourErr, theirErr) == nil && ours.SamePort(theirs)
	}
	ours, ourErr := os.Stat(o.Device)
	theirs, theirErr := os.Stat(target)
	return o.Device == target || cmp.Or(ourErr, theirErr) == nil && os.SameFile(ours, theirs)
}

// unmetSettings returns a warning about the settings that a caller has given and the session doesn't have, or "".
func (s *Session) unmetSettings(encoding string, wanted SerialOptions) string {
	var own []string
	note := func(name string, unmet bool, value string) {
		if unmet {
			own = append(own, name+" "+value)
		}
	}
	if target := s.link.Traits().Target; wanted.Device != "" && !wanted.IsAt(target) {
		if wanted.OnNetwork() && strings.Contains(wanted.Device, "@") { // it may hold a password
			wanted.Device = "the address given"
		}
		return fmt.Sprintf("this session is on %s, not on %.200s; check that it is the right one before you type", target, wanted.Device)
	}
	if s.restored {
		return ""
	}
	if encoding != "" {
		given, err := charset.Find(encoding)
		note("encoding", err != nil || given != s.link.Codec.Encoding(), s.link.Codec.Encoding().String())
	}
	if line := s.line; line.Device != "" {
		if !line.OnNetwork() { // there, what was left out is as the server has it
			line.BaudRate, line.DataBits, line.StopBits = cmp.Or(line.BaudRate, 9600), cmp.Or(line.DataBits, 8), cmp.Or(line.StopBits, 1)
			line.Parity, line.FlowControl = cmp.Or(line.Parity, "none"), cmp.Or(line.FlowControl, link.FlowNone)
		}
		initial := func(parity string) string { return strings.ToLower(parity[:min(1, len(parity))]) } // that names it too
		note("baud_rate", differs(wanted.BaudRate, line.BaudRate), orServers(line.BaudRate))
		note("data_bits", differs(wanted.DataBits, line.DataBits), orServers(line.DataBits))
		note("parity", differs(initial(wanted.Parity), initial(line.Parity)), orServers(line.Parity))
		note("stop_bits", differs(wanted.StopBits, line.StopBits), orServers(line.StopBits))
		note("flow_control", differs(wanted.FlowControl, line.FlowControl), orServers(line.FlowControl))
		note("dtr", wanted.DTROff && !line.DTROff, "true")
		note("rts", wanted.RTSOff && !line.RTSOff, "true")
		note("line_ending", otherEnding(wanted.LineEnding, s.link.Enter()), fmt.Sprintf("%q", s.link.Enter()))
		note("receive_line_ending", otherEnding(wanted.ReceiveLineEnding, line.ReceiveLineEnding), fmt.Sprintf("%q", line.ReceiveLineEnding))
		note("char_delay_ms", differs(wanted.CharDelay, line.CharDelay), fmt.Sprint(line.CharDelay.Seconds()*1000))
	}
	if len(own) == 0 {
		return ""
	}
	return "the session keeps its own " + strings.Join(own, ", ") + "; configure_session changes baud_rate, flow_control and encoding"
}

// differs reports whether a setting is given, and is not the session's own.
func differs[T comparable](given, own T) bool { return cmp.Or(given, own) != own }

func orServers[T comparable](setting T) string {
	if setting == *new(T) {
		return "(the server's)"
	}
	return fmt.Sprint(setting)
}

// otherEnding reports whether a line ending is given, and is no spelling of own.
func otherEnding(given, own string) bool {
	wanted, err := link.LineEnding("", given)
	have, _ := link.LineEnding("", own) // it was checked at opening
	return err != nil || differs(wanted, have)
}

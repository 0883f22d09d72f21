package serial

import (
	"fmt"
	"testing"
	"time"

	"github.com/creack/pty"
	bugst "go.bug.st/serial"

	"pty-mcp/internal/fault"
)

// modemLines stands in for the hardware that a pty lacks.
type modemLines struct {
	bugst.Port
	events string
}

func (m *modemLines) note(what string, on bool) error {
	m.events += fmt.Sprint(what, "=", on, " ")
	return nil
}
func (m *modemLines) SetDTR(on bool) error      { return m.note("dtr", on) }
func (m *modemLines) SetRTS(on bool) error      { return m.note("rts", on) }
func (m *modemLines) Break(time.Duration) error { return m.note("break", true) }
func (*modemLines) ResetOutputBuffer() error    { return nil }
func (*modemLines) Close() error                { return nil }

func TestSettingsAndSignalsReachThePort(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _, openControl = master.Close(), slave.Close(), openLine }()
	t.Setenv("PTY_MCP_SERIAL_ALLOW", slave.Name())
	lines := &modemLines{}
	var mode bugst.Mode
	openControl = func(_ string, m *bugst.Mode) (bugst.Port, error) {
		mode = *m
		return lines, nil
	}
	port, err := Open(t.Context(), Config{Device: slave.Name(), BaudRate: 300, DataBits: 7, Parity: "Even", StopBits: 2, DTROff: true}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"dtr", "rts", "break"} {
		if err := port.Signal(t.Context(), name); err != nil {
			t.Error(err)
		}
	}
	port.Close()
	if mode != (bugst.Mode{BaudRate: 300, DataBits: 7, Parity: bugst.EvenParity, StopBits: bugst.TwoStopBits}) ||
		lines.events != "dtr=false dtr=true dtr=false rts=false rts=true break=true " {
		t.Errorf("mode %+v, events %q", mode, lines.events)
	}
	if gap, _ := port.Pace(); gap < 4*10*time.Second/300 {
		t.Errorf("a gap of %v is less than four characters", gap)
	}
	if _, err := port.Write(t.Context(), []byte("x")); !fault.Is(err, fault.SessionClosed) {
		t.Errorf("writing after Close gave %v", err)
	}
}

func TestOnlyLinuxHasMarkAndSpaceParity(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "freebsd"} {
		for _, parity := range []string{"mark", "S"} {
			if _, err := (Config{Parity: parity}).mode(system); fault.Is(err, fault.InvalidParams) == (system == "linux") {
				t.Errorf("parity %s on %s gave %v", parity, system, err)
			}
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []Config{
		{BaudRate: 1}, {DataBits: 9}, {Parity: "evn"}, {StopBits: 3}, {StopBits: 1.5}, {CharDelay: time.Hour},
		{FlowControl: "cts"}, {FlowControl: "rtscts", RTSOff: true}, {Device: "ssh://r1"},
	} {
		if _, err := Open(t.Context(), c, 24, 80); !fault.Is(err, fault.InvalidParams) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

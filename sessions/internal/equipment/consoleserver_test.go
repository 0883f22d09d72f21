package equipment_test

import (
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestConsoleServerConformance(t *testing.T) {
	for _, scheme := range termtest.Schemes {
		t.Run(scheme, func(t *testing.T) {
			testenv.Home(t)
			t.Setenv("PTY_MCP_SERIAL_ALLOW", "") // restored last, since the wires restore it in any order
			termtest.ConformanceAtOnce(t, func(t *testing.T) termtest.Term {
				return termtest.OnConsoleOf(t, exec.Command("bash"), func(line sessions.SerialOptions) termtest.Term {
					line.Device = termtest.NewConsoleServer(t, scheme, line.Device).Device
					return termtest.Serial(t, termtest.WithHooks, line)
				}).Await(sessions.AtPrompt)
			})
		})
	}
}

func TestConsoleServerIsReconnected(t *testing.T) {
	wire := termtest.NewWire(t)
	server := termtest.NewConsoleServer(t, "rfc2217", wire.Path)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: server.Device})
	server.Stop()
	testenv.Eventually(t, "the loss", func() bool { return s.Now().Disconnected })
	_, err := s.Try(sessions.Input{Text: "lost"})
	if e := termtest.Refused(t, fault.WriteFailed, err); !e.Retryable || !s.Now().IsAlive {
		t.Errorf("got %+v", e)
	}
	server.Start(t)
	testenv.Eventually(t, "the return", func() bool { return !s.Now().Disconnected })
	_, _ = wire.WriteString("back\r\nok> ")
	r := s.Await(sessions.AtPrompt).Unread().Is(sessions.AtPrompt)
	r.Check(r.Reconnected && strings.TrimSpace(r.Output) == "back", "reconnected, and the new output")
}

func TestRulesKnowAConsoleByItsHost(t *testing.T) {
	server := termtest.NewConsoleServer(t, "telnet", termtest.NewWire(t).Path)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: server.Device})
	for _, target := range []string{"127.0.0.1", server.Device} {
		s.Under(termtest.RulesFile(termtest.Rule{Target: target, Action: "deny"}), nil).Forbidden(sessions.Input{Text: "reload"})
	}
}

func TestAddressIsKnownInEverySpelling(t *testing.T) {
	for device, same := range map[string]bool{
		"telnet://ts1": true, "TCP://TS1.:23/": true, "rfc2217://ts1:023": true, "telnet://ts1:24": false, "telnet://ts2": false, "tcp://": false,
	} {
		if line := (sessions.SerialOptions{Device: device}); line.IsAt("telnet://ts1:23") != same || line.IsAt("/dev/ttyS0") {
			t.Errorf("%s is mistaken", device)
		}
	}
}

func TestConnectionThatDoesNotStayIsExplained(t *testing.T) {
	listener := termtest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: "tcp://" + listener.Addr().String()})
	_ = termtest.Must(listener.Accept())(t).Close()
	go func() {
		for _, words := range []string{"Oops\r\n", "Kernel panic\r\n"} {
			if c, err := listener.Accept(); err == nil {
				_, _ = io.WriteString(c, words)
				_ = c.Close()
			}
		}
	}()
	if m := s.Find("Kernel panic"); strings.Count(m.Warning, "ended at once") != 1 {
		t.Errorf("got %+v", m)
	}
}

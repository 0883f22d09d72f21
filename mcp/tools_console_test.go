package mcp

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

func TestPersistentConsole(t *testing.T) {
	s, collector := auditedService(t)
	wire := termtest.NewWire(t)
	runDaemon(t)
	c, device := connect(t, s), `"device":"`+wire.Path+`"`
	c.refused(c.start("create_serial_session", `{"persistent":true}`), fault.InvalidParams, "device is required")
	c.call("create_serial_session", `{`+device+`,"name":"board","persistent":true,"timeout_ms":1}`, `"type":"remote"`)
	c.call("detach_session", `{"session_id":"board"}`)
	termtest.Must(wire.WriteString("Kernel panic\r\n"))(t)
	c.call("list_remote_sessions", `{}`, `"target":"`+wire.Path+`"`)
	for _, persistent := range []string{"true", "false"} {
		c.refused(c.start("create_serial_session", `{`+device+`,"persistent":`+persistent+`}`), fault.SerialOpenFailed, `("board") has this port; reattach`)
	}
	c.call("create_serial_session", `{"session_id":"board"}`)
	c.call("read_output", `{"session_id":"board","wait_for":"panic","timeout":60}`, `"matched":true`)
	c.refused(c.start("configure_session", `{"session_id":"board"}`), fault.InvalidParams, "nothing to change")
	c.call("configure_session", `{"session_id":"board","baud_rate":57600,"encoding":"gbk"}`, `{"success":true}`)
	collector.recorded(`"type":"remote","target":"` + wire.Path + `","tool":"configure_session","cmd":"baud_rate=57600 encoding=gbk"`)
	c.call("close_session", `{"session_id":"board"}`)
	c.call("create_serial_session", `{`+device+`,"timeout_ms":1}`, `"type":"serial"`)
}

func TestChangeKeepsItsPlaceAmongInputs(t *testing.T) {
	for _, persistent := range []string{"false", "true"} {
		t.Run(persistent, func(t *testing.T) {
			s := testService(t)
			wire := termtest.NewWire(t)
			runDaemon(t)
			c := connect(t, s)
			c.call("create_serial_session", `{"device":"`+wire.Path+`","name":"s","timeout_ms":1,"persistent":`+persistent+`}`)
			termtest.Must(wire.WriteString("sw# "))(t)
			var calls []string
			for _, encoding := range []string{"latin1", "cp437", "utf-8"} {
				calls = append(calls, c.start("configure_session", `{"session_id":"s","encoding":"`+encoding+`"}`),
					c.start("send_input", `{"session_id":"s","input":"é","timeout":60}`))
			}
			keys := bufio.NewReader(wire)
			for _, want := range []string{"\xe9", "\x82", "é"} {
				if got := termtest.Must(keys.ReadString('\r'))(t); strings.TrimSuffix(got, "\r") != want {
					t.Errorf("the device received %q, want %q", got, want)
				}
				termtest.Must(wire.WriteString("\r\nsw# "))(t)
			}
			for _, id := range calls {
				c.expect(id)
			}
			c.call("close_session", `{"session_id":"s"}`)
		})
	}
}

func TestPersistentConsoleBehindAServer(t *testing.T) {
	s := testService(t)
	server := termtest.NewConsoleServer(t, "rfc2217", termtest.NewWire(t).Path)
	setRules(t, s, termtest.Rule{Target: "127.0.0.1", Command: "^reload", Action: "deny"})
	runDaemon(t)
	c, args := connect(t, s), `"device":"`+server.Device+`","timeout_ms":1`
	c.call("create_serial_session", `{`+args+`,"name":"sw","persistent":true}`)
	c.refused(c.start("send_input", `{"session_id":"sw","input":"reload","timeout":60}`), fault.NotAllowed, "reload")
	c.refused(c.start("create_serial_session", `{`+args+`,"persistent":true}`), fault.SerialOpenFailed, `("sw") has this port`)
	c.call("create_serial_session", `{`+args+`,"session_id":"sw","baud_rate":9600}`, "keeps its own baud_rate (the server's)")
	c.call("configure_session", `{"session_id":"sw","baud_rate":38400}`)
	c.call("create_serial_session", `{`+args+`,"session_id":"sw","baud_rate":9600}`, "keeps its own baud_rate 38400")
	// Whether this one fails depends on when the server hangs up on it.
	if got := termtest.Show(c.result(c.start("create_serial_session", `{`+args+`}`))); !strings.Contains(got, "has this port") {
		t.Errorf("got %s", got)
	}
	c.call("close_session", `{"session_id":"sw"}`)
}

func TestConsoleOnAnUnknownHostIsAuditedAndSaysHowToTrustIt(t *testing.T) {
	s, collector := auditedService(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	testenv.Write(t, os.Getenv("HOME")+"/lab_known", "")
	c := connect(t, s)
	c.refused(c.start("create_serial_session", `{"host":"lab","device":"~/board"}`), fault.SSHHostKeyUnknown, "give it to list_remote_sessions")
	collector.recorded(`"type":"remote","target":"lab:~/board","tool":"create_serial_session"`)
}

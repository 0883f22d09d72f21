package mcp

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the tool schemas")

func TestToolSchemas(t *testing.T) {
	const snapshot = "../testdata/tools.json"
	c := connect(t, testService(t))
	listed := c.reply(c.request("tools/list", "{}")).Result
	if len(listed) >= 18000 {
		t.Errorf("the list takes %d bytes of every conversation", len(listed))
	}
	for _, tool := range allTools() {
		if tool.title == "" {
			t.Errorf("%s has no title", tool.name)
		}
	}
	var got bytes.Buffer
	if err := json.Indent(&got, append(listed, '\n'), "", "  "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(snapshot, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != testenv.Read(t, snapshot) {
		t.Error("the schemas changed; run go test ./mcp -run TestToolSchemas -update and review the difference")
	}
}

func TestInstructionsFitInTwoKilobytes(t *testing.T) {
	c := connect(t, testService(t))
	hello := c.speak("2025-06-18")
	if got := parse[struct{ Instructions string }](t, hello).Instructions; got == "" || len(got) >= 2000 {
		t.Errorf("the instructions are %d bytes", len(got))
	}
}

func TestSessionLifecycle(t *testing.T) {
	c := connect(t, testService(t))
	c.call("list_sessions", "{}", "[]")
	c.call("create_local_session", `{"name":"s","command":"sh","cwd":"~","env":"{\"N\":21}","rows":"30","timeout_ms":60000}`, `"type":"local"`)
	c.call("send_input", `{"session_id":"s","input":"echo \"<$N&>\" $PWD","timeout_ms":60000,"colour":1}`,
		`"output":"<21&> `+os.Getenv("HOME")+`"`, "unknown arguments: colour")
	c.call("get_session_state", `{"session_id":"s"}`, `"rows":30`, `"cols":120`)
	c.call("resize_session", `{"session_id":"s","rows":20,"cols":70}`, `{"success":true,"rows":20,"cols":70}`)
	c.call("send_input", `{"session_id":"s","input":"stty size","timeout_ms":60000}`, `"output":"20 70"`)
	c.call("list_sessions", "null", `"name":"s"`)
	c.call("close_session", `{"session_id":"s"}`, `{"success":true}`)
	c.refused(c.start("get_screen", `{"session_id":"s"}`), fault.SessionNotFound, "")
}

func TestReadingModes(t *testing.T) {
	c := connect(t, testService(t))
	c.call("create_local_session", `{"name":"s","command":"printf 'a\\n\\033[31mhit\\033[m\\nb\\n'; cat","timeout_ms":1}`)
	c.call("get_screen", `{"session_id":"s","wait_for":"b","timeout":60}`, `"screen":"a\nhit\nb"`, `"matched":true`)
	c.call("get_screen", `{"session_id":"s","format":"ansi"}`, `\u001b[`)
	c.call("get_screen", `{"session_id":"s","wait_until_gone":"hit","timeout":0}`, `"matched":false`)
	c.call("read_output", `{"session_id":"s","since_cursor":0}`, `"output":"a\nhit\nb`, `"has_more":false`)
	c.call("read_output", `{"session_id":"s","since_cursor":"0","raw":true}`, `\u001b[31mhit`)
	c.call("read_output", `{"session_id":"s","wait_for":"hit","context_lines":1}`, `"context":"a\nhit\nb"`)
	c.call("read_output", `{"session_id":"s","timeout":0.1,"raw":true}`, `"output":"b"`, "raw was ignored")
}

func TestInterruptPassesAWaitingInput(t *testing.T) {
	c := connect(t, testService(t))
	c.shell("sh")
	stuck := c.start("send_input", `{"session_id":"s","input":"sh -c 'echo started; exec sleep 600'","timeout_ms":600000}`)
	c.call("get_screen", `{"session_id":"s","wait_for":"(?m)^started","timeout":60}`, `"matched":true`)
	c.call("send_control", `{"session_id":"s","key":"ctrl+c"}`)
	c.expect(stuck, `"at_prompt"`)
}

func TestRefusals(t *testing.T) {
	c := connect(t, testService(t))
	c.shell("sh")
	for _, test := range []struct {
		tool, arguments string
		code            fault.Code
		mention         string
	}{
		{"create_local_session", `{"rows":0}`, fault.InvalidParams, "rows"},
		{"create_local_session", `{"cwd":"~no-such-user/x"}`, fault.InvalidParams, "cwd"},
		{"create_local_session", `{"command":"no-such-program"}`, fault.PTYOpenFailed, ""},
		{"resize_session", `{"session_id":"s","rows":24,"cols":0}`, fault.InvalidParams, "cols"},
		{"send_input", `{"session_id":"s","command":"ls"}`, fault.InvalidParams, "unknown arguments: command"},
		{"send_input", `{"session_id":"s","input":"` + strings.Repeat("x", sessions.MaxInput+1) + `"}`, fault.InputTooLarge, ""},
		{"send_input", `[]`, fault.InvalidParams, "object"},
		{"read_output", `{"session_id":"s","since_cursor":-1}`, fault.InvalidParams, "since_cursor"},
	} {
		c.refused(c.start(test.tool, test.arguments), test.code, test.mention)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	testenv.Need(b, "bash")
	c := connect(b, testService(b))
	c.shell("bash")
	b.ReportAllocs()
	for b.Loop() {
		c.call("send_input", `{"session_id":"s","input":"echo hi"}`, `"output":"hi"`)
	}
}

// BenchmarkDispatch is the share of a round trip that this package and mcp-go take.
func BenchmarkDispatch(b *testing.B) {
	c := connect(b, testService(b))
	b.ReportAllocs()
	for b.Loop() {
		c.call("list_sessions", "{}", "[]")
	}
}

func TestLinesCanBeTypedOneAtATime(t *testing.T) {
	c := connect(t, testService(t))
	c.shell(testenv.Need(t, "bash"))
	c.call("send_input", `{"session_id":"s","timeout_ms":60000,"paste":false,"input":"read n\nAda\necho hi $n"}`, `"output":"hi Ada"`)
	c.call("send_input", `{"session_id":"s","timeout_ms":60000,"stop_on":"^%","input":"echo % no\necho more"}`,
		`"output":"% no"`, `"stopped_at":{"line":1,"text":"echo % no"}`)
	c.call("send_keys", `{"session_id":"s","timeout_ms":60000,"keys":"ec"}`, `"pending_input":"ec"`)
	c.call("get_session_state", `{"session_id":"s"}`, `"pending_input":"ec"`)
}

package recipes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pty-mcp/internal/testkit/credtest"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

func TestEveryTool(t *testing.T) {
	testenv.Need(t, "bash")
	testenv.Home(t)
	askpass(t)
	startDaemon(t)
	sshtest.Serve(t, "firewall", firewall)
	port := serialSwitch(t)
	a := &agent{t: t}
	a.start()

	a.call("create_local_session", `{"name":"sh","persistent":true}`)
	a.call("read_output", `{"session_id":"sh"}`).at("box$")
	a.call("resize_session", `{"session_id":"sh","rows":30,"cols":100}`).succeeds()
	a.call("send_input", `{"session_id":"sh","input":"stty size"}`).prints("30 100").exits(0)
	a.call("send_keys", `{"session_id":"sh","keys":"echo ac<Left>b<Enter>","wait_for":"^abc$"}`).matches()
	r := a.call("get_screen", `{"session_id":"sh","format":"png"}`).has("30 100")
	r.check(len(r.attached) == 1, "one more block")
	picture, ok := r.attached[0].(*mcp.ImageContent)
	r.check(ok, "an image")
	termtest.Must(png.Decode(bytes.NewReader(picture.Data)))(t)
	a.call("get_session_state", `{"session_id":"sh"}`).has(`"cols":100`)
	a.call("run_command", `{"sessions":["sh"],"command":"echo hi >file; cat file"}`).has(`"output":"hi"`)
	a.call("transfer_file", `{"session_id":"sh","direction":"download","remote_path":"file","local_path":"copy"}`).has(`"bytes":3`)
	a.call("wait_for_sessions", `{"timeout":0.1}`).has(`"timed_out":true`)
	a.call("configure_session", `{"session_id":"sh","encoding":"latin1"}`).succeeds()
	a.mayWarn = true // that no viewer is open
	a.call("ask_person", `{"session_id":"sh","message":"Anybody there?","timeout":0.1}`).has(`"timed_out":true`)
	a.mayWarn = false
	id := a.call("list_sessions", `{}`).only("sh")
	a.call("detach_session", `{"session_id":"sh"}`).succeeds()
	r = a.call("list_remote_sessions", `{}`)
	r.check(r.only("sh") == id, id)

	a.call("create_ssh_session", `{"host":"firewall","name":"fw"}`)
	a.call("select_option", `{"session_id":"fw","option":"Device Management"}`).is("menu")
	a.call("close_session", `{"session_id":"fw"}`).succeeds()

	a.call("create_serial_session", fmt.Sprintf(`{"device":%q,"name":"sw","timeout_ms":1}`, port))
	a.call("send_control", `{"session_id":"sw","key":"enter"}`).is("input_prompt")
	logIn := func(tool, args string) {
		a.call("send_input", `{"session_id":"sw","input":"admin"}`).is("password_prompt")
		a.call(tool, args).succeeds()
		a.call("read_output", `{"session_id":"sw","wait_for":"switch#$"}`).matches()
		a.call("send_input", `{"session_id":"sw","input":"exit"}`).is("input_prompt")
	}
	a.call("prepare_secret", `{"session_id":"sw"}`).succeeds()
	logIn("send_secret", `{"session_id":"sw"}`)
	box := credtest.Seal(t, a.call("get_credential_bundle", `{}`).Bundle, password)
	logIn("inject_secret", fmt.Sprintf(`{"pty_session_id":"sw","sealed_box":%s}`, termtest.Must(json.Marshal(box))(t)))

	listed := map[string]bool{}
	for tool, err := range a.server.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		listed[tool.Name] = true
		if !slices.ContainsFunc(a.calls, func(r answer) bool { return r.tool == tool.Name }) {
			t.Errorf("%s was not called", tool.Name)
		}
	}
	for _, r := range a.calls {
		r.check(listed[r.tool], "a tool that is listed").check(!strings.Contains(r.text, password), "no password")
	}
}

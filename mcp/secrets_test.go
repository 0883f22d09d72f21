package mcp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/credtest"
	"pty-mcp/internal/testkit/testenv"
)

const askForPassword = `"read -rsp 'Password: ' p; echo; echo got $p ${#p}"`

func TestSecretTools(t *testing.T) {
	const password = "walnut-9-Lantern"
	asked := filepath.Join(t.TempDir(), "asked")
	t.Setenv("PTY_MCP_ASKPASS", testenv.Write(t, asked+".sh", "#!/bin/sh\necho \"$1\" >>"+asked+"\necho "+password+"\n"))
	c := connect(t, testService(t))
	id := c.shell(testenv.Need(t, "bash"))
	on := func(rest string) string { return fmt.Sprintf(`{"session_id":%q%s}`, id, rest) }
	arrives := func(tool, arguments, answer string) {
		t.Helper()
		c.call("send_input", on(`,"timeout_ms":60000,"input":`+askForPassword), `"awaiting_secret":true`)
		c.call(tool, arguments, answer)
		c.call("read_output", on(`,"timeout":60`), `"output":"got **************** 16"`)
	}
	c.refused(c.start("send_secret", on("")), fault.NotAwaitingSecret, "at_prompt")
	arrives("send_secret", on(`,"prompt":"For the lab"`), `{"success":true,"length":16}`)
	c.call("prepare_secret", on(`,"prompt":"For later"`), `{"success":true,"buffered":true}`)
	arrives("send_secret", on(`,"prompt":"Never shown"`), `"length":16`)
	if got := testenv.Read(t, asked); !strings.Contains(got, "For the lab") || !strings.Contains(got, "Password:") || strings.Contains(got, "Never") {
		t.Errorf("the person was asked %q", got)
	}

	box, _ := json.Marshal(credtest.Seal(t, parse[bundleIssued](t, c.call("get_credential_bundle", `{}`)).Bundle, password))
	inject := on(`,"sealed_box":` + string(box))
	c.refused(c.start("inject_secret", inject), fault.NotAwaitingSecret, "at_prompt")
	arrives("inject_secret", inject, `{"success":true}`)
	c.call("send_input", on(`,"timeout_ms":60000,"input":`+askForPassword))
	c.refused(c.start("inject_secret", inject), fault.CredentialRejected, "")
}

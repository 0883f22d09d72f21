package tmuxd

import (
	"os"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestFarSessionFollowsTheSSHConfig(t *testing.T) {
	home := testenv.Home(t)
	runDaemon(t, 0)
	sshtest.Sshd(t, "lab", "AcceptEnv FROM_CONFIG")
	config := os.Getenv("PTY_MCP_SSH_CONFIG")
	testenv.Write(t, config, "SetEnv FROM_CONFIG=one\nLocalForward 1 a:2\n"+testenv.Read(t, config))
	testenv.Write(t, home+"/work/file", "")
	a := newAgent(t, "lab")
	program := sessions.LocalOptions{Dir: "~/work", Env: map[string]string{"GIVEN": "two"}}
	opened, err := a.pool.Open(t.Context(), a.manager, a.place, sessions.Options{Timeout: testenv.Patience}, program, "")
	termtest.Wrap(t, a.manager, opened, err).Line("echo $FROM_CONFIG $GIVEN *").Prints("one two file")
	if !strings.Contains(opened.Warning, "LocalForward") {
		t.Errorf("the warning is %q", opened.Warning)
	}
}

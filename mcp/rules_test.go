package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

func setRules(t *testing.T, s *service, list ...termtest.Rule) {
	WithRules(termtest.Must(rules.Parse("rules.toml", []byte(termtest.RulesFile(list...))))(t))(s)
}

func TestWhatAToolStartsIsJudged(t *testing.T) {
	s := testService(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	setRules(t, s, termtest.Rule{Target: "local", Command: "^touch ", Action: "deny"}, termtest.Rule{Target: "127.*", Action: "deny"})
	c := connect(t, s)
	for _, call := range [][2]string{
		{"create_local_session", `{"command":"cd && touch ran"}`},
		{"create_local_session", `{"command":"touch ~/ran","persistent":true}`},
		{"list_remote_sessions", `{"ai_tmux_path":"/usr/bin/touch"}`},
		{"create_serial_session", `{"device":"/dev/ttyUSB0","persistent":true,"ai_tmux_path":"/usr/bin/touch"}`},
		{"create_serial_session", `{"device":"/dev/ttyUSB0","host":"lab","ai_tmux_path":"/usr/bin/touch"}`},
		{"create_ssh_session", `{"host":"lab","command":"touch ~/ran"}`},
		{"create_ssh_session", `{"host":"lab","persistent":true,"ai_tmux_path":"/usr/bin/touch"}`},
		{"list_remote_sessions", `{"host":"lab","ai_tmux_path":"/usr/bin/touch"}`},
	} {
		c.refused(c.start(call[0], call[1]), fault.NotAllowed, "touch")
	}
	testenv.Need(t, "bash")
	c.refused(c.start("create_ssh_session", `{"host":"lab","cwd":"/","timeout":60}`), fault.NotAllowed, "hooks")
	c.call("create_ssh_session", `{"host":"lab","timeout":60}`, `"at_prompt"`) // looking always passes
	if _, err := os.Stat(filepath.Join(os.Getenv("HOME"), "ran")); err == nil {
		t.Error("a command ran")
	}
}

func TestDecisionsAreAudited(t *testing.T) {
	s, collector := auditedService(t)
	setRules(t, s, termtest.Rule{Command: "^echo ", Action: "allow"}, termtest.Rule{Command: "^true ", Action: "ask"}, termtest.Rule{Action: "deny"})
	t.Setenv("PTY_MCP_CONFIRM", testenv.Write(t, t.TempDir()+"/confirm", "#!/bin/sh\ncase $1 in *'true wanted'*) exit 0; esac; exit 1\n"))
	c := connect(t, s)
	c.call("create_local_session", `{"name":"s","timeout":60}`, `"at_prompt"`)
	send := func(input string) string { return c.start("send_input", `{"session_id":"s","timeout":60,`+input+`}`) }
	c.expect(send(`"input":"echo hi"`))
	c.expect(send(`"input":"true wanted"`))
	c.refused(send(`"input":"true unwanted"`), fault.NotAllowed, "line 5")
	c.refused(send(`"input":"echo typed ahead\rhunter2\r","raw":true`), fault.NotAllowed, "line 8")
	c.refused(send(`"input":"last one"`), fault.NotAllowed, "line 8")
	log := collector.recorded(`"cmd":"last one","raw":false,"decision":"denied","rule":8`)
	for _, want := range []string{`"echo hi","raw":false,"decision":"allowed","rule":2`, `"true wanted","raw":false,"decision":"approved"`, `"true unwanted","raw":false,"decision":"declined"`} {
		if strings.Count(log, `"target":"local","tool":"rules","cmd":`+want) != 1 || strings.Contains(log, "hunter2") {
			t.Errorf("want %s once, and no password, in %s", want, log)
		}
	}
}

package sshconfig

import (
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestIgnoredSettings(t *testing.T) {
	home := testenv.Home(t)
	t.Setenv("PTY_MCP_SSH_CONFIG", "")
	// What Debian, Red Hat and macOS set for every host.
	testenv.Write(t, home+"/etc/ssh_config", "Host *\nSendEnv LANG LC_*\nHashKnownHosts yes\nGSSAPIAuthentication yes\nForwardX11Trusted yes\n")
	for config, want := range map[string]string{
		"": "",
		"ControlMaster auto\nUseKeychain yes\nForwardX11 no\nRequestTTY force\nLocalCommand id\nHost other\nTunnel yes": "",
		"DynamicForward 1080\nClearAllForwardings yes":                                                                  "",
		"GSSAPIAuthentication yes\nRemoteForward 1 a:2":                                                                 "GSSAPIAuthentication RemoteForward",
		"LocalCommand id\nPermitLocalCommand yes\nSessionType none":                                                     "LocalCommand SessionType",
	} {
		testenv.Write(t, home+"/.ssh/config", config)
		h, err := resolve(t.Context(), Target{Host: "lab"}, home+"/etc")
		if got := strings.Join(slices.Concat(h.IgnoredForLogin, h.IgnoredForSession), " "); err != nil || got != want {
			t.Errorf("%q gave %q, %v", config, got, err)
		}
	}
}

func TestOurTokenIsNeverSent(t *testing.T) {
	home := testenv.Home(t)
	t.Setenv("PTY_MCP_SSH_CONFIG", testenv.Write(t, home+"/config", "SendEnv PTY_MCP_AUDIT_T*\nSetEnv TERM=vt100"))
	t.Setenv(neverSent, "made-up")
	if h, err := Resolve(t.Context(), Target{Host: "lab"}); err != nil || h.Term != "vt100" || !slices.Equal(h.Env, []Variable{{"TERM", "vt100"}}) {
		t.Errorf("got %+v, %v", h.Env, err)
	}
}

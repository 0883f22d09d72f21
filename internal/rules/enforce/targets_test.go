package enforce

import (
	"fmt"
	"testing"

	"pty-mcp/internal/call/gate"
)

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		name, state string
		logins      []string
		whereAfter  int
		want        string
	}{
		{"no login", "at_prompt", []string{"man ssh"}, 0, "[[local box]]"},
		{"a router, while where is still this machine", "at_prompt", []string{"ssh admin@r1"}, 0, "[[r1]]"},
		{"a shell with hooks", "at_prompt", []string{"ssh db"}, 1, "[[db box]]"},
		{"a command that runs in that shell", "running", []string{"ssh db"}, 1, "[[db box]]"},
		{"a login that may end before the keys are read", "running", []string{"ssh r1"}, 0, "[[local box] [r1]]"},
		{"a login that something follows", "at_prompt", []string{"ssh r1; sh"}, 0, "[[local box] [r1]]"},
		{"two logins", "at_prompt", []string{"ssh jump", "telnet r1"}, 1, "[[r1]]"},
	} {
		p := gate.Proposal{State: c.state, Place: gate.Place{Names: []string{gate.Local}, Logins: c.logins, Where: "ada@box", WhereAfter: c.whereAfter}}
		if got := fmt.Sprint(targetsOf(p)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

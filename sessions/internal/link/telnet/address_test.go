package telnet

import (
	"strings"
	"testing"

	"pty-mcp/internal/fault"
)

// FuzzAddress checks that the name by which rules know a console leads to the same port.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"telnet://R1.lab.", "rfc2217://[fe80::1%25Eth0]:2001/", "tcp://10.0.0.1:07", "tcp://ada:hunter2@r1:1", "tcp://::1:5", "telnet://.", "telnet://r1.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, device string) {
		a, err := Parse(device)
		if err != nil {
			if !fault.Is(err, fault.InvalidParams) || strings.Contains(err.Error(), "hunter2") {
				t.Fatal(err)
			}
			return
		}
		name := a.Names()[0]
		again, err := Parse(strings.ReplaceAll(name, "%", "%25"))
		if err != nil || !again.SamePort(a) || again.Names()[0] != name || a.Port < 1 || a.Port > 65535 {
			t.Fatalf("%q is %+v, named %q, which is %+v: %v", device, a, name, again, err)
		}
	})
}

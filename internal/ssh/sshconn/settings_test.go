package sshconn

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
)

func TestBindAddressIsTheSource(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has only one loopback address")
	}
	probe.Close()
	interfaces := must(net.Interfaces())
	loopback := interfaces[slices.IndexFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback != 0 })]
	for setting, want := range map[string]string{"BindAddress 127.0.0.2": "127.0.0.2:", "BindInterface " + loopback.Name: "127.0.0.1:"} {
		l := newLab(t)
		l.configuration = setting
		l.startTrusted()
		l.connects(Options{})
		if from := (<-l.connections).RemoteAddr().String(); !strings.HasPrefix(from, want) {
			t.Errorf("with %s it came from %s", setting, from)
		}
	}
}

func TestConfigCanForbidPasswords(t *testing.T) {
	for _, setting := range []string{"BatchMode yes", "NumberOfPasswordPrompts 0", "PasswordAuthentication no"} {
		l := newLab(t)
		l.server.PublicKeyCallback, l.configuration = nil, setting
		l.takePassword("sesame")
		l.startTrusted()
		l.refuses(Options{Asker: askFunc(func(Question) ([]byte, error) { return []byte("sesame"), nil })}, fault.SSHAuthFailed)
	}
}

func TestWarningNamesWhatIsIgnored(t *testing.T) {
	l := newLab(t)
	l.configuration = "LocalForward 1 a:2\nHost lab\nProxyJump one\nRemoteCommand top\nHost one\nPKCS11Provider /p.so"
	l.startTrusted()
	const want = "ignored in the SSH config: LocalForward, PKCS11Provider (for one)"
	if c := l.connects(Options{}); c.Warning(false) != want || c.Warning(true) != want+", RemoteCommand" {
		t.Errorf("got %q and %q", c.Warning(false), c.Warning(true))
	}
	if err := os.Chmod(l.home+"/id", 0o644); err != nil {
		t.Fatal(err)
	}
	if got := l.connects(Options{}).Warning(false); strings.Count(got, "chmod 600") != 1 {
		t.Errorf("got %q", got)
	}
}

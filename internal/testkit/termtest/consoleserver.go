package termtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// Schemes are the ways to reach a console server.
var Schemes = []string{"telnet", "rfc2217", "tcp"}

// ConsoleServer is a real ser2net in front of one tty. It takes one client at a time, and opens the tty, at 9600 8N1,
// only while it has one.
type ConsoleServer struct {
	// Device is its address, as a serial session takes it.
	Device string
	// Stop ends it, as the end of the test does.
	Stop func()

	config string
	port   int
}

// NewConsoleServer starts ser2net with one of Schemes.
func NewConsoleServer(t testing.TB, scheme, tty string) *ConsoleServer {
	t.Helper()
	probe := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := probe.Addr().String()
	_ = probe.Close()
	framing := map[string]string{"telnet": "telnet,", "rfc2217": "telnet(rfc2217),"}[scheme]
	// chardelay would hold output back to fill packets, for up to 20 ms.
	config := fmt.Sprintf("connection: &c\n  accepter: %stcp,%s\n  connector: serialdev,%s,9600n81,local\n  options:\n    chardelay: false\n",
		framing, strings.Replace(address, ":", ",", 1), tty)
	s := &ConsoleServer{Device: scheme + "://" + address, port: probe.Addr().(*net.TCPAddr).Port, config: testenv.Write(t, filepath.Join(t.TempDir(), "ser2net.yaml"), config)}
	s.Start(t)
	return s
}

// Start starts the server again after Stop, and returns once it listens.
func (s *ConsoleServer) Start(t testing.TB) {
	t.Helper()
	const sockets = "/proc/net/tcp"
	if _, err := os.Stat(sockets); err != nil {
		t.Skip("only Linux says when ser2net listens")
	}
	dir := filepath.Dir(s.config)
	server := exec.Command(testenv.Need(t, "ser2net"), "-n", "-u", "-c", s.config, "-P", filepath.Join(dir, "pid"))
	server.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	s.Stop = sync.OnceFunc(func() { _, _ = server.Process.Kill(), server.Wait() })
	t.Cleanup(s.Stop)
	// A trial connection would use up the one place for a client, and empty the tty.
	entry := fmt.Sprintf(":%04X 00000000:0000 0A", s.port)
	testenv.Eventually(t, "ser2net listening", func() bool { return strings.Contains(string(Must(os.ReadFile(sockets))(t)), entry) })
}

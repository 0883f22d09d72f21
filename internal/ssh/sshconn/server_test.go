package sshconn

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconfig"
	"pty-mcp/internal/testkit/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type keyPair struct {
	ssh.Signer
	private any
}

func pair(private any) keyPair { return keyPair{must(ssh.NewSignerFromKey(private)), private} }

func newKey() keyPair {
	_, private, _ := ed25519.GenerateKey(nil)
	return pair(private)
}

func (k keyPair) line() string { return string(ssh.MarshalAuthorizedKey(k.PublicKey())) }

func (k keyPair) fingerprint() string { return ssh.FingerprintSHA256(k.PublicKey()) }

// listen serves on loopback until the test ends.
func listen(t *testing.T, network, address string, serve func(net.Conn)) net.Addr {
	l := must(net.Listen(network, address))
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { conn.Close() })
			tasks.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		l.Close()
		tasks.Wait()
	})
	return l.Addr()
}

// lab is a scratch home whose config knows one server as "lab". The server is set up before start.
type lab struct {
	t             *testing.T
	home, known   string
	host, user    keyPair
	server        ssh.ServerConfig
	port          int
	deaf          bool
	connections   chan *ssh.ServerConn
	configuration string
}

func newLab(t *testing.T) *lab {
	l := &lab{t: t, home: testenv.Home(t), host: newKey(), user: newKey(), connections: make(chan *ssh.ServerConn, 64)}
	t.Setenv("SSH_AUTH_SOCK", "")
	l.known = filepath.Join(l.home, "trust", "known_hosts")
	l.server.AddHostKey(l.host)
	l.server.PublicKeyCallback = func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		return verdict(sameKey(key, l.user.PublicKey()))
	}
	l.writeKey("id", l.user, "")
	return l
}

func verdict(ok bool) (*ssh.Permissions, error) {
	if ok {
		return nil, nil
	}
	return nil, errors.New("no")
}

func (l *lab) write(name, content string) string {
	return testenv.Write(l.t, filepath.Join(l.home, name), content)
}

func (l *lab) writeKey(name string, key keyPair, passphrase string) {
	block := must(ssh.MarshalPrivateKey(key.private, ""))
	if passphrase != "" {
		block = must(ssh.MarshalPrivateKeyWithPassphrase(key.private, "", []byte(passphrase)))
	}
	l.write(name, string(pem.EncodeToMemory(block)))
}

func (l *lab) name() string { return fmt.Sprintf("[127.0.0.1]:%d", l.port) }

func (l *lab) trust(content string) { testenv.Write(l.t, l.known, content) }

func (l *lab) startTrusted() {
	l.start()
	l.trust(l.name() + " " + l.host.line())
}

func (l *lab) start() { l.startWith(l.serve) }

func (l *lab) startWith(serve func(net.Conn)) {
	l.port = listen(l.t, "tcp", "127.0.0.1:0", serve).(*net.TCPAddr).Port
	l.t.Setenv("PTY_MCP_SSH_CONFIG", l.write("config", l.configuration+fmt.Sprintf(
		"\nHost *\nHostName 127.0.0.1\nPort %d\nUser me\nIdentityFile %s/id\nUserKnownHostsFile %s\nGlobalKnownHostsFile %[2]s/none\n", l.port, l.home, l.known)))
}

func (l *lab) serve(raw net.Conn) {
	conn, channels, requests, err := ssh.NewServerConn(raw, &l.server)
	if err != nil {
		return
	}
	l.connections <- conn
	if !l.deaf {
		go ssh.DiscardRequests(requests)
	}
	for offer := range channels {
		if l.deaf {
			continue
		}
		channel, requests, err := offer.Accept()
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		if offer.ChannelType() == "direct-tcpip" {
			// Every jump leads back to this server.
			onward := must(net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(raw.LocalAddr().(*net.TCPAddr).Port))))
			go func() { _, _ = io.Copy(onward, channel); onward.Close() }()
			go func() { _, _ = io.Copy(channel, onward); channel.Close() }()
		}
	}
}

func (l *lab) startAgent(keys ...keyPair) {
	ring := agent.NewKeyring()
	for _, key := range keys {
		if err := ring.Add(agent.AddedKey{PrivateKey: key.private}); err != nil {
			l.t.Fatal(err)
		}
	}
	l.t.Setenv("SSH_AUTH_SOCK", listen(l.t, "unix", filepath.Join(l.home, "agent"), func(c net.Conn) { _ = agent.ServeAgent(ring, c) }).String())
}

func (l *lab) dialWithin(o Options, within limits) (*Conn, error) {
	return dial(l.t.Context(), must(route(l.t.Context(), sshconfig.Target{Host: "lab"}, maxJumps)), o, within)
}

func (l *lab) connects(o Options) *Conn {
	l.t.Helper()
	o.Host = "lab"
	c, err := Dial(l.t.Context(), o)
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(c.Close)
	return c
}

func (l *lab) refuses(o Options, code fault.Code, words ...string) {
	l.t.Helper()
	o.Host = "lab"
	c, err := Dial(l.t.Context(), o)
	if err == nil {
		c.Close()
	}
	wantFault(l.t, err, code, words...)
	if o.Password != "" && strings.Contains(err.Error(), o.Password) {
		l.t.Errorf("%q holds the password", err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words ...string) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

type askFunc func(Question) ([]byte, error)

func (f askFunc) Ask(_ context.Context, q Question) ([]byte, error) { return f(q) }

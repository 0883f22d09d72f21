package sshconn

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

func wantEnd(t *testing.T, c *Conn, words ...string) {
	t.Helper()
	select {
	case <-c.Done():
	case <-time.After(testenv.Patience):
	}
	wantFault(t, c.Err(), fault.SSHConnectFailed, words...)
}

func TestLinkOutlivesTheCall(t *testing.T) {
	l := newLab(t)
	l.startTrusted()
	ctx, cancel := context.WithCancel(t.Context())
	c := must(Dial(ctx, Options{Host: "lab"}))
	cancel()
	if _, err := c.NewSession(); err != nil || c.RoundTrip() <= 0 || c.Target != "me@lab" {
		t.Errorf("%s: %v, round trip %v", c.Target, err, c.RoundTrip())
	}
	c.Close()
	c.Close()
	wantFault(t, c.Err(), fault.SessionClosed)
}

func TestJumps(t *testing.T) {
	l := newLab(t)
	l.configuration = "Host lab\nProxyJump one,two\nHost two\nHostKeyAlias two"
	l.startTrusted()
	l.refuses(Options{IgnoreHostKey: true}, fault.SSHHostKeyUnknown, "jump host me@two", l.host.fingerprint())
	<-l.connections
	c := l.connects(Options{HostKeyFingerprint: l.host.fingerprint()})
	must(c.NewSession())
	(<-l.connections).Close()
	wantEnd(t, c)
}

func TestJumpHostGetsNoPassword(t *testing.T) {
	l := newLab(t)
	l.server.PublicKeyCallback = nil
	l.takePassword("sesame")
	l.startTrusted()
	l.refuses(Options{Jump: "one", Password: "sesame"}, fault.SSHAuthFailed, "jump host")
}

func TestJumpLoop(t *testing.T) {
	l := newLab(t)
	l.configuration = "Host lab\nProxyJump one\nHost one\nProxyJump lab"
	l.start()
	l.refuses(Options{}, fault.InvalidParams, "ProxyJump")
}

func TestProxyCommand(t *testing.T) {
	testenv.Need(t, "bash")
	l := newLab(t)
	l.configuration = "ProxyCommand bash " + l.write("proxy", "exec 3<>/dev/tcp/127.0.0.1/$1\ncat <&3 &\ncat >&3\n") + " %p"
	l.startTrusted()
	c := l.connects(Options{})
	must(c.NewSession())
	c.Close()
	// The server sees the end only once both children of the proxy have gone.
	_ = (<-l.connections).Wait()
	l.write("proxy", `printf 'no\033 route' >&2`)
	l.refuses(Options{}, fault.SSHConnectFailed, "ProxyCommand said: no route")
}

func TestLegacyAlgorithms(t *testing.T) {
	l := newLab(t)
	l.server.KeyExchanges, l.server.Ciphers = []string{ssh.InsecureKeyExchangeDH1SHA1}, []string{ssh.InsecureCipherAES128CBC}
	l.startTrusted()
	l.refuses(Options{}, fault.SSHConnectFailed, ssh.InsecureKeyExchangeDH1SHA1, "legacy_algorithms")
	l.connects(Options{LegacyAlgorithms: true})
	l.configuration = "KexAlgorithms +diffie-hellman-group1-sha1\nCiphers aes256-cbc,aes128-cbc"
	l.startTrusted()
	l.connects(Options{})
	l.configuration = "Ciphers aes256-cbc"
	l.startTrusted()
	l.refuses(Options{}, fault.InvalidParams, "Ciphers")
}

func TestSilentPeer(t *testing.T) {
	l := newLab(t)
	ctx, cancel := context.WithCancel(t.Context())
	l.startWith(func(c net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, c)
	})
	_, err := Dial(ctx, Options{Host: "lab"})
	wantFault(t, err, fault.Timeout)
	_, err = l.dialWithin(Options{}, limits{connect: 20 * time.Millisecond})
	wantFault(t, err, fault.SSHConnectFailed, "did not answer")
}

func TestDeadlineStandsStillForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, expired := time.Now(), make(chan time.Time)
		h := &hop{conn: &Conn{life: t.Context()}, deadline: newDeadline(time.Minute, func() { expired <- time.Now() })}
		h.options.Asker = askFunc(func(Question) ([]byte, error) { <-time.After(time.Hour); return nil, nil })
		<-time.After(time.Second)
		must((&login{hop: h}).ask(Other, "Code:", false))
		if got := (<-expired).Sub(start); got != time.Hour+time.Minute {
			t.Errorf("expired after %v", got)
		}
	})
}

func TestDeafHost(t *testing.T) {
	l := newLab(t)
	l.deaf = true
	l.startTrusted()
	c := must(l.dialWithin(Options{}, limits{connect: testenv.Patience, keepalive: 5 * time.Millisecond}))
	defer c.Close()
	wantEnd(t, c, "keepalives")
	c = must(l.dialWithin(Options{}, limits{connect: testenv.Patience, open: 5 * time.Millisecond, keepalive: time.Hour}))
	defer c.Close()
	_, err := c.NewSession()
	wantFault(t, err, fault.SSHConnectFailed, "did not open a session")
}

// mute never answers a request.
type mute struct {
	ssh.Conn
	done <-chan struct{}
}

func (m mute) SendRequest(string, bool, []byte) (bool, []byte, error) {
	<-m.done
	return false, nil, io.EOF
}

func TestDataCountsAsLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, w := &Conn{limits: defaultLimits}, &watchedConn{}
		c.life, c.end = context.WithCancelCause(t.Context())
		defer c.Close()
		c.client = &ssh.Client{Conn: mute{done: c.Done()}}
		c.keepAlive(w)
		for range 20 {
			<-time.After(21 * time.Second)
			w.gotData.Store(true)
		}
		last := time.Now()
		if c.Err() != nil {
			t.Fatal(c.Err())
		}
		wantEnd(t, c, "keepalives")
		if took := time.Since(last); took > 45*time.Second {
			t.Errorf("noticed after %v", took)
		}
	})
}

func TestAgentIsForwardedOnlyIfConfigured(t *testing.T) {
	l := newLab(t)
	l.startAgent(l.user)
	l.startTrusted()
	l.connects(Options{})
	if _, _, err := (<-l.connections).OpenChannel("auth-agent@openssh.com", nil); err == nil {
		t.Error("the agent was forwarded unasked")
	}
	l.configuration = "ForwardAgent yes"
	l.startTrusted()
	must(l.connects(Options{}).NewSession())
	channel, _, err := (<-l.connections).OpenChannel("auth-agent@openssh.com", nil)
	if err != nil {
		t.Fatal(err)
	}
	if keys := must(agent.NewClient(channel).List()); len(keys) != 1 || !sameKey(keys[0], l.user.PublicKey()) {
		t.Errorf("the host saw %v", keys)
	}
}

func TestForeignTextIsBoundedAndInert(t *testing.T) {
	got := plain("a\x1b\u009b\u202e\xff\r\nb" + strings.Repeat("界", 1000))
	if !strings.HasPrefix(got, "a b界") || !strings.HasSuffix(got, "界…") || len(got) > maxForeignText+len("…") {
		t.Errorf("got %q", got)
	}
}

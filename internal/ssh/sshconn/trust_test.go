package sshconn

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/testenv"
)

func certify(key, authority keyPair, kind uint32, principal string) *ssh.Certificate {
	cert := &ssh.Certificate{Key: key.PublicKey(), CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
	return must(cert, cert.SignCert(rand.Reader, authority))
}

func TestKnownHosts(t *testing.T) {
	l := newLab(t)
	authority, stranger := newKey(), newKey()
	rsaKey, certified := pair(must(rsa.GenerateKey(rand.Reader, 2048))), pair(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))
	l.server.AddHostKey(rsaKey.Signer)
	l.server.AddHostKey(must(ssh.NewCertSigner(certify(certified, authority, ssh.HostCert, "127.0.0.*"), certified)))
	l.start()
	name := l.name() + " "
	for title, c := range map[string]struct {
		known string
		code  fault.Code
	}{
		"only ed25519":           {known: name + l.host.line()},
		"only RSA":               {known: name + rsaKey.line()},
		"the certified key":      {known: name + certified.line()},
		"an authority for all":   {known: "@cert-authority * " + authority.line()},
		"hashed":                 {known: knownhosts.HashHostname(l.name()) + " " + l.host.line()},
		"no port":                {known: "127.0.0.1 " + l.host.line()},
		"after malformed lines":  {known: "junk\n@\n|1|x ssh-rsa !\n" + name + l.host.line()},
		"another key on port 22": {"127.0.0.1 " + stranger.line(), fault.SSHHostKeyUnknown},
		"negated":                {"*,!127.0.0.1,!" + name + l.host.line(), fault.SSHHostKeyUnknown},
		"another authority":      {"@cert-authority * " + stranger.line(), fault.SSHHostKeyUnknown},
		"an authority as a key":  {name + authority.line(), fault.SSHHostKeyMismatch},
		"revoked":                {name + l.host.line() + "@revoked * " + l.host.line(), fault.SSHHostKeyMismatch},
		"a revoked authority":    {"@cert-authority * " + authority.line() + "@revoked * " + authority.line(), fault.SSHHostKeyMismatch},
	} {
		t.Run(title, func(t *testing.T) {
			l := &lab{t: t, known: l.known}
			l.trust(c.known)
			if c.code == "" {
				l.connects(Options{})
			} else {
				l.refuses(Options{}, c.code, "SHA256:")
			}
		})
	}
}

func TestFingerprintAcceptsOnlyAnUnknownKey(t *testing.T) {
	l := newLab(t)
	l.start()
	accept := Options{HostKeyFingerprint: l.host.fingerprint()}
	l.refuses(Options{}, fault.SSHHostKeyUnknown, l.host.fingerprint())
	l.refuses(Options{HostKeyFingerprint: l.user.fingerprint()}, fault.SSHHostKeyUnknown, l.host.fingerprint())
	l.connects(Options{IgnoreHostKey: true})
	l.refuses(Options{}, fault.SSHHostKeyUnknown)
	l.connects(accept)
	l.connects(Options{})
	for path, want := range map[string]os.FileMode{l.known: 0o600, filepath.Dir(l.known): 0o700} {
		if got := must(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %v", path, got)
		}
	}
	l.trust(l.name() + " " + l.user.line())
	l.refuses(accept, fault.SSHHostKeyMismatch, l.known+":1")
}

func TestLenientConfigStillRefusesAChangedKey(t *testing.T) {
	for _, setting := range []string{"accept-new", "no"} {
		l := newLab(t)
		l.configuration = "HostKeyAlias Box\nHashKnownHosts yes\nStrictHostKeyChecking " + setting
		l.start()
		l.connects(Options{})
		if got := testenv.Read(t, l.known); !matches(strings.Fields(got)[0], "box") || got[0] != '|' {
			t.Errorf("recorded %q", got)
		}
		l.trust("BOX " + l.user.line())
		l.refuses(Options{}, fault.SSHHostKeyMismatch)
	}
}

func TestRecordingAtOnceAfterAnUnfinishedLine(t *testing.T) {
	l := newLab(t)
	l.trust("# no newline")
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if err := recordHostKey(l.known, "box", l.host.PublicKey(), false); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if got := testenv.Read(t, l.known); got != "# no newline\nbox "+l.host.line() {
		t.Errorf("recorded %q", got)
	}
}

// keyJudge gives one answer about every host key.
type keyJudge struct {
	Asker
	answer error
	asked  []person.Approval
}

func (j *keyJudge) ApproveHostKey(_ context.Context, a person.Approval) error {
	j.asked = append(j.asked, a)
	return j.answer
}

func TestPersonAcceptsUnknownKeysOnTheWholeRoute(t *testing.T) {
	l := newLab(t)
	l.configuration = "Host lab\nProxyJump one\nHost one\nHostKeyAlias one"
	l.start()
	no, yes := &keyJudge{answer: fault.New(fault.NotAllowed, "they said no")}, &keyJudge{}
	l.refuses(Options{Asker: no}, fault.SSHHostKeyUnknown, l.host.fingerprint(), "they said no")
	l.connects(Options{Asker: yes})
	if len(yes.asked) != 2 || yes.asked[0].Target != "jump host me@one" || yes.asked[1].Text != l.name()+" ssh-ed25519 "+l.host.fingerprint() {
		t.Errorf("asked %+v", yes.asked)
	}
	l.connects(Options{})
}

func TestKeysThatAreNeverOffered(t *testing.T) {
	other := newKey()
	for title, c := range map[string]struct {
		config, known, fingerprint string
		code                       fault.Code
	}{
		"strict":              {config: "StrictHostKeyChecking yes", code: fault.SSHHostKeyUnknown},
		"batch":               {config: "BatchMode yes", code: fault.SSHHostKeyUnknown},
		"another fingerprint": {fingerprint: other.fingerprint(), code: fault.SSHHostKeyUnknown},
		"changed":             {known: "* " + other.line(), code: fault.SSHHostKeyMismatch},
		"revoked":             {known: "@revoked * KEY", code: fault.SSHHostKeyMismatch},
	} {
		t.Run(title, func(t *testing.T) {
			l, judge := newLab(t), &keyJudge{}
			l.configuration = c.config
			l.start()
			l.trust(strings.Replace(c.known, "KEY", l.host.line(), 1))
			if l.refuses(Options{Asker: judge, HostKeyFingerprint: c.fingerprint}, c.code); judge.asked != nil {
				t.Errorf("asked %+v", judge.asked)
			}
		})
	}
}

package sshconn

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
)

func strangers() (keys []keyPair) {
	for range 8 {
		keys = append(keys, newKey())
	}
	return keys
}

func (l *lab) takePassword(want string) {
	l.server.PasswordCallback = func(_ ssh.ConnMetadata, got []byte) (*ssh.Permissions, error) { return verdict(string(got) == want) }
}

func TestAnEmptyOrCrowdedAgentHidesNoKey(t *testing.T) {
	for _, keys := range [][]keyPair{nil, strangers()} {
		l := newLab(t)
		l.startAgent(keys...)
		l.startTrusted()
		l.connects(Options{})
	}
}

func TestAgentKeys(t *testing.T) {
	l := newLab(t)
	l.writeKey("id", newKey(), "")
	l.startAgent(l.user)
	l.startTrusted()
	l.connects(Options{})
	l.configuration = "IdentitiesOnly yes"
	l.startTrusted()
	l.refuses(Options{}, fault.SSHAuthFailed, "key_path")
	l.connects(Options{KeyPath: l.write("pick.pub", l.user.line())})
	l.refuses(Options{KeyPath: l.home}, fault.SSHAuthFailed, "not a key file")
}

func TestPasswordBeforeACrowdedAgent(t *testing.T) {
	l := newLab(t)
	l.writeKey("id", newKey(), "")
	l.takePassword("sesame")
	l.startAgent(strangers()...)
	l.startTrusted()
	l.connects(Options{Password: "sesame"})
	l.refuses(Options{Password: "barley"}, fault.SSHAuthFailed)
}

func TestPassphraseOnlyForAnAcceptedKey(t *testing.T) {
	l := newLab(t)
	l.writeKey("id", l.user, "sesame")
	l.writeKey("other", newKey(), "other")
	l.startTrusted()
	answers, asked := [][]byte{[]byte("typo"), []byte("sesame")}, 0
	l.connects(Options{KeyPath: "~/other", Asker: askFunc(func(q Question) ([]byte, error) {
		if q.Target != "me@lab" || !strings.HasSuffix(q.Prompt, "/id:") || q.Echo {
			t.Errorf("asked %+v", q)
		}
		asked++
		return answers[asked-1], nil
	})})
	if left := strings.Trim(string(slices.Concat(answers...)), "\x00"); left != "" {
		t.Errorf("%q was not cleared", left)
	}
	failing := func(code fault.Code) Options {
		return Options{Asker: askFunc(func(Question) ([]byte, error) { return nil, fault.New(code, "no") })}
	}
	l.refuses(Options{}, fault.SSHAuthFailed, "Passphrase", "pty-mcp view")
	l.refuses(failing(fault.SecretUnavailable), fault.SSHAuthFailed, "pty-mcp view")
	l.refuses(failing(fault.SecretCancelled), fault.SecretCancelled)
	l.startAgent(l.user)
	l.connects(failing(fault.SecretCancelled))
}

func TestAKeyThatCannotSignHidesNoOther(t *testing.T) {
	l := newLab(t)
	l.server.PublicKeyCallback = func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return verdict(true) }
	l.writeKey("locked", newKey(), "sesame")
	l.startTrusted()
	l.connects(Options{KeyPath: "~/locked"})
}

func TestUserCertificate(t *testing.T) {
	l, authority := newLab(t), newKey()
	l.server.PublicKeyCallback = (&ssh.CertChecker{IsUserAuthority: func(k ssh.PublicKey) bool { return sameKey(k, authority.PublicKey()) }}).Authenticate
	l.startTrusted()
	l.refuses(Options{}, fault.SSHAuthFailed)
	l.write("id-cert.pub", string(ssh.MarshalAuthorizedKey(certify(l.user, authority, ssh.UserCert, "me"))))
	l.connects(Options{})
}

func TestKeyboardInteractive(t *testing.T) {
	l := newLab(t)
	l.server.PublicKeyCallback = nil
	l.server.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		var got []string
		for _, round := range [][]string{{"One-time\x1b password:"}, nil, {"me@code.example's Password:"}} {
			answers, err := ask("", "", round, make([]bool, len(round)))
			if err != nil {
				return nil, err
			}
			got = append(got, answers...)
		}
		return verdict(slices.Equal(got, []string{"123456", "sesame"}))
	}
	l.startTrusted()
	l.refuses(Options{Password: "sesame"}, fault.SSHAuthFailed, "One-time password:", "pty-mcp view")
	asked := 0
	person := askFunc(func(Question) ([]byte, error) { asked++; return []byte("123456"), nil })
	l.connects(Options{Password: "sesame", Asker: person})
	l.refuses(Options{Password: "barley", Asker: person}, fault.SSHAuthFailed)
	if asked != 2 {
		t.Errorf("asked %d times for two logins", asked)
	}
}

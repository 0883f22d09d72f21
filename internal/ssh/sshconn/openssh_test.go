package sshconn

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
)

// court is a real sshd, known as "lab", with the real ssh to say what a config means. The host has the keys lab_host
// (ed25519, also certified by ca), ec and rsa.
type court struct {
	*testing.T
	home, config string
}

func newCourt(t *testing.T) court {
	testenv.Need(t, "ssh")
	testenv.Need(t, "ssh-keygen")
	c := court{T: t, home: testenv.Home(t)}
	sshtest.Sshd(t, "lab", "HostKey "+c.home+"/ec", "HostKey "+c.home+"/rsa", "HostCertificate "+c.home+"/lab_host-cert.pub", "AcceptEnv T_*", "UsePAM no")
	c.config = testenv.Read(t, c.home+"/ssh_config") + " GlobalKnownHostsFile /dev/null\n UpdateHostKeys no\n"
	c.sh(`chmod 600 lab_host lab_user; ssh-keygen -yf lab_host >lab_host.pub
		for name in ec ca other; do ssh-keygen -qN '' -t ecdsa -f $name; done
		ssh-keygen -qN '' -t rsa -b 2048 -f rsa; cat rsa.pub >>authorized
		ssh-keygen -qs ca -h -I box -z 70 -n 127.0.0.1 lab_host.pub
		echo "@cert-authority * $(cat ca.pub)" >by_ca; echo "* $(cat rsa.pub)" >by_rsa`)
	return c
}

func (c court) sh(script string) {
	c.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = c.home
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v: %s", script, err, out)
	}
}

// configure puts settings first, with DIR standing for the home.
func (c court) configure(settings string) {
	testenv.Write(c, c.home+"/ssh_config", strings.ReplaceAll(settings, "DIR", c.home)+"\n"+c.config)
}

func (c court) ssh(args ...string) (string, error) {
	out, err := exec.Command("ssh", append([]string{"-F", c.home + "/ssh_config", "-o", "BatchMode=yes"}, args...)...).CombinedOutput()
	return string(out), err
}

func (c court) dial(o Options) error {
	o.Host = "lab"
	conn, err := Dial(c.Context(), o)
	if err == nil {
		conn.Close()
	}
	return err
}

func TestConnectsOnlyWhereSSHDoes(t *testing.T) {
	c := newCourt(t)
	const list, byCA, unknown = "RevokedHostKeys DIR/list", "UserKnownHostsFile DIR/by_ca\n", "UserKnownHostsFile /dev/null\n"
	krl := func(spec string) string { return "printf '" + spec + "\\n' >spec; ssh-keygen -qkf list -s ca.pub spec" }
	testenv.Write(t, c.home+"/keys", "#!/bin/sh\n[ \"$1\" = lab ] || exit 1\necho \"$2 $3 $4\"\n")
	for _, row := range []struct{ prepare, settings, refusal string }{
		{"(echo '# old'; cat other.pub lab_host.pub) >list", list, "revoked"},
		{"cp other.pub list", list, ""},
		{"cp ca.pub list", list, "revoked"},
		{"echo junk >list", list, "line 1"},
		{"true", list, "can't be read"},
		{"ssh-keygen -qkf list lab_host.pub", list, "revoked"},
		{"ssh-keygen -qkf list ca.pub", list, "revoked"},
		{"ssh-keygen -qkf whole other.pub; head -c 60 whole >list", list, "damaged"},
		{krl("serial: 70"), list, "revoked"},
		{krl("serial: 69\\nserial: 71\\nid: other"), list, ""},
		{"true", "Host lab\nProxyJump via\nHost via\n" + list + "\nHost *\n" + strings.TrimPrefix(c.config, "Host lab"), "jump host"},
		{"true", "UserKnownHostsFile DIR/by_rsa\nRequiredRSASize 2048", ""},
		{"true", "UserKnownHostsFile DIR/by_rsa\nRequiredRSASize 3072", "RequiredRSASize"},
		{"true", "IdentityFile DIR/rsa\nPubkeyAcceptedAlgorithms rsa-sha2-512", ""},
		{"true", "IdentityFile DIR/rsa\nPubkeyAcceptedAlgorithms rsa-sha2-512\nRequiredRSASize 3072", "RequiredRSASize"},
		{"true", byCA, ""},
		{"true", byCA + "CASignatureAlgorithms ssh-ed25519", "not known"},
		{"true", "HostKeyAlgorithms ecdsa-sha2-nistp256,ssh-ed25519", "changed"},
		{"true", unknown + "KnownHostsCommand /bin/cat DIR/by_rsa", ""},
		{"true", unknown + "HostKeyAlgorithms ssh-ed25519\nKnownHostsCommand DIR/keys %n %H %t %K", ""},
		{"true", "KnownHostsCommand DIR/keys wrong", "KnownHostsCommand failed"},
		{"true", "HostKeyAlgorithms ssh-ed25519\nKnownHostsCommand DIR/keys %n \"@revoked *\" %t %K", "revoked"},
		{"true", "AddressFamily inet6", "cannot connect"},
		{"true", "BindAddress 127.0.0.1", ""},
		{"true", "BindAddress ::1", "BindAddress"},
		{"true", "BindInterface nosuch0", "BindInterface"},
	} {
		c.sh("rm -f list; " + row.prepare)
		c.configure(row.settings)
		said, theirs := c.ssh("lab", "true")
		ours := c.dial(Options{})
		if (theirs != nil) != (row.refusal != "") || (ours != nil) != (theirs != nil) || ours != nil && !strings.Contains(ours.Error(), row.refusal) {
			t.Errorf("after %s, with\n%s\nwe: %v\nssh: %v: %s", row.prepare, row.settings, ours, theirs, said)
		}
	}

	c.configure("RevokedHostKeys DIR/lab_host.pub")
	wantFault(t, c.dial(Options{IgnoreHostKey: true}), fault.SSHHostKeyMismatch, "revoked")
}

func TestFingerprintOfAnyOfTheHostsKeys(t *testing.T) {
	c := newCourt(t)
	fingerprint := func(name string) string { return ssh.FingerprintSHA256(readPublicKey(c.home + "/" + name + ".pub")) }
	const fresh = "UserKnownHostsFile DIR/fresh\n"
	c.configure(fresh + "StrictHostKeyChecking yes")
	said, _ := c.ssh("-v", "lab", "true")
	shown := regexp.MustCompile(`Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)`).FindStringSubmatch(said)[1]
	wantFault(t, c.dial(Options{HostKeyFingerprint: shown}), fault.SSHHostKeyUnknown, "StrictHostKeyChecking", shown)
	c.configure(fresh)
	wantFault(t, c.dial(Options{HostKeyFingerprint: fingerprint("other")}), fault.SSHHostKeyUnknown, shown)
	for _, name := range []string{"lab_host", "ec", "rsa"} {
		c.sh("rm -f fresh")
		if err := c.dial(Options{HostKeyFingerprint: fingerprint(name)}); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if said, err := c.ssh("lab", "true"); err != nil || c.dial(Options{}) != nil {
			t.Errorf("once %s is recorded, ssh says %s and we %v", name, said, c.dial(Options{}))
		}
	}
}

func TestIgnoreHostKeyOutranksStrictChecking(t *testing.T) {
	c := newCourt(t)
	c.configure("UserKnownHostsFile DIR/fresh\nStrictHostKeyChecking yes")
	if err := c.dial(Options{IgnoreHostKey: true}); err != nil {
		t.Error(err)
	}
	wantFault(t, c.dial(Options{}), fault.SSHHostKeyUnknown, "StrictHostKeyChecking") // it recorded nothing
	if said, err := c.ssh("-o", "StrictHostKeyChecking=no", "lab", "true"); err != nil {
		t.Errorf("ssh: %v: %s", err, said)
	}
}

func TestEnvironmentIsTheOneSSHSends(t *testing.T) {
	c := newCourt(t)
	for _, name := range []string{"T_SENT", "T_BOTH", "T_DROPPED", "T_UNNAMED"} {
		t.Setenv(name, "it's here")
	}
	c.configure("SendEnv T_S* T_BOTH T_DROPPED\nSendEnv -T_D*\nSetEnv T_SET=\"a b=c\" T_SET=second T_BOTH=set\nSetEnv T_LATE=1")
	const command, want = "env | grep ^T_ | sort", "T_BOTH=set\nT_SENT=it's here\nT_SET=a b=c\n"
	conn := must(Dial(t.Context(), Options{Host: "lab"}))
	defer conn.Close()
	session := must(conn.NewSession())
	conn.SendEnv(session)
	if ours, theirs := string(must(session.Output(command))), must(c.ssh("lab", command)); ours != want || theirs != want {
		t.Errorf("we sent %q, and ssh %q", ours, theirs)
	}
}

func TestUnknownDropbearWithOnlyAnEd25519Key(t *testing.T) {
	home := testenv.Home(t)
	sshtest.Dropbear(t, "lab", "/bin/sh")
	key := must(readKnownHosts(home + "/lab_known"))[0].key
	if err := os.Remove(home + "/lab_known"); err != nil {
		t.Fatal(err)
	}
	c := court{T: t}
	wantFault(t, c.dial(Options{HostKeyFingerprint: newKey().fingerprint()}), fault.SSHHostKeyUnknown, ssh.FingerprintSHA256(key))
	if err := c.dial(Options{HostKeyFingerprint: ssh.FingerprintSHA256(key)}); err != nil {
		t.Error(err)
	}
}

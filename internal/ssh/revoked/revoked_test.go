package revoked

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/testkit/testenv"
)

func newKey(seed byte) ssh.Signer {
	signer, _ := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(append(make([]byte, 31), seed)))
	return signer
}

func line(key ssh.PublicKey) string { return string(ssh.MarshalAuthorizedKey(key)) }

func certificate(t testing.TB, authority ssh.Signer, serial uint64) *ssh.Certificate {
	cert := &ssh.Certificate{Key: newKey(1).PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"box"}, Serial: serial, KeyId: fmt.Sprint("box", serial)}
	if err := cert.SignCert(rand.Reader, authority); err != nil {
		t.Fatal(err)
	}
	return cert
}

func TestListsMeanWhatTheyMeanToSSHKeygen(t *testing.T) {
	keygen, dir := testenv.Need(t, "ssh-keygen"), t.TempDir()
	host, authority := newKey(1).PublicKey(), newKey(2)
	keys := []ssh.PublicKey{host, newKey(4).PublicKey(), certificate(t, newKey(3), 7)}
	for _, serial := range []uint64{0, 6, 7, 9, 5000, 5001} {
		keys = append(keys, certificate(t, authority, serial))
	}
	ca := testenv.Write(t, dir+"/ca.pub", line(authority.PublicKey()))
	for _, spec := range []string{
		"key: " + line(host), "sha1: " + line(host), "sha256: " + line(host), "hash: " + ssh.FingerprintSHA256(authority.PublicKey()),
		"serial: 7", "serial: 7-5000", "serial: 3\nserial: 5\nserial: 7\nserial: 9\nserial: 20", "id: box7", "ANY id: box7",
	} {
		text, anyAuthority := strings.CutPrefix(spec, "ANY ")
		signer := map[bool]string{false: ca, true: "none"}[anyAuthority]
		if out, err := exec.Command(keygen, "-kf", dir+"/krl", "-s", signer, testenv.Write(t, dir+"/spec", text+"\n")).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		krl, count := []byte(testenv.Read(t, dir+"/krl")), 0
		for i, key := range keys {
			said, _ := exec.Command(keygen, "-Qf", dir+"/krl", testenv.Write(t, dir+"/key.pub", line(key))).CombinedOutput()
			listed, err := Lists(krl, key)
			if err != nil || listed != strings.Contains(string(said), "REVOKED") {
				t.Errorf("%q, key %d: %v, %v; ssh-keygen says %s", spec, i, listed, err, said)
			}
			if listed {
				count++
			}
		}
		if _, err := Lists(krl[:len(krl)-1], host); err == nil || count == 0 {
			t.Errorf("%q revokes %d keys, and when cut short gives %v", spec, count, err)
		}
	}
}

func TestTextAsAnEditorSavesIt(t *testing.T) {
	key := newKey(1).PublicKey()
	if listed, err := Lists([]byte("\ufeff# old\r\n\r\n"+strings.TrimSpace(line(key))+"\r\n"), key); !listed || err != nil {
		t.Errorf("got %v, %v", listed, err)
	}
}

func FuzzLists(f *testing.F) {
	cert := certificate(f, newKey(2), 7)
	header := krlMagic + "\x00\x00\x00\x01" + strings.Repeat("\x00", 32)
	for _, seed := range []string{line(cert), header, header + "\x02\xff\xff\xff\xff", header + "\x01\x00\x00\x00\x0d\x00\x00\x00\x00\x00\x00\x00\x00\x22\x00\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if listed, err := Lists(content, cert); listed && err != nil {
			t.Error("both an answer and an error")
		}
	})
}

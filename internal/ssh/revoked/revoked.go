// Package revoked reads the file that RevokedHostKeys names: a list of public keys, or a key revocation list (KRL)
// as ssh-keygen -k writes it.
package revoked

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Lists reports whether a file's content revokes a key. For a certificate, that is also so if it revokes the
// certified key or the authority. After an error, no key can be taken to be good.
func Lists(content []byte, key ssh.PublicKey) (bool, error) {
	s := subject{keys: [][]byte{key.Marshal()}}
	if cert, ok := key.(*ssh.Certificate); ok {
		s = subject{cert: cert, keys: [][]byte{cert.Key.Marshal(), cert.SignatureKey.Marshal()}}
	}
	if body, ok := bytes.CutPrefix(content, []byte(krlMagic)); ok {
		return s.inKRL(body)
	}
	return s.inText(string(content))
}

// subject is what a list is searched for.
type subject struct {
	// keys are plain keys in wire format.
	keys [][]byte
	// cert is nil for a plain key.
	cert *ssh.Certificate
}

func (s subject) hasKey(blob []byte) bool { return s.hasDigest(blob, bytes.Clone) }

func (s subject) hasDigest(sum []byte, digest func([]byte) []byte) bool {
	for _, key := range s.keys {
		if bytes.Equal(digest(key), sum) {
			return true
		}
	}
	return false
}

func (s subject) inText(text string) (bool, error) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || len(options) > 0 {
			return false, fmt.Errorf("line %d is not a public key", i+1)
		}
		if cert, ok := key.(*ssh.Certificate); ok {
			key = cert.Key
		}
		if s.hasKey(key.Marshal()) {
			return true, nil
		}
	}
	return false, nil
}

package sshconn

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"pty-mcp/internal/fault"
)

const (
	maxKeyFile = 1 << 20
	// maxKeys leaves room for other methods within the library's 64 attempts.
	maxKeys = 48
)

// keyring holds the keys yet to be offered. Those named by the caller or the config come first,
// because a host allows only about six attempts.
type keyring struct {
	login   *login
	keys    []*identity
	offered []string
	close   func()
}

func newKeyring(l *login) (*keyring, error) {
	k, host := &keyring{login: l, close: func() {}}, l.hop.host
	if !slices.Contains(host.AuthMethods, byKey) {
		return k, nil
	}
	files := host.IdentityFiles
	if file := l.hop.options.KeyPath; file != "" {
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			file = filepath.Join(os.Getenv("HOME"), rest)
		}
		if _, err := readKeyFile(file); err != nil {
			return nil, fault.New(fault.SSHAuthFailed, "cannot read key_path (%v); give the path of a private key", errors.Unwrap(err))
		}
		files = append([]string{file}, files...)
	}
	inAgent := k.agentKeys(host.AgentSocket)
	var publicKeyUnknown []*identity
	for _, file := range files {
		id, err := k.fileKey(file, inAgent)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			l.note(fmt.Sprintf("%s is not a usable key (%v)", file, err))
		case id.public == nil:
			publicKeyUnknown = append(publicKeyUnknown, id)
		default:
			k.addCertified(id, append([]string{strings.TrimSuffix(file, ".pub") + "-cert.pub"}, host.CertificateFiles...))
			for _, other := range inAgent {
				if sameKey(underlyingKey(other.public), id.public) && !sameKey(other.public, id.public) {
					k.add(id.withCertificate(other.public))
				}
			}
			k.add(id)
		}
	}
	for _, id := range inAgent {
		k.addCertified(id, host.CertificateFiles)
		if !host.IdentitiesOnly {
			k.add(id)
		}
	}
	k.keys = append(k.keys, publicKeyUnknown...)
	return k, nil
}

func (k *keyring) add(id *identity) {
	if len(k.keys) < maxKeys && !slices.ContainsFunc(k.keys, func(o *identity) bool { return sameKey(o.public, id.public) }) {
		k.keys = append(k.keys, id)
	}
}

func (k *keyring) addCertified(id *identity, files []string) {
	for _, file := range files {
		if cert, ok := readPublicKey(file).(*ssh.Certificate); ok && sameKey(cert.Key, id.public) {
			k.add(id.withCertificate(cert))
		}
	}
}

func (k *keyring) hasNamed() bool { return len(k.keys) > 0 && k.keys[0].named }

// next returns nil when no key is left.
func (k *keyring) next() ssh.Signer {
	for len(k.keys) > 0 {
		id := k.keys[0]
		k.keys = k.keys[1:]
		if id.public == nil {
			// An old PEM key with no .pub beside it doesn't reveal its public key until it is unlocked.
			signer, err := id.signer()
			if err != nil {
				continue
			}
			id.public = signer.PublicKey()
		}
		if bits, short := k.login.hop.shortRSA(id.public); short {
			k.login.note(fmt.Sprintf("%s has %d bits, fewer than RequiredRSASize", id.label, bits))
			continue
		}
		if id.chooseAlgorithms(k.login.hop.host.PubkeyAlgorithms, k.login.hop.options.LegacyAlgorithms) {
			k.offered = append(k.offered, id.label)
			return id
		}
	}
	return nil
}

func (k *keyring) agentKeys(socket string) []*identity {
	if socket == "" {
		return nil
	}
	conn, hangUp, err := dialAgent(k.login.hop.conn.life, socket)
	if err != nil {
		k.login.note("the agent is not running")
		return nil
	}
	k.close = hangUp
	// Hiding Close keeps the library from starting a reader of its own.
	signers, err := agent.NewClient(struct{ io.ReadWriter }{conn}).Signers()
	if err != nil {
		k.login.note("the agent did not list its keys")
	}
	var inAgent []*identity
	for _, signer := range signers {
		// The agent's keys all have one Go type. Parsing gives a certificate its own.
		if public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()); err == nil {
			inAgent = append(inAgent, &identity{label: "agent's " + public.Type(), public: public, signer: alreadyLoaded(signer)})
		}
	}
	return inAgent
}

// fileKey reads a key without unlocking it. The file may be a public key that picks one of the agent's.
func (k *keyring) fileKey(file string, inAgent []*identity) (*identity, error) {
	data, err := readKeyFile(file)
	defer clear(data)
	id := &identity{label: file, named: true}
	var signer ssh.Signer
	if err == nil {
		signer, err = ssh.ParsePrivateKey(data)
	}
	if err == nil {
		id.public, id.signer = signer.PublicKey(), alreadyLoaded(signer)
		if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o077 != 0 {
			k.login.hop.conn.warn(fmt.Sprintf("others have access to the key %s, so ssh would not use it; run chmod 600 on it", file))
		}
		return id, nil
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		id.public, id.signer, err = locked.PublicKey, sync.OnceValues(func() (ssh.Signer, error) { return k.unlock(file) }), nil
	}
	if id.public == nil {
		id.public = readPublicKey(strings.TrimSuffix(file, ".pub") + ".pub")
	}
	for _, other := range inAgent {
		if sameKey(other.public, id.public) {
			id.signer, err = other.signer, nil
		}
	}
	return id, err
}

func (k *keyring) unlock(file string) (ssh.Signer, error) {
	data, err := readKeyFile(file)
	if err != nil {
		return nil, err
	}
	for range maxTries {
		passphrase, askErr := k.login.ask(Passphrase, "Passphrase for "+file+":", false)
		if askErr != nil {
			return nil, askErr
		}
		var signer ssh.Signer
		k.login.hop.deadline.pause() // deriving the key is slow by design, and no fault of the host's
		signer, err = ssh.ParsePrivateKeyWithPassphrase(data, passphrase)
		k.login.hop.deadline.resume()
		clear(passphrase)
		if err == nil {
			return signer, nil
		}
		if !errors.Is(err, x509.IncorrectPasswordError) {
			break
		}
	}
	k.login.note(fmt.Sprintf("%s could not be unlocked (%v)", file, err))
	return nil, err
}

func readKeyFile(file string) ([]byte, error) { return readRegular(file, maxKeyFile) }

// readRegular refuses pipes and devices, which could block or never end.
func readRegular(file string, maxSize int64) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSize) {
		return nil, &fs.PathError{Op: "read", Path: file, Err: errors.New("not a key file")}
	}
	return os.ReadFile(file)
}

// readPublicKey returns nil if the file doesn't hold one.
func readPublicKey(file string) ssh.PublicKey {
	data, _ := readKeyFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(data)
	return key
}

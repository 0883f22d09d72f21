package sshconn

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconfig"
)

// algorithms returns a client config that holds the host's algorithm lists and nothing else.
func algorithms(host sshconfig.Host, legacy bool) (*ssh.ClientConfig, error) {
	sound, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	var err error
	choose := func(keyword string, configured, sound, weak []string, aliases ...string) []string {
		chosen := sound
		if configured != nil {
			have := slices.Concat(sound, weak, aliases)
			chosen = slices.DeleteFunc(slices.Clone(configured), func(name string) bool { return !slices.Contains(have, name) })
			if len(chosen) == 0 && !legacy {
				err = fault.New(fault.InvalidParams, "the SSH config's %s for %s names nothing that pty-mcp has; add one of %s", keyword, host.Alias, strings.Join(have, ", "))
			}
		}
		if legacy {
			// The weak algorithms go last, so that they are used only with a host that has nothing better.
			chosen = slices.Concat(chosen, weak)
		}
		return chosen
	}
	config := &ssh.ClientConfig{HostKeyAlgorithms: choose("HostKeyAlgorithms", host.HostKeyAlgorithms, sshconfig.HostKeyAlgorithms(), weak.HostKeys)}
	config.KeyExchanges = choose("KexAlgorithms", host.KexAlgorithms, sound.KeyExchanges, weak.KeyExchanges, "curve25519-sha256@libssh.org")
	config.Ciphers = choose("Ciphers", host.Ciphers, sound.Ciphers, weak.Ciphers)
	config.MACs = choose("MACs", host.MACs, sound.MACs, weak.MACs)
	return config, err
}

func negotiationFault(name string, e *ssh.AlgorithmNegotiationError, legacy bool) error {
	cure := "for old equipment, pass legacy_algorithms: true"
	if legacy {
		cure = "legacy_algorithms has none of these either, so run the system's ssh in a local session"
	}
	f := fault.New(fault.SSHConnectFailed, "no %s algorithm in common with %s, which offered: %s; %s", e.What, name, plain(strings.Join(e.RequestedAlgorithms, ", ")), cure)
	f.Retryable = false
	return f
}

const certSuffix = "-cert-v01@openssh.com"

// signatureAlgorithms lists those that a plain key of this type can use, best first.
func signatureAlgorithms(keyType string) []string {
	if keyType == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	return []string{keyType}
}

// isOfKind reports whether a host key algorithm uses a plain key of this type, with a certificate or without.
func isOfKind(algorithm, keyType string) bool {
	return slices.Contains(signatureAlgorithms(keyType), strings.TrimSuffix(algorithm, certSuffix))
}

// underlyingKey returns the key that a certificate is for, or else the key itself.
func underlyingKey(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func sameKey(a, b ssh.PublicKey) bool {
	return a != nil && b != nil && slices.Equal(a.Marshal(), b.Marshal())
}

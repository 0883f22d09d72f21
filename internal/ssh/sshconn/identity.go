package sshconn

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// identity is a key or certificate to offer. Its private half is fetched only once the host has agreed to it.
type identity struct {
	label string
	// named is true if the caller or the config asked for this key, and false if it was only found in the agent.
	named      bool
	public     ssh.PublicKey
	signer     func() (ssh.Signer, error)
	algorithms []string
}

func alreadyLoaded(signer ssh.Signer) func() (ssh.Signer, error) {
	return func() (ssh.Signer, error) { return signer, nil }
}

func (id *identity) withCertificate(cert ssh.PublicKey) *identity {
	return &identity{label: "certificate for " + id.label, named: true, public: cert, signer: id.signer}
}

// chooseAlgorithms sets the signature algorithms, and reports whether the config allows any.
func (id *identity) chooseAlgorithms(allowed []string, legacy bool) bool {
	_, certified := id.public.(*ssh.Certificate)
	id.algorithms = slices.DeleteFunc(signatureAlgorithms(underlyingKey(id.public).Type()), func(name string) bool {
		if allowed == nil || legacy && name == ssh.KeyAlgoRSA {
			return false
		}
		if certified {
			name = strings.TrimSuffix(name, "@openssh.com") + certSuffix
		}
		return !slices.Contains(allowed, name)
	})
	return len(id.algorithms) > 0
}

func (id *identity) PublicKey() ssh.PublicKey { return id.public }

func (id *identity) Algorithms() []string { return id.algorithms }

func (id *identity) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return id.SignWithAlgorithm(rand, data, id.algorithms[0])
}

func (id *identity) SignWithAlgorithm(rand io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := id.signer()
	if err != nil {
		return nil, err
	}
	if s, ok := signer.(ssh.AlgorithmSigner); ok {
		return s.SignWithAlgorithm(rand, data, algorithm)
	}
	return signer.Sign(rand, data)
}

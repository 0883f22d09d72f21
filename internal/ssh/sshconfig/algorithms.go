package sshconfig

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// HostKeyAlgorithms returns the sound ones in OpenSSH's order, so that a host with several keys shows us the one
// that it shows ssh. Dropbear also depends on it: it may offer RSA although it has no such key.
func HostKeyAlgorithms() []string {
	return []string{
		ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01, ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	}
}

// algorithms applies +, - and ^ to our own defaults, since it is our client that negotiates.
func (s *settings) algorithms(h *Host) {
	safe, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	h.Ciphers = s.algorithmList("ciphers", safe.Ciphers, weak.Ciphers)
	h.KexAlgorithms = s.algorithmList("kexalgorithms", safe.KeyExchanges, weak.KeyExchanges)
	h.MACs = s.algorithmList("macs", safe.MACs, weak.MACs)
	h.HostKeyAlgorithms = s.algorithmList("hostkeyalgorithms", HostKeyAlgorithms(), weak.HostKeys)
	h.FixedHostKeyOrder = h.HostKeyAlgorithms != nil && !strings.ContainsAny(s.value("hostkeyalgorithms")[:1], "+-")
	h.CASignatureAlgorithms = s.algorithmList("casignaturealgorithms", safe.PublicKeyAuths, weak.PublicKeyAuths)
	h.PubkeyAlgorithms = s.algorithmList("pubkeyacceptedalgorithms", safe.PublicKeyAuths, weak.PublicKeyAuths)
}

func (s *settings) algorithmList(key string, defaults, weak []string) (list []string) {
	l := s.first(key)
	if l == nil {
		return nil
	}
	spec := l.args[0]
	patterns := strings.Split(strings.TrimLeft(spec, "+-^"), ",")
	switch spec[0] {
	case '+':
		patterns = slices.Concat(defaults, patterns)
	case '^':
		patterns = slices.Concat(patterns, defaults)
	case '-':
		patterns = slices.DeleteFunc(slices.Clone(defaults), func(name string) bool { return matchList(spec[1:], name) })
	}
	for _, pattern := range patterns {
		for _, name := range slices.Concat(defaults, weak, []string{pattern}) {
			if name != "" && !strings.ContainsAny(name, "*?") && match(pattern, name) && !slices.Contains(list, name) {
				list = append(list, name)
			}
		}
	}
	if list == nil {
		s.fail(l, errors.New("no algorithm is left"))
	}
	return list
}

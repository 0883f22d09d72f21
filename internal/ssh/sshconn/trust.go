package sshconn

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"pty-mcp/internal/fault"
)

// trust decides whether a key is the host's.
type trust struct {
	hop *hop
	// name is the host as known_hosts spells it, and principal as a certificate does.
	name, principal string
	// portless holds the keys recorded for this host with no port. On another port a matching key is accepted,
	// but a different one isn't reported as changed, since that port may lead to another machine.
	keys, portless, authorities, revoked []entry
	accepted                             ssh.PublicKey
}

func newTrust(h *hop) (*trust, error) {
	t := &trust{
		hop:       h,
		name:      strings.ToLower(cmp.Or(h.host.HostKeyAlias, knownhosts.Normalize(h.address()))),
		principal: strings.ToLower(cmp.Or(h.host.HostKeyAlias, h.host.HostName)),
	}
	if h.options.IgnoreHostKey {
		return t, nil
	}
	var all []entry
	for _, file := range slices.Concat(h.host.UserKnownHostsFiles, h.host.GlobalKnownHostsFiles) {
		entries, err := readKnownHosts(file)
		notOurs := errors.Is(err, fs.ErrPermission) && !slices.Contains(h.host.UserKnownHostsFiles, file)
		if err != nil && !notOurs {
			return nil, fault.New(fault.SSHHostKeyUnknown, "cannot check the key of %s, because %s can't be read (%v); repair that file", h.name, file, err)
		}
		all = append(all, entries...)
	}
	if t.keys = entriesFor(all, "", t.name); len(t.keys) == 0 {
		t.portless = entriesFor(all, "", t.principal)
	}
	t.authorities = append(entriesFor(all, markAuthority, t.name), entriesFor(all, markAuthority, t.principal)...)
	t.revoked = slices.DeleteFunc(all, func(e entry) bool { return e.marker != markRevoked })
	return t, nil
}

// preferKnown orders host key algorithms so that a host with several keys shows one that can be checked.
func (t *trust) preferKnown(algorithms []string) {
	var known []string
	for _, e := range slices.Concat(t.keys, t.portless) {
		known = append(known, signatureAlgorithms(e.key.Type())...)
	}
	rank := func(algorithm string) int {
		base, certified := strings.CutSuffix(algorithm, certSuffix)
		rank := 0
		if certified && len(t.authorities) > 0 {
			rank -= 4
		} else if certified {
			rank++
		}
		if slices.Contains(known, base) {
			rank -= 2
		}
		return rank
	}
	slices.SortStableFunc(algorithms, func(a, b string) int { return rank(a) - rank(b) })
}

// check is the library's host key callback. It is called again whenever a long connection changes its session keys.
func (t *trust) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	if t.hop.options.IgnoreHostKey || sameKey(t.accepted, underlyingKey(key)) {
		return nil
	}
	if t.accepted != nil {
		return fault.New(fault.SSHHostKeyMismatch, "%s changed its host key during the connection; connect again", t.hop.name)
	}
	err := t.verify(key)
	if err == nil {
		t.accepted = underlyingKey(key)
	}
	return err
}

func (t *trust) verify(shown ssh.PublicKey) error {
	key := underlyingKey(shown)
	cert, _ := shown.(*ssh.Certificate)
	for _, e := range t.revoked {
		if sameKey(underlyingKey(e.key), key) || cert != nil && sameKey(e.key, cert.SignatureKey) {
			return fault.New(fault.SSHHostKeyMismatch, "the host key of %s (%s) is revoked at %s:%d; tell the user, and don't connect", t.hop.name, ssh.FingerprintSHA256(key), e.file, e.line)
		}
	}
	if t.certifies(cert) || containsKey(t.keys, key) || containsKey(t.portless, key) {
		return nil
	}
	if len(t.keys) > 0 {
		e := t.keys[0]
		return fault.New(fault.SSHHostKeyMismatch, "the host key of %s has changed: it is now %s %s, unlike %s:%d. Someone may be intercepting the connection. Tell the user; if they expected the change, they can remove the old key with `ssh-keygen -R '%s' -f '%s'`",
			t.hop.name, key.Type(), ssh.FingerprintSHA256(key), e.file, e.line, t.name, e.file)
	}
	return t.checkUnknownHost(key)
}

func (t *trust) certifies(cert *ssh.Certificate) bool {
	if cert == nil || cert.CertType != ssh.HostCert || !containsKey(t.authorities, cert.SignatureKey) {
		return false
	}
	// OpenSSH lets a host certificate's principals be patterns; the library doesn't.
	i := slices.IndexFunc(cert.ValidPrincipals, func(p string) bool { return matches(p, t.principal) })
	return i >= 0 && new(ssh.CertChecker).CheckCert(cert.ValidPrincipals[i], cert) == nil
}

// checkUnknownHost accepts and records the key of a host that has none recorded, if the caller or the config allows it.
func (t *trust) checkUnknownHost(key ssh.PublicKey) error {
	host, fingerprint := t.hop.host, ssh.FingerprintSHA256(key)
	given := strings.TrimRight(strings.TrimSpace(t.hop.options.HostKeyFingerprint), "=")
	// If the caller gave a fingerprint it must match, even where the config would take any key.
	lenient := given == "" && (host.StrictHostKeyChecking == "accept-new" || host.StrictHostKeyChecking == "no")
	if !lenient && given != fingerprint && "SHA256:"+given != fingerprint {
		differs := ""
		if given != "" {
			differs = ", which is not the one given"
		}
		return fault.New(fault.SSHHostKeyUnknown, "the host key of %s (%s) is not known. Its %s fingerprint is %s%s; once the user has confirmed it, call again with it as host_key_fingerprint",
			t.hop.name, t.name, key.Type(), fingerprint, differs)
	}
	if len(host.UserKnownHostsFiles) == 0 {
		return nil
	}
	if err := recordHostKey(host.UserKnownHostsFiles[0], t.name, key, host.HashKnownHosts); err != nil && !lenient {
		return fault.New(fault.SSHHostKeyUnknown, "cannot record the host key of %s (%v); make that file writable, or set UserKnownHostsFile", t.hop.name, err)
	}
	return nil
}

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
	// portless keys are recorded without a port. They vouch for another port, but don't contradict it: it may lead elsewhere.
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
	if t.keys = covering(all, "", t.name); len(t.keys) == 0 {
		t.portless = covering(all, "", t.principal)
	}
	t.authorities = append(covering(all, markAuthority, t.name), covering(all, markAuthority, t.principal)...)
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

// check is called again whenever a long connection changes its session keys.
func (t *trust) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	if t.hop.options.IgnoreHostKey || sameKey(t.accepted, bare(key)) {
		return nil
	}
	if t.accepted != nil {
		return fault.New(fault.SSHHostKeyMismatch, "%s changed its host key during the connection; connect again", t.hop.name)
	}
	err := t.judge(key)
	if err == nil {
		t.accepted = bare(key)
	}
	return err
}

func (t *trust) judge(shown ssh.PublicKey) error {
	key := bare(shown)
	cert, _ := shown.(*ssh.Certificate)
	for _, e := range t.revoked {
		if sameKey(bare(e.key), key) || cert != nil && sameKey(e.key, cert.SignatureKey) {
			return fault.New(fault.SSHHostKeyMismatch, "the host key of %s (%s) is revoked at %s:%d; tell the user, and don't connect", t.hop.name, ssh.FingerprintSHA256(key), e.file, e.line)
		}
	}
	if t.certifies(cert) || holds(t.keys, key) || holds(t.portless, key) {
		return nil
	}
	if len(t.keys) > 0 {
		e := t.keys[0]
		return fault.New(fault.SSHHostKeyMismatch, "the host key of %s has changed: it is now %s %s, unlike %s:%d. Someone may be intercepting the connection. Tell the user; if they expected the change, they can remove the old key with `ssh-keygen -R '%s' -f '%s'`",
			t.hop.name, key.Type(), ssh.FingerprintSHA256(key), e.file, e.line, t.name, e.file)
	}
	return t.meet(key)
}

func (t *trust) certifies(cert *ssh.Certificate) bool {
	if cert == nil || cert.CertType != ssh.HostCert || !holds(t.authorities, cert.SignatureKey) {
		return false
	}
	// OpenSSH lets a host certificate's principals be patterns; the library doesn't.
	i := slices.IndexFunc(cert.ValidPrincipals, func(p string) bool { return matches(p, t.principal) })
	return i >= 0 && new(ssh.CertChecker).CheckCert(cert.ValidPrincipals[i], cert) == nil
}

// meet handles a host that has no recorded key.
func (t *trust) meet(key ssh.PublicKey) error {
	host, fingerprint := t.hop.host, ssh.FingerprintSHA256(key)
	given := strings.TrimRight(strings.TrimSpace(t.hop.options.HostKeyFingerprint), "=")
	// A fingerprint that the caller gave is a condition, even where the config would take any key.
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

package sshconn

import (
	"cmp"
	"errors"
	"fmt"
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
	// unchecked is set if the caller wants no look at known_hosts. Like ssh's -o, that outranks StrictHostKeyChecking.
	unchecked bool
	inFiles   []entry
	accepted  ssh.PublicKey
	// unmatched is the key of an unknown host, if it was refused only because the caller's fingerprint is another.
	unmatched ssh.PublicKey
}

// records are the entries that bear on one host.
type records struct {
	// portless holds the keys recorded for this host with no port. On another port a matching key is accepted,
	// but a different one isn't reported as changed, since that port may lead to another machine.
	keys, portless, authorities, revoked []entry
}

func newTrust(h *hop) (*trust, error) {
	t := &trust{
		hop:       h,
		name:      strings.ToLower(cmp.Or(h.host.HostKeyAlias, knownhosts.Normalize(h.address()))),
		principal: strings.ToLower(cmp.Or(h.host.HostKeyAlias, h.host.HostName)),
		unchecked: h.options.IgnoreHostKey,
	}
	if t.unchecked {
		return t, nil
	}
	for _, file := range slices.Concat(h.host.UserKnownHostsFiles, h.host.GlobalKnownHostsFiles) {
		entries, err := readKnownHosts(file)
		notOurs := errors.Is(err, fs.ErrPermission) && !slices.Contains(h.host.UserKnownHostsFiles, file)
		if err != nil && !notOurs {
			return nil, fault.New(fault.SSHHostKeyUnknown, "cannot check the key of %s, because %s can't be read (%v); repair that file", h.name, file, err)
		}
		t.inFiles = append(t.inFiles, entries...)
	}
	return t, nil
}

// lookUp gathers what the files and the KnownHostsCommand say. shown is nil until the host has shown a key.
func (t *trust) lookUp(shown ssh.PublicKey) (r records, err error) {
	printed, err := t.hop.commandEntries(t.name, shown)
	if err != nil {
		return r, err
	}
	all := slices.Concat(t.inFiles, printed)
	if r.keys = entriesFor(all, "", t.name); len(r.keys) == 0 && t.name != t.principal {
		if shown != nil {
			if printed, err = t.hop.commandEntries(t.principal, shown); err != nil {
				return r, err
			}
			all = append(all, printed...)
		}
		r.portless = entriesFor(all, "", t.principal)
	}
	r.authorities = append(entriesFor(all, markAuthority, t.name), entriesFor(all, markAuthority, t.principal)...)
	r.revoked = slices.DeleteFunc(all, func(e entry) bool { return e.marker != markRevoked })
	return r, nil
}

// preferKnown orders host key algorithms so that a host with several keys shows one that can be checked.
func (t *trust) preferKnown(algorithms []string) error {
	if t.unchecked || t.hop.host.FixedHostKeyOrder {
		return nil
	}
	r, err := t.lookUp(nil)
	known := slices.Concat(r.keys, r.portless)
	rank := func(algorithm string) int {
		certified := strings.HasSuffix(algorithm, certSuffix) && len(r.authorities) > 0
		if certified || slices.ContainsFunc(known, func(e entry) bool { return isOfKind(algorithm, e.key.Type()) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(algorithms, func(a, b string) int { return rank(a) - rank(b) })
	return err
}

// check is the library's host key callback. It is called again whenever a long connection changes its session keys.
func (t *trust) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	if t.accepted != nil && t.unchecked || sameKey(t.accepted, underlyingKey(key)) {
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
	if err := t.hop.checkBanned(shown); err != nil || t.unchecked {
		return err
	}
	r, err := t.lookUp(shown)
	if err != nil {
		return err
	}
	key := underlyingKey(shown)
	cert, _ := shown.(*ssh.Certificate)
	for _, e := range r.revoked {
		if sameKey(underlyingKey(e.key), key) || cert != nil && sameKey(e.key, cert.SignatureKey) {
			return t.hop.revokedFault(key, fmt.Sprintf("at %s:%d", e.file, e.line))
		}
	}
	if t.certifies(r.authorities, cert) || containsKey(r.keys, key) || containsKey(r.portless, key) {
		return nil
	}
	if len(r.keys) > 0 {
		e := r.keys[0]
		cure := fmt.Sprintf("remove the old key with `ssh-keygen -R '%s' -f '%s'`", t.name, e.file)
		if e.file == fromCommand {
			cure = "update what that command prints"
		}
		return fault.New(fault.SSHHostKeyMismatch, "the host key of %s has changed: it is now %s %s, unlike %s:%d. Someone may be intercepting the connection. Tell the user; if they expected the change, they can %s",
			t.hop.name, key.Type(), ssh.FingerprintSHA256(key), e.file, e.line, cure)
	}
	return t.checkUnknownHost(key)
}

func (t *trust) certifies(authorities []entry, cert *ssh.Certificate) bool {
	if cert == nil || cert.CertType != ssh.HostCert || len(cert.CriticalOptions) > 0 || !containsKey(authorities, cert.SignatureKey) {
		return false
	}
	allowed := t.hop.host.CASignatureAlgorithms
	if allowed == nil {
		allowed = ssh.SupportedAlgorithms().PublicKeyAuths
	}
	if t.hop.options.LegacyAlgorithms {
		allowed = slices.Concat(allowed, ssh.InsecureAlgorithms().PublicKeyAuths)
	}
	if !slices.Contains(allowed, cert.Signature.Format) {
		return false
	}
	// OpenSSH lets a host certificate's principals be patterns; the library doesn't.
	i := slices.IndexFunc(cert.ValidPrincipals, func(p string) bool { return matches(p, t.principal) })
	return i >= 0 && new(ssh.CertChecker).CheckCert(cert.ValidPrincipals[i], cert) == nil
}

// checkUnknownHost accepts and records the key of a host that has none recorded, if the caller, the config or a person allows it.
func (t *trust) checkUnknownHost(key ssh.PublicKey) error {
	host, fingerprint := t.hop.host, ssh.FingerprintSHA256(key)
	if host.StrictHostKeyChecking == "yes" {
		return fault.New(fault.SSHHostKeyUnknown, "the host key of %s (%s) is not known, and the SSH config has StrictHostKeyChecking yes, which a fingerprint doesn't override. "+
			"Its %s fingerprint is %s; the user must add the key to known_hosts", t.hop.name, t.name, key.Type(), fingerprint)
	}
	given := strings.TrimRight(strings.TrimSpace(t.hop.options.HostKeyFingerprint), "=")
	// If the caller gave a fingerprint it must match, even where the config would take any key.
	lenient := given == "" && (host.StrictHostKeyChecking == "accept-new" || host.StrictHostKeyChecking == "no")
	accepted, unapproved := lenient || given == fingerprint || "SHA256:"+given == fingerprint, ""
	// A key that differs from the caller's fingerprint may be an impostor's, so it isn't offered.
	if !accepted && given == "" {
		accepted, unapproved = t.hop.offerHostKey(t.name, key)
	}
	if !accepted {
		differs := ""
		if given != "" {
			differs, t.unmatched = ", which is not the one given", key
		}
		return fault.New(fault.SSHHostKeyUnknown, "the host key of %s (%s) is not known. Its %s fingerprint is %s%s; once the user has confirmed it, call again with it as host_key_fingerprint%s",
			t.hop.name, t.name, key.Type(), fingerprint, differs, unapproved)
	}
	if len(host.UserKnownHostsFiles) == 0 {
		return nil
	}
	if err := recordHostKey(host.UserKnownHostsFiles[0], t.name, key, host.HashKnownHosts); err != nil && !lenient {
		return fault.New(fault.SSHHostKeyUnknown, "cannot record the host key of %s (%v); make that file writable, or set UserKnownHostsFile", t.hop.name, err)
	}
	return nil
}

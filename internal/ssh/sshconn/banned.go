package sshconn

import (
	"crypto/rsa"
	"os"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/revoked"
)

const maxRevocationList = 64 << 20

// checkBanned refuses a host key that the config rules out, whoever vouches for it.
func (h *hop) checkBanned(shown ssh.PublicKey) error {
	if bits, short := h.shortRSA(shown); short {
		return fault.New(fault.SSHHostKeyMismatch, "the RSA host key of %s has %d bits, and RequiredRSASize asks for %d; tell the user, who can give the host a longer key or lower that setting",
			h.name, bits, h.host.RequiredRSASize)
	}
	file := h.host.RevokedHostKeys
	if file == "" {
		return nil
	}
	var listed bool
	content, err := readRevocations(file)
	if err == nil {
		listed, err = revoked.Lists(content, shown)
	}
	switch {
	case err != nil:
		return fault.New(fault.SSHHostKeyUnknown, "cannot check the key of %s, because the RevokedHostKeys file %s can't be read (%v); have the user repair it", h.name, file, err)
	case listed:
		return h.revokedFault(shown, "by RevokedHostKeys "+file)
	}
	return nil
}

func (h *hop) revokedFault(key ssh.PublicKey, where string) error {
	return fault.New(fault.SSHHostKeyMismatch, "the host key of %s (%s) is revoked %s; tell the user, and don't connect", h.name, ssh.FingerprintSHA256(underlyingKey(key)), where)
}

func readRevocations(file string) ([]byte, error) {
	if file == os.DevNull {
		return nil, nil
	}
	return readRegular(file, maxRevocationList)
}

// shortRSA reports whether a key, the host's or ours, is below RequiredRSASize.
func (h *hop) shortRSA(key ssh.PublicKey) (bits int, short bool) {
	if key, ok := underlyingKey(key).(ssh.CryptoPublicKey); ok {
		if public, ok := key.CryptoPublicKey().(*rsa.PublicKey); ok {
			return public.N.BitLen(), public.N.BitLen() < h.host.RequiredRSASize
		}
	}
	return 0, false
}

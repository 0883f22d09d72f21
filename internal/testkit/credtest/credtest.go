// Package credtest plays cred-mcp's part. It shares only types with cred, so that it checks the format independently.
package credtest

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hpke"
	"fmt"
	"testing"
	"time"

	"pty-mcp/internal/secret/cred"
)

// Seal verifies the bundle's signature, and seals the secret in a box that lasts a minute.
func Seal(t testing.TB, bundle cred.Bundle, secret string) cred.Box {
	t.Helper()
	signed := join("ai-pam-bundle-v1", bundle.ConsumerID, bundle.SessionID,
		fmt.Sprintf("%x", bundle.SessionPubKey), fmt.Sprintf("%x", bundle.IdentityPubKey), bundle.ExpiresAt.Unix())
	if len(bundle.IdentityPubKey) != ed25519.PublicKeySize || !ed25519.Verify(bundle.IdentityPubKey, signed, bundle.Sig) {
		t.Fatal("the bundle is not signed by its identity key")
	}
	box := cred.Box{
		BoxID: "box-1", ConsumerID: bundle.ConsumerID, SessionID: bundle.SessionID,
		ItemID: "item-1", Purpose: "login", ExpiresAt: time.Now().Add(time.Minute).UTC(),
	}
	recipient, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(bundle.SessionPubKey)
	if err != nil {
		t.Fatal(err)
	}
	info := join("ai-pam-v1", bundle.ConsumerID, bundle.SessionID, box.ItemID, box.Purpose,
		bundle.ExpiresAt.Unix(), box.ExpiresAt.Unix(), box.BoxID)
	encapped, sender, err := hpke.NewSender(recipient, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), info)
	if err != nil {
		t.Fatal(err)
	}
	box.EncappedKey = encapped
	if box.Ciphertext, err = sender.Seal(nil, []byte(secret)); err != nil {
		t.Fatal(err)
	}
	return box
}

func join(fields ...any) []byte {
	parts := make([][]byte, len(fields))
	for i, field := range fields {
		parts[i] = fmt.Append(nil, field)
	}
	return bytes.Join(parts, []byte{0})
}

// Package cred opens secrets that cred-mcp has sealed to one-time keys, so that an agent carries only ciphertext.
package cred

import (
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/fault"
)

// Bundle is a signed one-time public key. SessionID names that key, not a terminal.
type Bundle struct {
	ConsumerID     string    `json:"consumer_id"`
	SessionID      string    `json:"session_id"`
	SessionPubKey  []byte    `json:"session_pub_key"`
	IdentityPubKey []byte    `json:"identity_pub_key"`
	ExpiresAt      time.Time `json:"expires_at"`
	Sig            []byte    `json:"sig"`
}

// Box is a secret sealed to a Bundle. Its fields are untrusted until it has opened.
type Box struct {
	BoxID       string    `json:"box_id"`
	ConsumerID  string    `json:"consumer_id"`
	SessionID   string    `json:"session_id"`
	ItemID      string    `json:"item_id"`
	Purpose     string    `json:"purpose"`
	EncappedKey []byte    `json:"encapped_key"`
	Ciphertext  []byte    `json:"ciphertext"`
	ExpiresAt   time.Time `json:"expires_at"`
}

// ParseBox decodes a box, bare or wrapped as {"sealed_box": {...}}.
func ParseBox(raw []byte) (Box, error) {
	var either struct {
		Box
		Wrapped *Box `json:"sealed_box"`
	}
	// The decoder's error is dropped because it quotes the input, which could be a secret passed by mistake.
	err := json.Unmarshal(raw, &either)
	box := either.Box
	if either.Wrapped != nil {
		box = *either.Wrapped
	}
	if err != nil || box.SessionID == "" || len(box.EncappedKey) == 0 || len(box.Ciphertext) == 0 {
		return Box{}, fault.New(fault.CredentialRejected, "this is not a sealed box; pass the JSON object from vault_seal unchanged")
	}
	return box, nil
}

// signed returns what the identity key signs.
func (b Bundle) signed() []byte {
	return join("ai-pam-bundle-v1", b.ConsumerID, b.SessionID,
		hex.EncodeToString(b.SessionPubKey), hex.EncodeToString(b.IdentityPubKey), seconds(b.ExpiresAt))
}

// info returns the HPKE context, which binds the box's fields to its ciphertext.
func (b Box) info(to Bundle) []byte {
	return join("ai-pam-v1", to.ConsumerID, to.SessionID, b.ItemID, b.Purpose,
		seconds(to.ExpiresAt), seconds(b.ExpiresAt), b.BoxID)
}

// holdsSeparator finds fields whose text could be moved into a neighbour without changing the joined bytes.
func holdsSeparator(fields ...string) bool {
	return strings.Contains(strings.Join(fields, ""), separator)
}

const separator = "\x00"

func join(fields ...string) []byte { return []byte(strings.Join(fields, separator)) }

func seconds(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }

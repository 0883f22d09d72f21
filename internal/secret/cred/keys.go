package cred

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"sync"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
)

const (
	maxKeys       = 256
	maxConsumerID = 256
)

// Keys holds the unspent one-time keys. The zero value is ready, and is safe for concurrent use.
type Keys struct {
	mu      sync.Mutex
	unspent map[string]*oneTimeKey
}

type oneTimeKey struct {
	bundle Bundle
	seed   []byte
	expiry *time.Timer
}

func (o *oneTimeKey) destroy() {
	o.expiry.Stop()
	clear(o.seed)
}

// Issue makes a one-time key that lasts for ttl, and the identity key if there is none yet.
func (k *Keys) Issue(consumerID string, ttl time.Duration) (Bundle, error) {
	if len(consumerID) > maxConsumerID || holdsSeparator(consumerID) {
		return Bundle{}, fault.New(fault.InvalidParams, "consumer_id must be at most %d bytes, with no NUL", maxConsumerID)
	}
	identity, err := loadIdentity()
	if err != nil {
		return Bundle{}, err
	}
	defer clear(identity)

	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.unspent) >= maxKeys {
		return Bundle{}, fault.Passing(fault.SessionLimitReached, "%d credential bundles are unused; use one, or wait for one to expire", maxKeys)
	}
	seed, public, err := newKey()
	if err != nil {
		return Bundle{}, err
	}
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	id := hex.EncodeToString(random[:])
	bundle := Bundle{
		ConsumerID:     consumerID,
		SessionID:      id,
		SessionPubKey:  public,
		IdentityPubKey: identity.Public().(ed25519.PublicKey),
		ExpiresAt:      time.Now().Add(ttl).UTC().Truncate(time.Second), // only whole seconds are signed
	}
	bundle.Sig = ed25519.Sign(identity, bundle.signed())
	if k.unspent == nil {
		k.unspent = map[string]*oneTimeKey{}
	}
	k.unspent[id] = &oneTimeKey{bundle: bundle, seed: seed, expiry: time.AfterFunc(ttl, func() {
		if key := k.take(id); key != nil {
			key.destroy()
		}
	})}
	return bundle, nil
}

// Open returns the secret, which the caller zeroes. The key is spent whether or not the box opens.
func (k *Keys) Open(box Box) (secret.Value, error) {
	key := k.take(box.SessionID)
	if key == nil {
		return rejected("its key is unknown, expired or already used")
	}
	defer key.destroy()
	// The timer that destroys the key is not enough, since it stops while the machine is suspended.
	switch now := time.Now().Unix(); {
	case now >= key.bundle.ExpiresAt.Unix():
		return rejected("its bundle has expired")
	case now >= box.ExpiresAt.Unix():
		return rejected("it has expired")
	case box.ConsumerID != key.bundle.ConsumerID:
		return rejected("its consumer_id is not the bundle's")
	case holdsSeparator(box.ItemID, box.Purpose, box.BoxID):
		return rejected("a field holds a NUL")
	}
	plain, err := decrypt(key.seed, box.info(key.bundle), box)
	if err != nil {
		return rejected("it was altered, or sealed to another key")
	}
	return secret.New(plain)
}

// Close destroys every unspent key.
func (k *Keys) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range k.unspent {
		key.destroy()
	}
	k.unspent = nil
}

// take hands a key to at most one caller, who must destroy it.
func (k *Keys) take(id string) *oneTimeKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := k.unspent[id]
	delete(k.unspent, id)
	return key
}

func rejected(why string) (secret.Value, error) {
	return secret.Value{}, fault.New(fault.CredentialRejected, "the sealed box was rejected: %s; call get_credential_bundle and seal again", why)
}

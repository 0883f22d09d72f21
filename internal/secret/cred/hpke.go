package cred

import (
	"crypto/rand"

	"github.com/cloudflare/circl/hpke"
)

const kem = hpke.KEM_X25519_HKDF_SHA256

// newKey returns a seed in place of a private key, because circl's keys can't be zeroed.
func newKey() (seed, public []byte, err error) {
	seed = make([]byte, kem.Scheme().SeedSize())
	_, _ = rand.Read(seed) // never fails
	key, _ := kem.Scheme().DeriveKeyPair(seed)
	public, err = key.MarshalBinary()
	return seed, public, err
}

func decrypt(seed, info []byte, box Box) ([]byte, error) {
	_, private := kem.Scheme().DeriveKeyPair(seed)
	receiver, err := hpke.NewSuite(kem, hpke.KDF_HKDF_SHA256, hpke.AEAD_ChaCha20Poly1305).NewReceiver(private, info)
	if err != nil {
		return nil, err
	}
	opener, err := receiver.Setup(box.EncappedKey)
	if err != nil {
		return nil, err
	}
	return opener.Open(box.Ciphertext, nil)
}

package cred

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/internal/sys/dirs"
)

const identityHeader = "CRED-PROTO-ID\x01"

// loadIdentity returns the signing key, which the caller zeroes. It never replaces a file,
// because cred-mcp pins the public key.
func loadIdentity() (ed25519.PrivateKey, error) {
	file, err := dirs.IdentityKey()
	if err != nil {
		return nil, fmt.Errorf("find the identity key: %w", err)
	}
	path := file.InUse
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && path == file.Own {
		// If another server got there first, its key is the one to use.
		if err = createIdentity(path); err == nil || errors.Is(err, fs.ErrExist) {
			data, err = os.ReadFile(path)
		}
	}
	defer clear(data)
	if err != nil {
		return nil, fmt.Errorf("load the identity key: %w", err)
	}
	seed, ok := bytes.CutPrefix(data, []byte(identityHeader))
	if !ok || len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is not an identity key; restore it, or remove it and register the new key with cred-mcp", path)
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

func createIdentity(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data := make([]byte, len(identityHeader)+ed25519.SeedSize)
	defer clear(data)
	_, _ = rand.Read(data[copy(data, identityHeader):]) // never fails
	return atomicfile.Create(path, data)
}

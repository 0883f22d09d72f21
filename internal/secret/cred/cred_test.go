package cred_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/testkit/credtest"
	"pty-mcp/internal/testkit/testenv"
)

const password = "correct hörse"

func setup(t testing.TB) (keys *cred.Keys, identityPath string) {
	keys = new(cred.Keys)
	t.Cleanup(keys.Close)
	return keys, filepath.Join(testenv.Home(t), ".config/pty-mcp/identity.key")
}

func issue(t testing.TB, keys *cred.Keys, ttl time.Duration) cred.Bundle {
	t.Helper()
	bundle, err := keys.Issue("pty-mcp", ttl)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func wantRejected(t *testing.T, keys *cred.Keys, box cred.Box) {
	t.Helper()
	if value, err := keys.Open(box); value.IsSet() || !fault.Is(err, fault.CredentialRejected) {
		t.Fatalf("want a rejection, got %v", err)
	}
}

func TestRoundTripThenReplay(t *testing.T) {
	keys, _ := setup(t)
	for _, shape := range []string{"BOX", `{"sealed_box":BOX}`} {
		raw, _ := json.Marshal(credtest.Seal(t, issue(t, keys, time.Hour), password))
		box, err := cred.ParseBox(bytes.Replace([]byte(shape), []byte("BOX"), raw, 1))
		if err != nil {
			t.Fatal(err)
		}
		if value, err := keys.Open(box); err != nil || string(value.Reveal()) != password {
			t.Fatalf("%s did not open to the password: %v", shape, err)
		}
		wantRejected(t, keys, box)
	}
}

func TestAlteredBoxIsRejectedAndSpendsTheKey(t *testing.T) {
	keys, _ := setup(t)
	for name, alter := range map[string]func(*cred.Box){
		"box_id":       func(b *cred.Box) { b.BoxID += "x" },
		"consumer_id":  func(b *cred.Box) { b.ConsumerID += "x" },
		"session_id":   func(b *cred.Box) { b.SessionID = issue(t, keys, time.Hour).SessionID },
		"item_id":      func(b *cred.Box) { b.ItemID += "x" },
		"purpose":      func(b *cred.Box) { b.Purpose += "x" },
		"encapped_key": func(b *cred.Box) { b.EncappedKey[31] ^= 0x80 },
		"longer key":   func(b *cred.Box) { b.EncappedKey = append(b.EncappedKey, 0) },
		"shorter key":  func(b *cred.Box) { b.EncappedKey = b.EncappedKey[:5] },
		"ciphertext":   func(b *cred.Box) { b.Ciphertext[0] ^= 1 },
		"expires_at":   func(b *cred.Box) { b.ExpiresAt = b.ExpiresAt.Add(time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			bundle := issue(t, keys, time.Hour)
			box := credtest.Seal(t, bundle, password)
			alter(&box)
			wantRejected(t, keys, box)
			if name != "session_id" {
				wantRejected(t, keys, credtest.Seal(t, bundle, password))
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	keys, _ := setup(t)
	for _, id := range []string{"a\x00b", strings.Repeat("a", 257)} {
		if _, err := keys.Issue(id, time.Hour); !fault.Is(err, fault.InvalidParams) {
			t.Errorf("consumer %q: %v", id, err)
		}
	}
	if _, err := keys.Open(credtest.Seal(t, issue(t, keys, time.Hour), "two\nlines")); !fault.Is(err, fault.InvalidParams) {
		t.Errorf("a secret with a line break: %v", err)
	}
	box := credtest.Seal(t, issue(t, keys, time.Hour), password)
	box.Purpose += "\x00"
	if _, err := keys.Open(box); !fault.Is(err, fault.CredentialRejected) || !strings.Contains(err.Error(), "NUL") {
		t.Errorf("a purpose with a NUL: %v", err)
	}
}

func TestExpiryLimitAndClose(t *testing.T) {
	keys, _ := setup(t)
	synctest.Test(t, func(t *testing.T) {
		oldBox := credtest.Seal(t, issue(t, keys, time.Hour), password)
		var oldBundle cred.Bundle
		for range 255 {
			oldBundle = issue(t, keys, time.Minute)
		}
		if _, err := keys.Issue("pty-mcp", time.Hour); !fault.Is(err, fault.SessionLimitReached) {
			t.Fatalf("key 257: %v", err)
		}
		<-time.After(2 * time.Minute)
		fresh := issue(t, keys, time.Hour) // only the timers can have made room
		wantRejected(t, keys, oldBox)
		wantRejected(t, keys, credtest.Seal(t, oldBundle, password))
		keys.Close()
		wantRejected(t, keys, credtest.Seal(t, fresh, password))
	})
}

func TestConcurrentAttemptsOpenOnce(t *testing.T) {
	keys, _ := setup(t)
	box := credtest.Seal(t, issue(t, keys, time.Hour), password)
	var opened atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if _, err := keys.Open(box); err == nil {
				opened.Add(1)
			}
		})
	}
	group.Wait()
	if opened.Load() != 1 {
		t.Fatalf("opened %d times", opened.Load())
	}
}

func TestServersStartingTogetherShareAnIdentity(t *testing.T) {
	keys, path := setup(t)
	var bundles [8]cred.Bundle
	var errs [8]error
	var group sync.WaitGroup
	for i := range bundles {
		group.Go(func() {
			var own cred.Keys
			defer own.Close()
			bundles[i], errs[i] = own.Issue("pty-mcp", time.Hour)
		})
	}
	group.Wait()
	want := issue(t, keys, time.Hour).IdentityPubKey
	for i, bundle := range bundles {
		if !bytes.Equal(bundle.IdentityPubKey, want) {
			t.Errorf("server %d has another identity: %v", i, errs[i])
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func TestExistingIdentityFile(t *testing.T) {
	keys, path := setup(t)
	// The first test vector of RFC 8032.
	seed, _ := hex.DecodeString("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
	const public = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
	testenv.Write(t, path, "CRED-PROTO-ID\x01"+string(seed))
	if got := hex.EncodeToString(issue(t, keys, time.Hour).IdentityPubKey); got != public {
		t.Errorf("identity %s", got)
	}
	for i, damaged := range []string{"", "CRED-PROTO-ID\x01short", "CRED-PROTO-ID\x02" + string(seed)} {
		testenv.Write(t, path, damaged)
		if _, err := keys.Issue("pty-mcp", time.Hour); err == nil || testenv.Read(t, path) != damaged {
			t.Errorf("damaged file %d was used or replaced", i)
		}
	}
}

func FuzzSealedBox(f *testing.F) {
	keys, _ := setup(f)
	raw, _ := json.Marshal(credtest.Seal(f, issue(f, keys, time.Hour), password))
	for _, seed := range []string{string(raw), `{"sealed_box":` + string(raw) + `}`, "", "null", `{"sealed_box":7}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		box, err := cred.ParseBox(raw)
		if err != nil {
			if !fault.Is(err, fault.CredentialRejected) {
				t.Fatal(err)
			}
			return
		}
		// A live key lets the input reach decryption, where it must fail, since nothing was sealed to this one.
		box.SessionID = issue(t, keys, time.Hour).SessionID
		wantRejected(t, keys, box)
	})
}

func TestOtherProjectsKeyIsUsedWhereWeHaveNone(t *testing.T) {
	keys, ours := setup(t)
	want, key := issue(t, keys, time.Hour), testenv.Read(t, ours)
	keys, ours = setup(t)
	theirs := testenv.Write(t, filepath.Join(os.Getenv("HOME"), "Library/Application Support/pty-mcp/identity.key"), key)
	if got := issue(t, keys, time.Hour); !bytes.Equal(got.IdentityPubKey, want.IdentityPubKey) || testenv.Read(t, theirs) != key {
		t.Error("the key was not used, or was changed")
	}
	if _, err := os.Stat(ours); err == nil {
		t.Error("a new key was made")
	}
}

func FuzzIdentityKey(f *testing.F) {
	const header = "CRED-PROTO-ID\x01"
	seed := strings.Repeat("k", ed25519.SeedSize)
	for _, content := range []string{header + seed, header + seed + "\n", header, seed, ""} {
		f.Add(content)
	}
	_, path := setup(f)
	f.Fuzz(func(t *testing.T, content string) {
		var keys cred.Keys
		defer keys.Close()
		testenv.Write(t, path, content)
		bundle, err := keys.Issue("pty-mcp", time.Hour)
		seed, headed := strings.CutPrefix(content, header)
		if valid := headed && len(seed) == ed25519.SeedSize; valid != (err == nil) || testenv.Read(t, path) != content {
			t.Fatalf("%q gave %v, and is now %q", content, err, testenv.Read(t, path))
		}
		if err == nil && !ed25519.PublicKey(bundle.IdentityPubKey).Equal(ed25519.NewKeyFromSeed([]byte(seed)).Public()) {
			t.Fatal("another key was used")
		}
	})
}

package revoked

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math/big"
)

// The format is that of PROTOCOL.krl in OpenSSH's source.
const (
	krlMagic   = "SSHKRL\n\x00"
	krlVersion = 1

	sectionCertificates = 1
	sectionKeys         = 2
	sectionSHA1         = 3
	sectionSignature    = 4
	sectionSHA256       = 5
	sectionExtension    = 255

	certSerials   = 0x20
	certRange     = 0x21
	certBitmap    = 0x22
	certIDs       = 0x23
	certExtension = 0x39
)

// cursor reads SSH's wire format. After a failure it has nothing more, and gives zeros.
type cursor struct {
	data []byte
	// failed is shared with the cursors of its sections.
	failed *bool
}

func (c *cursor) more() bool { return len(c.data) > 0 && !*c.failed }

func (c *cursor) require(holds bool) { *c.failed = *c.failed || !holds }

func (c *cursor) take(n uint64) (part []byte) {
	if c.require(n <= uint64(len(c.data))); !*c.failed {
		part, c.data = c.data[:n], c.data[n:]
	}
	return part
}

// number reads one of so many bytes.
func (c *cursor) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[8-size:], c.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

func (c *cursor) text() []byte { return c.take(c.number(4)) }

// sections calls read with each section that is left, and reports whether any call returned true.
func (c *cursor) sections(read func(kind uint64, section *cursor) bool) (found bool) {
	for c.more() {
		kind := c.number(1)
		section := &cursor{c.text(), c.failed}
		found = read(kind, section) || found
		c.require(!section.more())
	}
	return found
}

// anyText reads all the strings that are left.
func (c *cursor) anyText(matches func([]byte) bool) (found bool) {
	for c.more() {
		found = matches(c.text()) || found
	}
	return found
}

// skipExtension fails for a critical one, since we know none.
func (c *cursor) skipExtension() {
	c.text()
	c.require(c.number(1) == 0)
	c.text()
}

func (s subject) inKRL(body []byte) (bool, error) {
	file := &cursor{body, new(bool)}
	file.require(file.number(4) == krlVersion)
	file.take(3 * 8) // the list's own version, its date and flags
	file.text()      // reserved
	file.text()      // a comment
	found := file.sections(func(kind uint64, section *cursor) bool {
		switch kind {
		case sectionCertificates:
			return s.inCertificates(section)
		case sectionKeys:
			return section.anyText(s.hasKey)
		case sectionSHA1:
			return section.anyText(func(sum []byte) bool { return s.hasDigest(sum, sumSHA1) })
		case sectionSHA256:
			return section.anyText(func(sum []byte) bool { return s.hasDigest(sum, sumSHA256) })
		case sectionSignature: // OpenSSH no longer checks these. The signature follows the section.
			section.data = nil
			file.text()
		case sectionExtension:
			section.skipExtension()
		default:
			file.require(false)
		}
		return false
	})
	if *file.failed {
		return false, errors.New("the revocation list is damaged, or of a newer format")
	}
	return found, nil
}

func sumSHA1(key []byte) []byte   { return new(sha1.Sum(key))[:] }
func sumSHA256(key []byte) []byte { return new(sha256.Sum256(key))[:] }

// inCertificates reads a section that revokes certificates of one authority, or of any if it names none.
func (s subject) inCertificates(c *cursor) bool {
	authority := c.text()
	c.text() // reserved
	var serial uint64
	var id string
	if s.cert != nil {
		serial, id = s.cert.Serial, s.cert.KeyId
	}
	found := c.sections(func(kind uint64, section *cursor) (listed bool) {
		switch kind {
		case certIDs:
			return section.anyText(func(text []byte) bool { return string(text) == id })
		case certSerials:
			for section.more() {
				listed = section.number(8) == serial || listed
			}
		case certRange:
			first, last := section.number(8), section.number(8)
			listed = first <= serial && serial <= last
		case certBitmap:
			first, bits := section.number(8), new(big.Int).SetBytes(section.text())
			listed = serial >= first && serial-first < uint64(bits.BitLen()) && bits.Bit(int(serial-first)) == 1
		case certExtension:
			section.skipExtension()
		default:
			c.require(false)
		}
		return listed && serial != 0 // zero means that the certificate has no serial number
	})
	return found && s.cert != nil && (len(authority) == 0 || bytes.Equal(authority, s.cert.SignatureKey.Marshal()))
}

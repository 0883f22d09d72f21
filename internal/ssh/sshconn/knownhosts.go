package sshconn

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"pty-mcp/internal/sys/filelock"
)

const (
	markAuthority = "@cert-authority"
	markRevoked   = "@revoked"
	// fromCommand stands for the file of an entry that a command has printed.
	fromCommand = "KnownHostsCommand"

	maxKnownHostsLine     = 1 << 20
	knownHostsLockTimeout = 5 * time.Second
)

// entry is a line of a known_hosts file. The library's matcher isn't used: it takes authorities for host keys,
// and treats ports and letter case unlike OpenSSH.
type entry struct {
	marker   string
	patterns []string
	key      ssh.PublicKey
	file     string
	line     int
}

// readKnownHosts skips malformed lines, as OpenSSH does. A missing file is empty.
func readKnownHosts(file string) ([]entry, error) {
	f, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return parseKnownHosts(f, file)
}

func parseKnownHosts(text io.Reader, file string) (entries []entry, err error) {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxKnownHostsLine)
	for n := 1; lines.Scan(); n++ {
		e := entry{file: file, line: n}
		fields := strings.Fields(lines.Text())
		if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
			e.marker, fields = fields[0], fields[1:]
		}
		if len(fields) < 3 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		e.patterns = strings.Split(fields[0], ",")
		if e.key, _, _, _, err = ssh.ParseAuthorizedKey([]byte(fields[1] + " " + fields[2])); err == nil {
			entries = append(entries, e)
		}
	}
	return entries, lines.Err()
}

func (e entry) covers(name string) bool {
	covered := false
	for _, p := range e.patterns {
		p, negated := strings.CutPrefix(p, "!")
		if matches(p, name) {
			if negated {
				return false
			}
			covered = true
		}
	}
	return covered
}

// literalBrackets leaves path.Match with only * and ? as wildcards.
var literalBrackets = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `\`, `\\`)

func matches(pattern, name string) bool {
	if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
		encodedSalt, sum, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encodedSalt)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(name))
		return err == nil && sum == base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	ok, _ := path.Match(literalBrackets.Replace(strings.ToLower(pattern)), name)
	return ok
}

// recordHostKey appends an entry unless it is there. The lock covers other calls and other processes alike.
func recordHostKey(file, name string, key ssh.PublicKey, hash bool) error {
	if file == os.DevNull {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	// Where the file system has no locks, or the holder is stuck, the worst outcome is a repeated line.
	ctx, cancel := context.WithTimeout(context.Background(), knownHostsLockTimeout)
	defer cancel()
	_ = filelock.Wait(ctx, f)
	entries, err := readKnownHosts(file)
	if err != nil {
		return err
	}
	if containsKey(entriesFor(entries, "", name), key) {
		return nil
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if hash {
		name = knownhosts.HashHostname(name)
	}
	last := make([]byte, 1)
	if _, err := f.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
		name = "\n" + name
	}
	_, err = fmt.Fprintf(f, "%s %s", name, ssh.MarshalAuthorizedKey(key))
	return err
}

func entriesFor(entries []entry, marker, name string) []entry {
	var found []entry
	for _, e := range entries {
		if e.marker == marker && e.covers(name) {
			found = append(found, e)
		}
	}
	return found
}

func containsKey(entries []entry, key ssh.PublicKey) bool {
	for _, e := range entries {
		if sameKey(e.key, key) {
			return true
		}
	}
	return false
}

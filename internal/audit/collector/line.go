package collector

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pty-mcp/internal/text/lazyre"
)

const (
	maxBody = 8 << 20
	// maxLine allows for a body of nothing but repeated keys, each of which grows when it is renamed.
	maxLine = 6 * maxBody

	lineStart = `{"chain_version":`
	hashStart = `,"chain_hash":"`
	sealSize  = len(hashStart) + 2*sha256.Size + len("\"}\n")
)

var (
	// The chain's fields are found by position, so nothing in a record can be taken for them.
	header = lazyre.New(`^\{"chain_version":1,"chain_seq":([1-9][0-9]{0,17}),"chain_time":"[^"]+","chain_prev":"([0-9a-f]{64})"`)

	errNotObject = errors.New("not one JSON object in UTF-8")
)

// link is a line's place in the chain.
type link struct {
	seq        int
	prev, hash string
}

// origin is what the first line follows.
func origin() link { return link{hash: strings.Repeat("0", 2*sha256.Size)} }

// record is a JSON object made ready for a line.
type record struct {
	id      string
	members []byte // each after a comma
}

// parseRecord renames, rather than drops, a key that is repeated or could pass for one of the chain's.
func parseRecord(body []byte) (record, error) {
	var compact bytes.Buffer
	if !utf8.Valid(body) || json.Compact(&compact, body) != nil || compact.Bytes()[0] != '{' {
		return record{}, errNotObject
	}
	object := compact.Bytes()
	decoder := json.NewDecoder(&compact)
	if _, err := decoder.Token(); err != nil {
		return record{}, err
	}
	var r record
	seen := map[string]bool{}
	for position := 1; decoder.More(); position++ {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return record{}, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return record{}, err
		}
		key, _ := token.(string)
		_, afterQuote, _ := bytes.Cut(object[start:decoder.InputOffset()], []byte(`"`))
		r.members = append(r.members, `,"`...)
		if seen[key] || strings.HasPrefix(strings.ToLower(key), "chain_") {
			r.members = fmt.Appendf(r.members, "chain_own_%d_", position)
		} else if key == "record_id" && value[0] == '"' {
			r.id = plain(value)
		}
		r.members = append(r.members, afterQuote...)
		seen[key] = true
	}
	return r, nil
}

// seal makes the line that follows last.
func (r record) seal(last link, received time.Time) ([]byte, link) {
	next := link{seq: last.seq + 1, prev: last.hash}
	line := fmt.Appendf(nil, `%s1,"chain_seq":%d,"chain_time":"%s","chain_prev":"%s"%s`,
		lineStart, next.seq, received.UTC().Format(time.RFC3339Nano), next.prev, r.members)
	next.hash = digest(line)
	return append(line, hashStart+next.hash+"\"}\n"...), next
}

// unseal checks a line, with its newline, against its own hash.
func unseal(line []byte) (link, error) {
	match := header().FindSubmatch(line)
	if match == nil {
		return link{}, errors.New("it does not begin as a line of format 1 does")
	}
	end := len(line) - sealSize
	hash := digest(line[:end])
	if string(line[end:]) != hashStart+hash+"\"}\n" {
		return link{}, errors.New("it does not match its hash")
	}
	seq, err := strconv.Atoi(string(match[1]))
	return link{seq: seq, prev: string(match[2]), hash: hash}, err
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// scanLines keeps each line's ending, so that a missing or altered one shows.
func scanLines(log io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(log)
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return scanner
}

// fields stands in for a struct, which would refuse a value of another type and take "CMD" for "cmd".
type fields map[string]json.RawMessage

func (f fields) text(key string) string { return plain(f[key]) }

// plain gives a string's content, and any other value as it was written.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

package ask

import (
	"bytes"
	"errors"
	"io"

	"pty-mcp/internal/secret"
)

// buffer keeps the start of a stream. It never grows, because that would leave copies of a secret in memory.
type buffer struct {
	// The spare room lets an answer that is too long be refused, and not cut to fit.
	data [2 * secret.MaxLength]byte
	used int
}

func (b *buffer) bytes() []byte { return b.data[:b.used] }

func (b *buffer) zero() { clear(b.data[:]) }

func (b *buffer) Write(p []byte) (int, error) {
	b.used += copy(b.data[b.used:], p)
	return len(p), nil
}

// ReadFrom keeps io.Copy from using a buffer of its own, which nobody would zero.
func (b *buffer) ReadFrom(r io.Reader) (total int64, err error) {
	chunk := make([]byte, 4096)
	defer clear(chunk)
	for err == nil {
		var n int
		n, err = r.Read(chunk)
		_, _ = b.Write(chunk[:n])
		total += int64(n)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return total, err
}

// firstLine returns a copy of the first line.
func firstLine(data []byte) []byte {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return trimLineEnd(line)
}

// trimLineEnd returns a copy without the final line ending.
func trimLineEnd(data []byte) []byte {
	return bytes.Clone(bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r")))
}

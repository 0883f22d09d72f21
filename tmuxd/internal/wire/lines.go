package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
)

// MaxLine bounds a message, in bytes.
const MaxLine = 32 << 20

// ErrLineTooLong is ReadLine's error for a line over its limit.
var ErrLineTooLong = errors.New("the line is too long")

// ReadLine returns a line of at most limit bytes, which is valid until the next read.
func ReadLine(r *bufio.Reader, limit int) ([]byte, error) {
	var long []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(long)+len(part) > limit {
			return nil, ErrLineTooLong
		}
		complete := !errors.Is(err, bufio.ErrBufferFull)
		if complete && long == nil {
			return part, err
		}
		long = append(long, part...)
		if complete {
			return long, err
		}
	}
}

// Encode returns a value as one line. It panics on a type that JSON can't hold.
func Encode[T any](value T) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return line.Bytes()
}

// Envelope encodes head with body as its last field, without the second pass that a RawMessage would cost.
func Envelope[H Request | Response, B any](head H, field string, body B) []byte {
	line := append(bytes.TrimSuffix(Encode(head), []byte("}\n")), `,"`+field+`":`...)
	return append(append(line, bytes.TrimSpace(Encode(body))...), "}\n"...)
}

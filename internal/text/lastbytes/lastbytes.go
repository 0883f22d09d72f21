// Package lastbytes keeps the end of what a helper program writes to stderr, to explain its failure.
package lastbytes

import "sync"

const kept = 300

// Buffer is an io.Writer. The zero value is ready, and safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	b.data = b.data[max(0, len(b.data)-kept):]
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}

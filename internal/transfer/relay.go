package transfer

import (
	"context"
	"io"
	"sync"
)

// maxPending bounds the bytes of a download that wait to be fetched.
const maxPending = 256 << 10

// Part is a piece of a transfer on its way between two processes. Its fields take effect in their order.
type Part struct {
	// File begins a file, and Data continues it.
	File *File  `json:"file,omitempty"`
	Data []byte `json:"data,omitempty"`
	// EndsFile and EndsAll are only for an upload.
	EndsFile bool `json:"ends_file,omitempty"`
	EndsAll  bool `json:"ends_all,omitempty"`
}

// Batch is the parts of a download that are fetched at once. Batches are numbered from 1.
type Batch struct {
	Number int    `json:"number"`
	Parts  []Part `json:"parts,omitempty"`
}

// Relay is a daemon's Source and Sink, which its client feeds or drains. Each exchange has a number, so
// one that is repeated after a lost link takes effect once.
type Relay struct {
	// life bounds every wait, and method also those of the Source and the Sink.
	life, method context.Context

	mu      sync.Mutex
	changed chan struct{}
	// part is the latest of an upload, and has the number given. wanted is the number that the method has asked for.
	part          Part
	given, wanted int
	// fetched is the latest batch of a download, and pending what has come since.
	fetched      Batch
	pending      []Part
	pendingBytes int
}

// NewRelay returns one whose waits fail once life ends.
func NewRelay(life context.Context) *Relay {
	return &Relay{life: life, method: life, changed: make(chan struct{})}
}

// signalAndAwait wakes the other waits, and unlocks the relay until ready.
func (r *Relay) signalAndAwait(ctx context.Context, ready func() bool) error {
	r.signal()
	for !ready() {
		changed := r.changed
		r.mu.Unlock()
		var err error
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-r.life.Done():
			err = context.Cause(r.life)
		}
		if r.mu.Lock(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Relay) signal() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// stopWith is called before the method begins.
func (r *Relay) stopWith(ctx context.Context) { r.method = ctx }

// Give hands over a part of an upload, numbered from 1. It returns once the next is wanted, so no content is sent before the rules have allowed it.
func (r *Relay) Give(ctx context.Context, number int, part Part) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number == r.given+1 {
		r.part, r.given = part, number
	}
	return r.signalAndAwait(ctx, func() bool { return r.wanted > number })
}

func (r *Relay) awaitPart() error {
	r.wanted++
	return r.signalAndAwait(r.method, func() bool { return r.given >= r.wanted })
}

// Next implements Source.
func (r *Relay) Next() (File, io.Reader, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for first := true; first || r.part.File == nil; first = false {
		if r.part.EndsAll {
			return File{}, nil, io.EOF
		}
		if err := r.awaitPart(); err != nil {
			return File{}, nil, err
		}
	}
	if r.part.File.Mode.IsDir() {
		return *r.part.File, nil, nil
	}
	return *r.part.File, r, nil
}

// Read gives the file that Next has begun.
func (r *Relay) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.part.Data) == 0 {
		if r.part.EndsFile || r.part.EndsAll {
			return 0, io.EOF
		}
		if err := r.awaitPart(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.part.Data)
	r.part.Data = r.part.Data[n:]
	return n, nil
}

// Create implements Sink.
func (r *Relay) Create(file File) (io.Writer, error) {
	if err := r.queue(Part{File: &file}); err != nil || file.Mode.IsDir() {
		return nil, err
	}
	return r, nil
}

// Write continues the file that Create has begun.
func (r *Relay) Write(p []byte) (int, error) {
	if err := r.queue(Part{Data: append([]byte(nil), p...)}); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (r *Relay) queue(part Part) error {
	const overhead = 256 // so that parts without data are bounded too
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending, r.pendingBytes = append(r.pending, part), r.pendingBytes+len(part.Data)+overhead
	return r.signalAndAwait(r.method, func() bool { return r.pendingBytes < maxPending })
}

// Fetch returns a batch of a download as soon as there is anything in it.
func (r *Relay) Fetch(ctx context.Context, number int) (Batch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.signalAndAwait(ctx, func() bool { return number <= r.fetched.Number || len(r.pending) > 0 }); err != nil {
		return Batch{}, err
	}
	if number > r.fetched.Number {
		r.fetched, r.pending, r.pendingBytes = Batch{r.fetched.Number + 1, r.pending}, nil, 0
		r.signal()
	}
	return r.fetched, nil
}

// Rest returns the batches that the client may not have yet, once the method has ended.
func (r *Relay) Rest() []Batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []Batch{r.fetched, {r.fetched.Number + 1, r.pending}}
}

package viewer

import (
	"context"
	"slices"
	"sync"
)

// inbox carries work from tasks to the loop. It keeps only the latest message on each topic, so it is
// bounded and posting never blocks.
type inbox struct {
	wake chan struct{}

	mu      sync.Mutex
	pending []message
}

type message struct {
	topic string
	ended func() error
	apply func()
}

// post has the loop call apply, unless ctx has ended by then.
func (b *inbox) post(ctx context.Context, topic string, apply func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ctx.Err() != nil { // it must not displace a message for the next page
		return
	}
	b.pending = slices.DeleteFunc(b.pending, func(m message) bool { return m.topic == topic })
	b.pending = append(b.pending, message{topic, ctx.Err, apply})
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *inbox) deliver() {
	b.mu.Lock()
	messages := b.pending
	b.pending = nil
	b.mu.Unlock()
	for _, m := range messages {
		if m.ended() == nil {
			m.apply()
		}
	}
}

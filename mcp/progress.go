package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

// progressGap keeps a result clear of the progress before it. Claude Code drops the connection when
// it handles progress for a call that has ended, which happens when both arrive in one read.
const progressGap = 100 * time.Millisecond

// progress tells a client that a long call is still waiting. A short call costs only a timer.
type progress struct {
	mu      sync.Mutex
	timer   *time.Timer
	sent    time.Time
	stopped bool
}

func startProgress(ctx context.Context, out *outbox, token json.RawMessage, interval time.Duration) *progress {
	p := &progress{}
	started := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(interval, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.stopped || ctx.Err() != nil {
			return
		}
		if out.offer(outgoing{line: fmt.Appendf(nil,
			`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%.3f,"message":"still waiting"}}`+"\n",
			token, time.Since(started).Seconds())}) {
			p.sent = time.Now()
		}
		p.timer.Reset(interval)
	})
	return p
}

// stop returns once the result may be sent.
func (p *progress) stop() {
	p.mu.Lock()
	p.stopped = true
	p.timer.Stop()
	sent := p.sent
	p.mu.Unlock()
	time.Sleep(time.Until(sent.Add(progressGap)))
}

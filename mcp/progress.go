package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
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

// advance is how far a call has got, if its handler says.
type advance struct {
	mu          sync.Mutex
	done, total int64
	unit        string
}

// reportProgress has the client told that done of total units, such as "bytes", are behind. total is negative if it
// isn't known. It only takes a note, so it may be called often, and from any goroutine.
func (c *call) reportProgress(done, total int64, unit string) {
	a := &c.request.advance
	a.mu.Lock()
	defer a.mu.Unlock()
	a.done, a.total, a.unit = done, total, unit
}

type progressParams struct {
	Token    json.RawMessage `json:"progressToken"`
	Progress float64         `json:"progress"`
	Total    int64           `json:"total,omitempty"`
	Message  string          `json:"message"`
}

// params counts seconds for a call that has reported nothing.
func (a *advance) params(waited time.Duration) (_ progressParams, reported bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.unit == "":
		return progressParams{Progress: float64(waited.Milliseconds()) / 1000, Message: "still waiting"}, false
	case a.total < a.done:
		return progressParams{Progress: float64(a.done), Message: fmt.Sprintf("%d %s", a.done, a.unit)}, true
	}
	return progressParams{Progress: float64(a.done), Total: a.total, Message: fmt.Sprintf("%d of %d %s", a.done, a.total, a.unit)}, true
}

// startProgress speaks once in each interval, and up to five times while the call advances.
func startProgress(ctx context.Context, out *outbox, token json.RawMessage, interval time.Duration, a *advance) *progress {
	p := &progress{}
	started, step := time.Now(), interval/5
	due, last := started.Add(interval), 0.0
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(step, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.stopped || ctx.Err() != nil {
			return
		}
		p.timer.Reset(step)
		params, reported := a.params(time.Since(started))
		if advanced := reported && params.Progress > last; !advanced && time.Now().Before(due) {
			return
		}
		// The protocol wants a greater number each time.
		params.Token, params.Progress = token, max(params.Progress, math.Round(last*1000+1)/1000)
		encoded, _ := json.Marshal(params) // the token was parsed as JSON
		if out.offer(outgoing{line: fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":%s}`+"\n", encoded)}) {
			p.sent, last = time.Now(), params.Progress
		}
		due = time.Now().Add(interval)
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

package audit

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"pty-mcp/internal/fault"
)

const (
	// strictPatience and refusalPatience together stay under the 5 s that callers are promised.
	strictPatience  = 4 * time.Second
	refusalPatience = 750 * time.Millisecond
	closePatience   = 300 * time.Millisecond
)

// Settings say where records go, and whether typing waits for them to be stored.
type Settings struct {
	URL, User, Token string
	Strict           bool
}

// Trail spools records and delivers them in order. It is safe for concurrent use.
type Trail struct {
	settings Settings
	spool    *spool
	client   *client
	warning  atomic.Pointer[string]

	wake      chan struct{} // there is a new record
	recovered chan struct{} // the collector has answered, so any back-off can end
	closing   chan struct{}
	done      chan struct{}
	abort     context.CancelFunc
	closeOnce sync.Once
}

// Open starts delivery, beginning with what earlier processes left. The collector need not be up.
func Open(s Settings) (*Trail, error) {
	c, err := newClient(s)
	if err != nil {
		return nil, err
	}
	queue, err := openSpool(c.endpoint)
	if err == nil { // an unusable spool must stop start-up, not lose records later
		err = queue.with(context.Background(), (*spoolFile).save)
	}
	if err != nil {
		return nil, fmt.Errorf("open the audit spool: %w", err)
	}
	ctx, abort := context.WithCancel(context.Background())
	t := &Trail{
		settings: s, spool: queue, client: c, abort: abort,
		wake: make(chan struct{}, 1), recovered: make(chan struct{}, 1),
		closing: make(chan struct{}), done: make(chan struct{}),
	}
	go t.deliver(ctx)
	return t, nil
}

// Before records a command that is about to be typed. In strict mode it returns once the collector has stored it,
// or records the refusal and fails with AUDIT_UNAVAILABLE. What must always work is only spooled.
func (t *Trail) Before(ctx context.Context, c Command, always bool) (cmdID string, err error) {
	limited, cancel := context.WithTimeout(ctx, strictPatience)
	defer cancel()
	cmdID = rand.Text()
	line := commandLine(cmdID, t.settings.User, c)
	if always || !t.settings.Strict {
		t.record(line)
		return cmdID, nil
	}
	queued, err := t.store(limited, line)
	switch {
	case err != nil && ctx.Err() != nil:
		t.refuse(cmdID, line, queued, "the call was given up")
		return "", ctx.Err()
	case err != nil:
		t.refuse(cmdID, line, queued, string(fault.AuditUnavailable)+": refused")
		what := "nothing was typed"
		if c.Line > 1 {
			what = fmt.Sprintf("line %d and the rest were not typed", c.Line)
		}
		return "", fault.New(fault.AuditUnavailable,
			"%s: auditing is strict and the record was not stored (%v); check `pty-mcp audit status`, then try again", what, err)
	}
	signal(t.recovered)
	return cmdID, nil
}

// refuse makes sure that the command never appears in the trail without word that it was not typed.
func (t *Trail) refuse(cmdID string, command []byte, queued bool, why string) {
	ctx, cancel := context.WithTimeout(context.Background(), refusalPatience)
	defer cancel()
	lines := [][]byte{command, outcomeLine(cmdID, Outcome{Error: why + ", nothing was typed"})}
	if queued {
		lines = lines[1:]
	}
	t.added(t.spool.add(ctx, queued, lines...))
}

// After records what came of a command.
func (t *Trail) After(cmdID string, o Outcome) { t.record(outcomeLine(cmdID, o)) }

// Credential records an event of a sealed secret.
func (t *Trail) Credential(c Credential) { t.record(credentialLine(c)) }

func (t *Trail) record(line []byte) { t.added(t.spool.add(context.Background(), false, line)) }

func (t *Trail) added(err error) {
	if err != nil {
		t.warning.Store(new(fmt.Sprintf("an audit record was lost (%v); check `pty-mcp audit status`", err)))
	}
	signal(t.wake)
}

// Warning returns a spool failure that has not been reported yet, or "".
func (t *Trail) Warning() string {
	if warning := t.warning.Swap(nil); warning != nil {
		return *warning
	}
	return ""
}

// Close makes one brief last delivery. What remains stays in the spool.
func (t *Trail) Close() {
	t.closeOnce.Do(func() {
		close(t.closing)
		select {
		case <-t.done:
		case <-time.After(closePatience):
		}
		t.abort()
		<-t.done
		t.client.http.CloseIdleConnections()
	})
}

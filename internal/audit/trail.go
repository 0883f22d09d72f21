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
	queue    queue
	client   *client
	warning  atomic.Pointer[string]

	// delivering has room for the one goroutine that may deliver this process's backlog, and use the two fields below.
	delivering chan struct{}
	stalled    bool     // the last delivery from the shared spool found its locks stuck
	copied     position // how far that spool has been sent without them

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
	shared, err := openSpool(c.endpoint)
	if err == nil { // an unusable spool must stop start-up, not lose records later
		err = shared.check()
	}
	if err != nil {
		return nil, fmt.Errorf("open the audit spool: %w", err)
	}
	ctx, abort := context.WithCancel(context.Background())
	t := &Trail{
		settings: s, queue: queue{shared: shared}, client: c, abort: abort, delivering: make(chan struct{}, 1),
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
	posted, err := t.store(limited, line)
	switch {
	case err != nil && ctx.Err() != nil:
		t.refuse(cmdID, line, posted, "the call was given up")
		return "", ctx.Err()
	case err != nil:
		t.refuse(cmdID, line, posted, string(fault.AuditUnavailable)+": refused")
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
// If it was posted, the collector may have it already, so the word must get through even a full spool.
func (t *Trail) refuse(cmdID string, command []byte, posted bool, why string) {
	ctx, cancel := context.WithTimeout(context.Background(), refusalPatience)
	defer cancel()
	t.added(t.queue.add(ctx, posted, command, outcomeLine(cmdID, Outcome{Error: why + ", nothing was typed"})))
}

// After records what came of a command.
func (t *Trail) After(cmdID string, o Outcome) { t.record(outcomeLine(cmdID, o)) }

// Credential records an event of a sealed secret.
func (t *Trail) Credential(c Credential) { t.record(credentialLine(c)) }

func (t *Trail) record(line []byte) { t.added(t.queue.add(context.Background(), false, line)) }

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
		t.queue.close()
		t.client.http.CloseIdleConnections()
	})
}

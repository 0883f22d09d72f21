package sessions

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
)

// transferring is one transfer, which has the input's turn.
//
// A method is a function of it that runs with the monitor locked, and unlocks that to wait and to use the Source or the Sink.
// It returns nil only once all has arrived and is verified. The caller's end counts, hashes and commits by itself.
type transferring struct {
	transfer.Job
	session *Session
	// ctx ends at a cancellation, ctrl+c, a takeover, a pause, the session's end, the timeout or a stall. Its cause says which.
	ctx    context.Context
	typist *typist.Typist
	// at is where the terminal stood as the method was chosen.
	at     stream.Situation
	result transfer.Result
	// limit ends ctx at the timeout, or else after a stall.
	limit *time.Timer
	// deadline is zero without a timeout.
	deadline time.Time
}

// Transfer copies a file to or from where the shell is now. It takes its turn among the inputs.
func (s *Session) Transfer(ctx context.Context, job transfer.Job) (transfer.Result, error) {
	deadline, err := deadlineAfter(job.Timeout, transfer.StallLimit), job.Check()
	// Even one that is refused joins the queue, since the next input may be waiting for it to arrive.
	turn, place := s.keyboard.Queue.JoinUntilPaused(ctx, job.Token, job.After, order.Turn)
	defer place.Leave()
	if err == nil {
		err = place.Wait(deadline)
	}
	if err != nil {
		return transfer.Result{}, err
	}
	moving, stop := context.WithCancelCause(turn)
	defer stop(nil)
	defer context.AfterFunc(s.life, func() { stop(transfer.Failed("the session ended before the %s did", job.Direction())) })()
	t := &transferring{session: s, ctx: moving, result: transfer.Result{Method: job.Method}}
	late := fault.New(fault.Timeout, "the %s was given up, as nothing moved for %v; check the link, or pass timeout_ms to wait longer", job.Direction(), transfer.StallLimit)
	if job.Timeout > 0 {
		t.deadline = deadline
		late = fault.New(fault.Timeout, "the %s was given up at timeout_ms; leave that out, and it goes on for as long as it moves", job.Direction())
	}
	t.limit = time.AfterFunc(time.Until(deadline), func() { stop(late) })
	defer t.limit.Stop()
	t.Job = job.Watched(moving, t.moved)
	err = s.use(ctx, func() error {
		if err := s.keyboard.MayType(keyboard.Agent); err != nil {
			return err
		}
		t.typist = typist.New(moving, s.waiter, typist.Options{
			Deadline: deadline, Gate: gate.From(ctx), Place: place, FlushOutput: s.pump.flush, Judge: s.judge(ctx), Session: s.place(),
		})
		defer func() { s.lastUsed = time.Now() }()
		return t.explain(t.run())
	})
	return t.result, err
}

// run chooses the method.
func (t *transferring) run() (err error) {
	if t.Method.IsModem() {
		if err := t.awaitLeave(t.Name); err != nil {
			return err
		}
		return t.byModem()
	}
	if t.at, err = t.typist.FindShell(); err != nil {
		return err
	}
	if t.Method != transfer.Shell {
		if err := t.bySFTP(); t.Method == transfer.SFTP || !errors.Is(err, errNoSFTP) {
			return err
		}
	}
	t.result.Method = transfer.Shell
	return t.byShell()
}

var errNoFolder = fault.New(fault.NotAtPrompt, "the shell has not said what its folder is; give remote_path from / or ~")

// resolve makes the request's path absolute. home matters only if it starts with ~, and folder only if it is relative.
// A final slash, which demands a folder, is kept.
func (t *transferring) resolve(folder, home string) string {
	whole := path.Clean(t.Path)
	if rest, ok := strings.CutPrefix(t.Path, "~"); ok {
		whole = path.Join(home, rest)
	} else if !path.IsAbs(whole) {
		whole = path.Join(folder, whole)
	}
	if strings.HasSuffix(t.Path, "/") && whole != "/" {
		whole += "/"
	}
	return whole
}

// awaitLeave asks the rules. A method calls it before it touches the file, with its absolute path, after adding Name to a folder's.
// A person's time to answer doesn't count against the transfer's.
func (t *transferring) awaitLeave(remote string) error {
	if !t.Method.IsModem() {
		t.result.Path = remote
	}
	start := time.Now()
	t.limit.Stop()
	err := t.typist.JudgeAction(strings.TrimSuffix(t.Direction()+" "+remote, " "))
	if !t.deadline.IsZero() {
		t.deadline = t.deadline.Add(time.Since(start))
		t.limit.Reset(time.Until(t.deadline))
	}
	if err = cmp.Or(err, t.moved()); err != nil {
		return err
	}
	return t.typist.Place.Begin()
}

// moved puts off the stall limit, and fails once the transfer must stop. Each use of the Source or the Sink calls it. It needs no lock.
func (t *transferring) moved() error {
	if t.Timeout <= 0 {
		t.limit.Reset(transfer.StallLimit)
	}
	return context.Cause(t.ctx)
}

// explain puts a failure down to whatever stopped the transfer, and gives any other a code.
func (t *transferring) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(t.ctx); errors.Is(cause, order.ErrInterrupted) {
		err = transfer.Failed("ctrl+c stopped the %s", t.Direction())
	} else if cause != nil {
		err = cause
	}
	if _, coded := errors.AsType[*fault.Error](err); !coded && !errors.Is(err, keyboard.ErrClosed) {
		err = transfer.Failed("the %s failed: %.300v", t.Direction(), err)
	}
	if t.result.Warning == "" {
		return err
	}
	noted := *fault.From(err)
	noted.Message += " (" + t.result.Warning + ")"
	return &noted
}

// warn adds to the result's warning, or to the message of a failure.
func (t *transferring) warn(text string) {
	notes := Notes{Warning: t.result.Warning}
	notes.Warn(text)
	t.result.Warning = notes.Warning
}

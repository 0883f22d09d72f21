package ask

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pty-mcp/internal/secret"
)

const (
	// timeLimit is how long a question stays in one place, and queueLimit how long it waits for earlier ones there.
	timeLimit  = 2 * time.Minute
	queueLimit = 5 * time.Minute
)

var (
	errNoAnswer = errors.New("nobody answered within two minutes")
	errQueued   = errors.New("earlier questions are still waiting for the person")
)

// way is one place where a question can be put. It fails with secret.ErrNobody if nobody can be asked there.
type way[Answer any] struct {
	ask func(context.Context) (Answer, error)
	// queue, if set, lets in one question at a time.
	queue chan struct{}
}

// firstAnswer uses the first way that is there. With none it fails with secret.ErrNobody, and gives the reasons of
// those that tried. An answer may come with an error, so that the caller can zero it.
func firstAnswer[Answer any](ctx context.Context, limit time.Duration, ways []way[Answer]) (answer Answer, err error) {
	failures := secret.ErrNobody
	for _, w := range ways {
		if answer, err = w.try(ctx, limit); !errors.Is(err, secret.ErrNobody) {
			return answer, err
		}
		failures = addFailure(failures, err)
	}
	return answer, failures
}

func (w way[Answer]) try(ctx context.Context, limit time.Duration) (answer Answer, err error) {
	if w.queue != nil {
		select {
		case w.queue <- struct{}{}:
			defer func() { <-w.queue }()
		case <-time.After(queueLimit):
			return answer, errQueued
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err = w.ask(limited)
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err != nil && limited.Err() != nil:
		return answer, errNoAnswer
	}
	return answer, err
}

// addFailure joins two errors that are secret.ErrNobody, keeping those that give a reason.
func addFailure(earlier, next error) error {
	switch {
	case reasons(next) == "":
		return earlier
	case reasons(earlier) == "":
		return next
	}
	return fmt.Errorf("%w; %w", earlier, next)
}

// reasons says in brackets why the ways that were tried couldn't ask, if any was.
func reasons(err error) string {
	if !errors.As(err, new(Failure)) {
		return ""
	}
	return " (" + err.Error() + ")"
}

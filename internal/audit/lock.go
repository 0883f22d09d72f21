package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"pty-mcp/internal/sys/filelock"
)

// lockPatience is how long a lock's holder may make no progress before it is taken to be suspended.
// A wrong guess costs only repeats, which the collector drops.
const lockPatience = time.Second

// lock opens a private file and holds it against other processes until it is closed.
// It returns filelock.ErrHeld if the file stays locked for longer than patience.
func lock(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := filelock.Wait(ctx, file); err != nil {
		_ = file.Close()
		if errors.Is(err, ctx.Err()) {
			err = filelock.ErrHeld
		}
		return nil, fmt.Errorf("wait for %s: %w", path, err)
	}
	return file, nil
}

// patienceFor doesn't wait a second time for a holder that has already used up lockPatience.
func patienceFor(stalled bool) time.Duration {
	if stalled {
		return 0
	}
	return lockPatience
}

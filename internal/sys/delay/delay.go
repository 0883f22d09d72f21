// Package delay waits for a time in a way that can be cancelled.
package delay

import (
	"context"
	"time"
)

// For waits for a time, or fails with the cause when ctx ends.
func For(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

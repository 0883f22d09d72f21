package audit

import (
	"context"
	"fmt"
	"os"

	"pty-mcp/internal/sys/filelock"
)

// lock opens a private file and holds it against other goroutines and processes until it is closed.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := filelock.Wait(ctx, file); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("wait for %s: %w", path, err)
	}
	return file, nil
}

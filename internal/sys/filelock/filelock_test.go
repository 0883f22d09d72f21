package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func openTwice(t *testing.T) (first, second *os.File) {
	path := filepath.Join(t.TempDir(), "file")
	open := func() *os.File {
		file, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	return open(), open()
}

func TestTheLockLastsUntilTheFileIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		holder, other := openTwice(t)
		if err := Try(holder); err != nil {
			t.Fatal(err)
		}
		if err := Try(other); !errors.Is(err, ErrHeld) {
			t.Errorf("Try on a locked file gave %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := Wait(ctx, other); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Wait on a locked file gave %v", err)
		}
		time.AfterFunc(time.Second, func() { _ = holder.Close() })
		if err := Wait(t.Context(), other); err != nil {
			t.Errorf("Wait gave %v after the holder closed", err)
		}
	})
}

func TestWaitTakesAFreeLockEvenWhenCancelled(t *testing.T) {
	file, other := openTwice(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Wait(ctx, file); err != nil || !errors.Is(Try(other), ErrHeld) {
		t.Errorf("the lock wasn't taken: %v", err)
	}
}

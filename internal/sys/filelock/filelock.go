// Package filelock takes an exclusive flock(2) lock on an open file. The lock keeps out every other opening of
// that file, in this process or another, and is released when the file is closed.
//
// Callers lock the descriptor they read and write through. A library that locks by path opens a second one,
// which on an SMB mount would lock the caller out of its own file, and after a rename would be another file.
package filelock

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"pty-mcp/internal/sys/delay"
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("the file is locked")

// Try takes the lock, or returns ErrHeld at once.
func Try(file *os.File) error {
	raw, err := file.SyscallConn() // file.Fd could switch the file to blocking mode.
	if err != nil {
		return err
	}
	var lockErr error
	err = raw.Control(func(fd uintptr) { lockErr = syscall.Flock(int(fd), syscall.LOCK_EX|syscall.LOCK_NB) })
	if errors.Is(lockErr, syscall.EWOULDBLOCK) {
		return ErrHeld
	}
	return cmp.Or(err, lockErr)
}

// Wait takes the lock as soon as it is free, or gives up when ctx ends. It always tries once.
// It polls, because a blocking flock can't be cancelled and the holder may have been suspended.
func Wait(ctx context.Context, file *os.File) error {
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 25*time.Millisecond) {
		if err := Try(file); !errors.Is(err, ErrHeld) && !errors.Is(err, syscall.EINTR) {
			return err
		}
		if delay.For(ctx, pause) != nil {
			return ctx.Err()
		}
	}
}

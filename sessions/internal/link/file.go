package link

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"
)

// Interruptible is a non-blocking file or a socket.
type Interruptible interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// Write writes until it is done or ctx ends.
func Write(ctx context.Context, file Interruptible, data []byte) (int, error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = file.SetWriteDeadline(time.Now()) // fails only once closed, which ends the write too
		close(interrupted)
	})
	n, err := file.Write(data)
	if !stop() {
		<-interrupted
		_ = file.SetWriteDeadline(time.Time{})
		if err != nil {
			err = context.Cause(ctx)
		}
	}
	return n, err
}

// Control uses a file's descriptor while it can't be closed.
func Control(file *os.File, use func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return cmp.Or(err, useErr)
}

package reach

import (
	"context"
	"errors"
	"io"
	"syscall"

	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// Bridge joins a daemon to a pair of streams until either side ends. Sessions opened through it take this
// process's environment and folder. The caller should exit afterwards, as a read of in may be left waiting.
func Bridge(ctx context.Context, dial rpc.Dialer, in io.Reader, out io.Writer) error {
	conn, err := dial(ctx, false)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Write(wire.Envelope(wire.Request{Op: wire.OpContext}, "params", here())); err != nil {
		return err
	}
	ended := make(chan error, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go relay(conn, in)
	go relay(out, conn)
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

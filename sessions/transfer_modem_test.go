package sessions

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

func TestUploadHearsAReceiverThatIsStillStarting(t *testing.T) {
	path := testenv.Write(t, testenv.Home(t)+"/fw", "firmware")
	for name, delay := range map[string]time.Duration{"during the look at its terminal": 0, "as late as rx asks again": 14 * time.Second} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithCancel(t.Context())
				wire, ask := linktest.New(), func() {}
				wire.Take = func(_ context.Context, data []byte) (int, error) {
					stop()
					return len(data), nil
				}
				// The look finds line mode. The wire's own flags, which are read later, do not.
				_, s := onWire(t, wire.WithKernel(func() link.Facts {
					ask()
					return link.Facts{Known: true, Canonical: true, Activity: link.Sleeping}
				}))
				ask = sync.OnceFunc(func() {
					time.AfterFunc(delay, func() { wire.Say("rx: ready to receive fw\r\nC") })
					time.Sleep(time.Millisecond)
				})
				source, err := transfer.NewReader(transfer.Local{}, path)
				if err != nil {
					t.Fatal(err)
				}
				defer source.Close()
				_, err = s.Transfer(ctx, transfer.Job{Request: transfer.Request{Upload: true, Method: transfer.XMODEM}, Source: source})
				if !strings.Contains(wire.Typed(), "firmware") {
					t.Errorf("typed %q, and then: %v", wire.Typed(), err)
				}
			})
		})
	}
}

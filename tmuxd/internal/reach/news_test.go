package reach

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestNewsFromAnOldOrUnreachableDaemonIsAnError(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		refused := func(mention string, within time.Duration) {
			start := time.Now() // the clock is synctest's
			_, err := x.AwaitNews(d.Context(), sessions.NewsRequest{Timeout: time.Second})
			if e := termtest.Refused(d, fault.DaemonUnavailable, err); !strings.Contains(e.Message, mention) || time.Since(start) > within {
				d.Errorf("got %+v after %v", e, time.Since(start))
			}
		}
		refused("too old", 0)
		d.cut()
		synctest.Wait()
		refused("could not be reached", time.Second)
	})
}

package reach

import (
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

func TestOldDaemonIsSentNoTransfer(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		_, err := d.proxy(sessions.Options{}).Transfer(d.Context(), transfer.Job{Request: transfer.Request{Upload: true, Method: transfer.Auto, Path: "x"}})
		if e := termtest.Refused(d, fault.DaemonUnavailable, err); !strings.Contains(e.Message, `"transfer"`) {
			d.Errorf("got %q", e.Message)
		}
	})
}

package reach

import (
	"context"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestOldDaemonIsRefusedOnlyForATargetThatHasRules(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		under := func(covered bool) context.Context {
			return gate.WithJudge(d.Context(), &gate.Judge{Covers: func(names []string) bool { return covered && names[0] == gate.Local }})
		}
		x := d.proxy(sessions.Options{})
		_, sendErr := x.Send(under(true), input(sessions.Text, "a", "", time.Minute))
		_, openErr := d.client.Open(under(true), sessions.Options{}, sessions.LocalOptions{})
		_, attachErr := d.client.Attach(under(true), "s", sessions.Options{})
		for _, err := range []error{sendErr, openErr, attachErr} {
			if e := termtest.Refused(d, fault.DaemonUnavailable, err); !strings.Contains(e.Message, "enforce the rules") || len(d.received()) > 0 {
				d.Errorf("got %q, and the daemon %v", e.Message, d.received())
			}
		}
		termtest.Must(x.Send(under(true), input(sessions.Key, "ctrl+c", "", time.Minute)))(d)
		termtest.Must(x.Send(under(false), input(sessions.Text, "b", "", time.Minute)))(d)
	})
}

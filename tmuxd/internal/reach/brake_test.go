package reach

import (
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestPauseGivesUpAnOldDaemonsInput(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		running := start(d.Context(), x, input(sessions.Text, "a", "", time.Minute))
		queued := start(d.Context(), x, input(sessions.Text, "b", "a", time.Minute))
		if err := brake.Engage(); err != nil {
			d.Fatal(err)
		}
		if e := termtest.Refused(d, fault.WriteFailed, running()); !strings.Contains(e.Message, "paused") {
			d.Errorf("got %s", e.Message)
		}
		termtest.Refused(d, fault.HumanInControl, queued())
		_, err := d.client.Session("s").Send(d.Context(), input(sessions.Text, "c", "", time.Minute))
		termtest.Refused(d, fault.HumanInControl, err)
		_, err = d.client.Open(d.Context(), sessions.Options{}, sessions.LocalOptions{})
		termtest.Refused(d, fault.HumanInControl, err)
		if got := d.received(); len(got) != 1 {
			d.Errorf("the daemon got %v", got)
		}
	})
}

func TestPersonInAnOldDaemonIsWaitedFor(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		d.info.HumanInControl = true
		x := d.proxy(sessions.Options{})
		termtest.Refused(d, fault.HumanInControl, x.Resize(d.Context(), 10, 40))
		termtest.Refused(d, fault.HumanInControl, x.CloseForAgent(d.Context()))
		if o := termtest.Must(x.Read(d.Context(), sessions.Wait{Timeout: time.Second}))(d); !o.TimedOut || !o.HumanInControl {
			d.Errorf("got %s", termtest.Show(o))
		}
		began := time.Now()
		time.AfterFunc(time.Second, func() { d.set(func() { d.info.HumanInControl = false }) })
		if o := termtest.Must(x.Read(d.Context(), sessions.Wait{Timeout: time.Minute}))(d); o.TimedOut || o.HumanInControl || time.Since(began) < time.Second {
			d.Errorf("got %s after %v", termtest.Show(o), time.Since(began))
		}
	})
}

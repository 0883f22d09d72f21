package reach

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestCommandNeverStartsAfterALaterCtrlC(t *testing.T) {
	for name, c := range map[string]struct {
		wentOut, firstTimesOut bool
		says                   string
	}{
		"unsent":                      {false, false, order.ErrInterrupted.Message},
		"unsent, two ctrl+c":          {false, true, order.ErrInterrupted.Message},
		"lost on its way":             {true, false, "may or may not have been typed"},
		"lost on its way, two ctrl+c": {true, true, "may or may not have been typed"},
	} {
		t.Run(name, func(t *testing.T) {
			withOldDaemon(t, func(d *oldDaemon) {
				x := d.proxy(sessions.Options{})
				d.set(func() { d.deaf = true })
				if !c.wentOut {
					d.cut()
				}
				command := start(d.Context(), x, input(sessions.Text, "reload", "", time.Minute))
				d.cut()
				time.Sleep(2 * time.Second)
				after := "reload"
				if c.firstTimesOut {
					first := input(sessions.Key, "ctrl+c", after, time.Second)
					first.Token, after = "first", "first"
					start(d.Context(), x, first)
				}
				interrupt := start(d.Context(), x, input(sessions.Key, "ctrl+c", after, time.Minute))
				time.Sleep(5 * time.Second)
				d.mend()
				if err, got := interrupt(), d.received(); err != nil || len(got) != 1 || got[0].Text != "ctrl+c" || got[0].After != "" {
					d.Errorf("ctrl+c gave %v, and the daemon received %+v", err, got)
				}
				if e := termtest.Refused(d, fault.WriteFailed, command()); !strings.Contains(e.Message, c.says) {
					d.Errorf("the command gave %v", e)
				}
			})
		})
	}
}

func TestCtrlCLeavesAnInputOnALiveLinkItsAnswer(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		command := start(d.Context(), x, input(sessions.Text, "ping", "", time.Minute))
		interrupt := start(d.Context(), x, input(sessions.Key, "ctrl+c", "ping", time.Minute))
		if err := errors.Join(command(), interrupt()); err != nil {
			d.Error(err)
		}
	})
}

func TestLostInputIsRetriedAsSoonAsAnotherCallFindsALink(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		x := d.proxy(sessions.Options{})
		d.set(func() { d.deaf = true })
		command := start(d.Context(), x, input(sessions.Text, "reload", "", time.Minute))
		d.cut()
		time.Sleep(5 * time.Second)
		d.mend()
		key := start(d.Context(), x, input(sessions.Key, "y", "reload", time.Minute))
		if got := d.received(); len(got) != 2 {
			d.Errorf("the daemon received only %+v", got)
		}
		if err := errors.Join(command(), key()); err != nil {
			d.Error(err)
		}
	})
}

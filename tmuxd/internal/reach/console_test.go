package reach

import (
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
)

func TestOlderDaemonOpensOnlyAPlainPort(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		d.features = []wire.Feature{wire.FeatureSpec}
		const device = "/dev/ttyUSB0"
		open := func(line sessions.SerialOptions) error {
			_, err := d.client.OpenSpec(d.Context(), sessions.Options{}, sessions.Spec{Serial: &line})
			return err
		}
		for _, err := range []error{
			open(sessions.SerialOptions{Device: "telnet://rack:7001"}), open(sessions.SerialOptions{Device: device, FlowControl: "rtscts"}),
			open(sessions.SerialOptions{Device: device, DTROff: true}), open(sessions.SerialOptions{Device: device, RTSOff: true}),
			d.proxy(sessions.Options{}).Configure(d.Context(), sessions.Change{BaudRate: 300}),
		} {
			if e := termtest.Refused(d, fault.DaemonUnavailable, err); !strings.Contains(e.Message, `"consoles"`) {
				d.Errorf("got %q", e.Message)
			}
		}
		// A rule on the device covers none of the names that the client knows.
		judged := gate.WithJudge(d.Context(), &gate.Judge{Covers: func([]string) bool { return false }})
		_, err := d.client.OpenSpec(judged, sessions.Options{}, sessions.Spec{Serial: &sessions.SerialOptions{Device: device}})
		termtest.Refused(d, fault.DaemonUnavailable, err)
		_, err = d.client.Attach(judged, "s", sessions.Options{})
		termtest.Refused(d, fault.DaemonUnavailable, err)

		if err := open(sessions.SerialOptions{Device: device, BaudRate: 300}); err != nil || len(d.opens) != 1 {
			d.Errorf("got %v, and the daemon %s", err, termtest.Show(d.opens))
		}
		if opened := termtest.Must(d.client.attach(d.Context(), "s", sessions.Options{}, sessions.SerialOptions{BaudRate: 300}))(d); !strings.Contains(opened.Warning, "too old") {
			d.Errorf("the warning is %q", opened.Warning)
		}
	})
}

func TestDaemonIsToldHowLongAnInputWaitedForTheLink(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		d.features = []wire.Feature{wire.FeatureConsoles}
		x := d.proxy(sessions.Options{})
		d.cut()
		sent := start(d.Context(), x, input(sessions.Text, "a", "", time.Minute))
		time.Sleep(10 * time.Second)
		d.mend()
		if err := sent(); err != nil || d.received()[0].Waited < 10*time.Second {
			d.Errorf("got %v, and the daemon %s", err, termtest.Show(d.received()))
		}
	})
}

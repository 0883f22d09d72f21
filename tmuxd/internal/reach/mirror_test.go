package reach

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

// reattacher returns a function that reattaches to the daemon's session, always through the same manager.
func (d *oldDaemon) reattacher() func(logFile string) sessions.Opened {
	pool := &Pool{clients: map[string]*sharedClient{Place{}.key(): {Client: d.client, users: 1}}}
	manager := termtest.Manager(d.T)
	return func(logFile string) sessions.Opened {
		defer synctest.Wait()
		return termtest.Must(pool.OpenSpec(d.Context(), manager, Place{}, sessions.Options{LogFile: logFile}, sessions.Spec{}, "s"))(d)
	}
}

func (d *oldDaemon) print(text string) {
	d.set(func() {
		d.printed += text
		if d.info != nil {
			d.info.Cursor = int64(len(d.printed))
		}
	})
}

func (d *oldDaemon) checkLog(path, want string) {
	d.Helper()
	if got := string(termtest.Must(os.ReadFile(path))(d)); got != want {
		d.Errorf("the log has %q, want %q", got, want)
	}
}

func TestReattachingResumesWhereTheEarlierFilesStopped(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		reattach, log := d.reattacher(), filepath.Join(d.TempDir(), "log")
		reattach("")
		d.print("before any log")
		reattach(log)
		d.print("in between")
		reattach(log)
		d.checkLog(log, "in between")
	})
}

func TestReattachingWithoutInfoRepeatsNothing(t *testing.T) {
	withOldDaemon(t, func(d *oldDaemon) {
		d.info = nil
		d.print("old")
		log := filepath.Join(d.TempDir(), "log")
		if warning := d.reattacher()(log).Warning; !strings.Contains(warning, "resume only") {
			d.Errorf("it warns %q", warning)
		}
		d.cut()
		d.print("new")
		d.mend()
		time.Sleep(time.Minute)
		synctest.Wait()
		d.checkLog(log, "new")
	})
}

package tmuxd

import (
	"context"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestMain(m *testing.M) {
	bin := testenv.Build()
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(bin)
		os.Exit(code)
	}))
}

// runDaemon runs a daemon in this process until stop is called or the test ends.
func runDaemon(t testing.TB, idle time.Duration) (stop func()) {
	t.Helper()
	testenv.Need(t, "bash")
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := RunDaemon(ctx, DaemonConfig{IdleTimeout: idle}); err != nil {
			t.Error(err)
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	testenv.Eventually(t, "the daemon's socket", func() bool { _, err := os.Stat(socketPath(t)); return err == nil })
	return stop
}

func socketPath(t testing.TB) string { return termtest.Must(DefaultSocket())(t) }

// agent is what one pty-mcp process has.
type agent struct {
	t       testing.TB
	pool    Pool
	manager *sessions.Manager
	place   Place
}

func newAgent(t testing.TB, host string) *agent {
	return &agent{t: t, manager: termtest.Manager(t), place: Place{SSH: sessions.SSHOptions{Host: host}}}
}

func (a *agent) open(o sessions.Options, reattach string) termtest.Term {
	a.t.Helper()
	o.Timeout = testenv.Patience
	opened, err := a.pool.Open(a.t.Context(), a.manager, a.place, o, sessions.LocalOptions{}, reattach)
	return termtest.Wrap(a.t, a.manager, opened, err)
}

func (a *agent) status(id string) string {
	for _, row := range termtest.Must(a.pool.List(a.t.Context(), a.place))(a.t) {
		if row.ID == id {
			return row.Status
		}
	}
	return "absent"
}

// farHome sets up a daemon that is reached as "lab" over SSH.
func farHome(t *testing.T) *sshtest.Link {
	testenv.Home(t)
	runDaemon(t, 0)
	return sshtest.Serve(t, "lab", func(c sshtest.Channel) int {
		c.Command = "printf 'Welcome\\nto {\"lab\"} '; " + c.Command // a chatty login script
		return sshtest.Shell(c)
	})
}

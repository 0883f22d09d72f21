package mcp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestStrictAudit(t *testing.T) {
	var mu sync.Mutex
	var log strings.Builder
	var down atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			_, _ = io.Copy(&log, r.Body)
		}
	}))
	defer collector.Close()
	recorded := func(part string) (all string) {
		t.Helper()
		testenv.Eventually(t, "a record with "+part, func() bool {
			mu.Lock()
			defer mu.Unlock()
			all = log.String()
			return strings.Contains(all, part)
		})
		return all
	}
	s := testService(t)
	s.trail = termtest.Must(audit.Open(audit.Settings{URL: collector.URL, User: "ops", Strict: true}))(t)
	defer s.trail.Close()
	c := connect(t, s)
	c.shell(testenv.Need(t, "bash"))
	send := func(input string) string {
		return c.start("send_input", `{"session_id":"s","timeout_ms":60000,"input":"`+input+`"}`)
	}

	c.expect(send("echo visible token=S3CR3T"))
	recorded(`"cmd":"echo visible token=[REDACTED]"`)
	recorded(`"output_snippet":"visible token=[REDACTED]"`)
	c.expect(send("read -rsp 'Password: ' p; echo $p"))
	c.expect(send("S3CR3T"))
	ctx, cancel := context.WithCancel(t.Context())
	_ = s.manager.Near()[0].Control(ctx, func() error { cancel(); return nil })
	recorded("take_control")
	recorded("release_control")

	down.Store(true)
	c.refused(send("echo never typed"), fault.AuditUnavailable, "")
	c.call("send_control", `{"session_id":"s","key":"C-c"}`)
	if view := parse[sessions.ScreenView](t, c.call("get_screen", `{"session_id":"s"}`)); strings.Contains(*view.Screen, "never") {
		t.Errorf("the screen is %s", *view.Screen)
	}
	c.call("close_session", `{"session_id":"s"}`)
	down.Store(false)
	if all := recorded("close_session"); strings.Contains(all, "S3CR3T") || !strings.Contains(all, `"cmd":"C-c"`) {
		t.Errorf("the log is %s", all)
	}
}

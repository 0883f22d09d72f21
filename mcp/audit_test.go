package mcp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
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

// collector is the far end of a strict audit trail.
type collector struct {
	t    *testing.T
	down atomic.Bool
	mu   sync.Mutex
	log  strings.Builder
}

func auditedService(t *testing.T) (*service, *collector) {
	c := &collector{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			_, _ = io.Copy(&c.log, r.Body)
		}
	}))
	t.Cleanup(server.Close)
	s := testService(t)
	s.trail = termtest.Must(audit.Open(audit.Settings{URL: server.URL, User: "ops", Strict: true}))(t)
	t.Cleanup(s.trail.Close)
	return s, c
}

// recorded waits for a record, and returns the log so far.
func (c *collector) recorded(part string) (all string) {
	c.t.Helper()
	testenv.Eventually(c.t, "a record with "+part, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		all = c.log.String()
		return strings.Contains(all, part)
	})
	return all
}

func TestSetUpOfAShellIsRecordedBeforeItsCommand(t *testing.T) {
	s, collector := auditedService(t)
	c := connect(t, s)
	c.shell(testenv.Need(t, "dash"))
	c.expect(c.start("send_input", `{"session_id":"s","timeout_ms":60000,"input":"(exit 3)"}`))
	before, _, _ := strings.Cut(collector.recorded(`"exit_code":3`), `"tool":"send_input","cmd":"(exit 3)"`)
	if !strings.Contains(before, `"tool":"shell_integration","cmd":" echo `) || strings.Contains(before, "exit 3") {
		t.Errorf("before the command, the log has %s", before)
	}
}

func TestAnswersAreRecorded(t *testing.T) {
	s, collector := auditedService(t)
	c := connect(t, s)
	c.shell(testenv.Need(t, "bash"))
	wait, open := termtest.Gate(t)
	c.call("send_input", `{"session_id":"s","timeout":60,"input":"read -p 'One? ' a; `+wait+`; read -p 'Two? ' b","answers":[{"when":"One","keys":"1<Enter>"}],"wait_for":"One"}`, `"answered"`)
	open()
	c.call("read_output", `{"session_id":"s","timeout":60,"answers":[{"when":"Two","keys":"token=S3CR3T<Enter>"}]}`, `"answered":[{"when":"Two"`, `"at_prompt"`)
	collector.recorded(`"tool":"answers","cmd":"1`)
	if all := collector.recorded(`"tool":"answers","cmd":"token=[REDACTED]`); !strings.Contains(all, `"tool":"read_output"`) || strings.Contains(all, "S3CR3T") {
		t.Errorf("the log is %s", all)
	}
}

func TestStrictAudit(t *testing.T) {
	s, collector := auditedService(t)
	recorded, down := collector.recorded, &collector.down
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

func TestLaterLinesAreRecordedAsTheyAreTyped(t *testing.T) {
	s, collector := auditedService(t)
	deploy := testenv.Write(t, filepath.Join(t.TempDir(), "deploy"), "#!/bin/sh\nstty -echo; printf 'Password: '; read p; stty echo; echo; echo got $p\n")
	c := connect(t, s)
	c.shell("sh")
	c.call("send_input", `{"session_id":"s","timeout_ms":60000,"input":"`+deploy+`\nS3CR3T\necho a b\npwd"}`, "got S3CR3T")
	c.refused(c.start("send_input", `{"session_id":"s","screen":"none","wait_for":"`+strings.Repeat("x", 5000)+`","input":"never typed\nS3CR3T"}`), fault.InputTooLarge, "")
	c.call("send_input", `{"session_id":"s","timeout_ms":60000,"input":"exit","wait_for":"never"}`, `"exited"`)
	c.refused(c.start("send_input", `{"session_id":"s","input":"S3CR3T"}`), fault.SessionClosed, "")
	collector.recorded(`"cmd":"[REDACTED]","raw":false,"line":2,"part_of":`)
	collector.recorded(`"cmd":"pwd","raw":false,"line":4,"part_of":`)
	collector.recorded(`"cmd":"never typed\n[REDACTED]"`)
	if all := collector.recorded("SESSION_CLOSED"); strings.Contains(all, "S3CR3T") {
		t.Errorf("the log is %s", all)
	}
}

func TestWhatRunsOrWritesIsRecordedWithItsArguments(t *testing.T) {
	s, collector := auditedService(t)
	c := connect(t, s)
	c.call("create_local_session", `{"command":"true","cwd":"/usr","env":{"BASH_ENV":"rc","API_TOKEN":"S3 CR3T"},"log_file":"~/a.log","record_file":"~/a.cast"}`)
	collector.recorded(`"cwd":"/usr","env":{"API_TOKEN":"[REDACTED]","BASH_ENV":"rc"},"log_file":"~/a.log","record_file":"~/a.cast"`)

	ran := filepath.Join(t.TempDir(), "ran")
	list := `{"ai_tmux_path":"` + testenv.Write(t, ran+".sh", "#!/bin/sh\ntouch "+ran+"; exit 1\n") + `"}`
	collector.down.Store(true)
	c.refused(c.start("list_remote_sessions", list), fault.AuditUnavailable, "")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the program ran without a record")
	}
	collector.down.Store(false)
	c.refused(c.start("list_remote_sessions", list), fault.DaemonUnavailable, "")
	collector.recorded(`"ai_tmux_path":"` + ran + `.sh"`)
}

func TestNoAuditedToolClaimsToBeReadOnly(t *testing.T) {
	for _, tool := range allTools() {
		if hint := tool.definition().Annotations.ReadOnlyHint; hint != nil && *hint && !tool.unaudited {
			t.Errorf("%s does", tool.name)
		}
	}
}

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/mcp"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

const ruleFile = `version = 1
[[rule]]
command = '^echo deny-'
action = "deny"
[[rule]]
command = '^echo ask-'
action = "ask"
`

// server is pty-mcp with rules, an audit trail and one client. It runs in this process, so that its leaks are counted.
type server struct {
	manager *sessions.Manager
	client  *mcptest.Client
	audit   audit.Settings
	called  sync.Map // by the tool's name
	// denials counts the lines that a rule has denied, and auditedDenials those that the collector has heard of.
	denials, auditedDenials atomic.Int64
}

func newServer(t *testing.T) *server {
	s := &server{manager: termtest.Manager(t)}
	// The real collector remembers the records' ids, which would look like a leak.
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			s.collect(t, body)
		}
	}))
	t.Cleanup(collector.Close)
	s.audit = audit.Settings{URL: collector.URL, Token: "soak"}
	trail := termtest.Must(audit.Open(s.audit))(t)
	t.Cleanup(trail.Close)
	viewers := termtest.Must(tmuxd.Publish(s.manager))(t)
	t.Cleanup(viewers.Close)
	t.Setenv("PTY_MCP_RULES", testenv.Write(t, filepath.Join(t.TempDir(), "rules.toml"), ruleFile))
	options := []mcp.Option{mcp.WithRules(termtest.Must(rules.Load())(t)), mcp.WithAudit(trail), mcp.WithViewers(viewers)}

	near, far := net.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := mcp.Serve(context.Background(), s.manager, far, far, options...); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(serving.Wait)
	s.client = termtest.Must(mcptest.Connect(near))(t)
	t.Cleanup(func() { _ = s.client.Close() })
	return s
}

func (s *server) collect(t *testing.T, body []byte) {
	var record struct{ Decision, Event string }
	if json.Unmarshal(body, &record) != nil || record.Event == "records_dropped" || bytes.Contains(body, []byte(termtest.Password)) {
		t.Errorf("the collector got %s", body)
	}
	if record.Decision == "denied" {
		s.auditedDenials.Add(1)
	}
}

// checkTrail waits for the spool to empty. A record may be delivered twice, but never lost.
func (s *server) checkTrail(t *testing.T) {
	testenv.Eventually(t, "an empty spool", func() bool { return termtest.Must(audit.Backlog(s.audit))(t) == 0 })
	if got, want := s.auditedDenials.Load(), s.denials.Load(); got < want {
		t.Errorf("the collector has heard of %d denials, of %d", got, want)
	}
}

// checkEveryToolWasCalled fails when a new tool has no step.
func (s *server) checkEveryToolWasCalled(t *testing.T) {
	var list struct{ Tools []struct{ Name string } }
	if err := json.Unmarshal(termtest.Must(s.client.ToolsList())(t), &list); err != nil {
		t.Fatal(err)
	}
	for _, tool := range list.Tools {
		if _, called := s.called.Load(tool.Name); !called {
			t.Errorf("no step has called %s", tool.Name)
		}
	}
}

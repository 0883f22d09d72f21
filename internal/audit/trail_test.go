package audit

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

type entry struct {
	CmdID             string `json:"cmd_id"`
	Snippet           string `json:"output_snippet"`
	Bytes             int    `json:"output_bytes"`
	Cmd, Error, Event string
	Dropped           int
}

// sink is a collector that answers with a chosen status, and rejects the command "poison".
type sink struct {
	Settings
	status  atomic.Int32
	mu      sync.Mutex
	entries []entry
}

func newSink(t *testing.T, status int32, strict bool) (*sink, *Trail) {
	testenv.Home(t)
	s := &sink{}
	s.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e entry
		body, _ := io.ReadAll(r.Body)
		switch status := int(s.status.Load()); {
		case status != http.StatusOK:
			w.WriteHeader(status)
		case r.URL.Path != "/audit" || json.Unmarshal(body, &e) != nil || e.Cmd == "poison":
			w.WriteHeader(http.StatusBadRequest)
		default:
			s.mu.Lock()
			defer s.mu.Unlock()
			s.entries = append(s.entries, e)
		}
	}))
	t.Cleanup(server.Close)
	s.Settings = Settings{URL: server.URL + "/audit/", Token: "token", Strict: strict}
	trail, err := Open(s.Settings)
	must(t, err)
	t.Cleanup(trail.Close)
	return s, trail
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *sink) stored() []entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.entries)
}

func (s *sink) drain(t *testing.T) []entry {
	s.status.Store(http.StatusOK)
	awaitDelivery(t, s.Settings)
	return s.stored()
}

func awaitDelivery(t *testing.T, s Settings) {
	testenv.Eventually(t, "an empty spool", func() bool {
		n, err := Backlog(s)
		return n == 0 && err == nil
	})
}

func spoolCommand(t *testing.T, trail *Trail, cmd string) {
	t.Helper()
	_, err := trail.Before(t.Context(), Command{Cmd: cmd}, true)
	must(t, err)
}

func TestStrictStoresFirstAndRedacts(t *testing.T) {
	s, trail := newSink(t, http.StatusOK, true)
	id, err := trail.Before(t.Context(), Command{Cmd: "x password=hunter22"}, false)
	must(t, err)
	if got := s.stored(); len(got) != 1 || got[0].Cmd != "x password="+Redacted {
		t.Fatalf("stored %+v", got)
	}
	output := "token=hunter22 " + strings.Repeat("é", 3000)
	trail.After(id, Outcome{Output: output})
	if e := s.drain(t)[1]; e.CmdID != id || e.Bytes != len(output) || len(e.Snippet) > 2048 || strings.Contains(e.Snippet, "hunter") {
		t.Errorf("outcome %+v", e)
	}
	if _, err := trail.Before(t.Context(), Command{Cmd: "poison"}, false); !fault.Is(err, fault.AuditUnavailable) {
		t.Errorf("a rejected record gave %v", err)
	}
}

func TestStrictRefusalIsRecorded(t *testing.T) {
	s, trail := newSink(t, http.StatusUnauthorized, true)
	for range 2 { // without a backlog, then with one
		if _, err := trail.Before(t.Context(), Command{Cmd: "ls"}, false); !fault.Is(err, fault.AuditUnavailable) {
			t.Fatalf("got %v", err)
		}
	}
	got := s.drain(t)
	if len(got) != 4 {
		t.Fatalf("stored %+v", got)
	}
	for pair := range slices.Chunk(got, 2) {
		if pair[0].CmdID != pair[1].CmdID || !strings.Contains(pair[1].Error, "nothing was typed") {
			t.Errorf("stored %+v", pair)
		}
	}
}

func TestOverflowIsCounted(t *testing.T) {
	s, trail := newSink(t, http.StatusServiceUnavailable, false)
	trail.queue.shared.limit = 2000
	for range 50 {
		spoolCommand(t, trail, "ls")
	}
	if trail.Warning() == "" || trail.Warning() != "" {
		t.Error("want exactly one warning")
	}
	got := s.drain(t)
	if last := got[len(got)-1]; last.Event != "records_dropped" || last.Dropped+len(got)-1 != 50 {
		t.Errorf("stored %+v", got)
	}
}

func TestTornAndRejectedRecordsBlockNothing(t *testing.T) {
	s, trail := newSink(t, http.StatusServiceUnavailable, false)
	spoolCommand(t, trail, "poison")
	must(t, trail.queue.shared.with(t.Context(), func(f *spoolFile) error { return f.write([]byte(`{"cmd":"to`)) }))
	spoolCommand(t, trail, "ls")
	if got := s.drain(t); len(got) != 2 || got[0].Cmd != "ls" || got[1].Dropped != 2 {
		t.Errorf("stored %+v", got)
	}
}

func TestNewerSpoolIsRefused(t *testing.T) {
	s, trail := newSink(t, http.StatusOK, false)
	trail.Close()
	if info, err := os.Stat(trail.queue.shared.path()); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("spool: %v, %v", info, err)
	}
	must(t, trail.queue.shared.with(t.Context(), func(f *spoolFile) error { f.Version++; return f.save() }))
	if _, err := Open(s.Settings); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestProbe(t *testing.T) {
	s, _ := newSink(t, http.StatusOK, false)
	for status, well := range map[int32]bool{405: true, 401: false, 302: false, 500: false} {
		s.status.Store(status)
		if err := Probe(t.Context(), s.Settings); (err == nil) != well {
			t.Errorf("%d gave %v", status, err)
		}
	}
}

package collector

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLines(t *testing.T, path string, want int) {
	t.Helper()
	if n, _, err := Verify(strings.NewReader(testenv.Read(t, path))); n != want || err != nil {
		t.Fatalf("%d lines, %v; want %d", n, err, want)
	}
}

func post(s *store, body string) int {
	r, w := httptest.NewRequest("POST", "/audit", strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer t")
	newHandler(s, "t").ServeHTTP(w, r)
	return w.Code
}

func TestServe(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	path := filepath.Join(t.TempDir(), "log")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, Config{Listener: listener, Log: path, Token: "t"}) }()
	for i, c := range []struct {
		method, token, body string
		want                int
	}{
		{"GET", "t", "", 200}, {"GET", "", "", 401}, {"POST", "x", "{}", 401},
		{"POST", "t", "[]", 400}, {"POST", "t", "{}{}", 400}, {"POST", "t", "", 400},
		{"POST", "t", "{}", 200}, {"POST", "t", "{}", 200},
		{"POST", "t", `{"record_id":"a"}`, 200}, {"POST", "t", `{"record_id":"a"}`, 200},
		{"POST", "t", strings.Repeat(" ", maxBody+1), 413},
	} {
		r, err := http.NewRequest(c.method, "http://"+listener.Addr().String()+"/audit", strings.NewReader(c.body))
		must(t, err)
		r.Header.Set("Authorization", "Bearer "+c.token)
		answer, err := http.DefaultClient.Do(r)
		must(t, err)
		answer.Body.Close()
		if answer.StatusCode != c.want {
			t.Errorf("request %d: %d, want %d", i, answer.StatusCode, c.want)
		}
	}
	if _, err := openStore(path); err == nil {
		t.Error("a second collector took the log")
	}
	stop()
	must(t, <-ended)
	wantLines(t, path, 3)
	if err := Serve(ctx, Config{Listener: listener, Log: path}); err == nil {
		t.Error("an empty token was accepted")
	}
}

type fullDisk struct{ logFile }

func (f fullDisk) Write(p []byte) (int, error) {
	n, _ := f.logFile.Write(p[:len(p)/2])
	return n, syscall.ENOSPC
}

func TestTornLines(t *testing.T) {
	path := testenv.Write(t, filepath.Join(t.TempDir(), "log"), testenv.Read(t, "testdata/format1.jsonl")+lineStart+"1,")
	s, err := openStore(path)
	must(t, err)
	defer s.close()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal("the log is not private", err)
	}
	file := s.file
	s.file = fullDisk{file}
	if old, fresh := post(s, `{"record_id":"r1"}`), post(s, `{"record_id":"new"}`); old != 200 || fresh != 500 {
		t.Fatalf("on a full disk, a repeat gave %d and a new record %d", old, fresh)
	}
	wantLines(t, path, 5)
	s.file = file
	post(s, `{"record_id":"new"}`)
	wantLines(t, path, 6)
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, text := range []string{"notes", "notes\n"} {
		path := testenv.Write(t, filepath.Join(t.TempDir(), "log"), text)
		if _, err := openStore(path); err == nil || testenv.Read(t, path) != text {
			t.Errorf("%q was taken for a log", text)
		}
	}
}

func TestVerify(t *testing.T) {
	wantLines(t, "testdata/format1.jsonl", 5)
	l := strings.SplitAfter(testenv.Read(t, "testdata/format1.jsonl"), "\n")
	forged, _ := record{}.seal(origin(), time.Now())
	for want, log := range map[string]string{
		"line 2 was changed": l[0] + strings.Replace(l[1], "r2", "rX", 1),
		"line 2 was removed": l[0] + l[2],
		"line 2 was moved":   l[0] + l[2] + l[1],
		"line 3 was moved":   l[0] + l[1] + l[1],
		"line 2 was cut":     l[0] + l[1][:30],
		"line 1 was changed": string(forged) + l[1],
	} {
		if _, _, err := Verify(strings.NewReader(log)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestShow(t *testing.T) {
	const dropped = "#5 T event=records_dropped dropped=3\n"
	for session, want := range map[string]string{
		"other": dropped,
		"s": "#1 T tool=create_local_session\n  $ sh\n  outcome session_id=s output_bytes=0\n" +
			"#3 T tool=send_input session_id=s\n  $ a\n  $ #9 b\n  outcome exit_code=0 output_bytes=4\n  | ^[[2J\n" + dropped,
	} {
		var out strings.Builder
		must(t, Show(&out, strings.NewReader(testenv.Read(t, "testdata/format1.jsonl")), session))
		if out.String() != want {
			t.Errorf("got\n%s\nwant\n%s", &out, want)
		}
	}
}

func TestRecentForgetsTheOldest(t *testing.T) {
	r := newRecent[int](2)
	for i, id := range []string{"a", "b", "c"} {
		r.put(id, i)
	}
	if _, ok := r.get("a"); ok || len(r.values) != 2 {
		t.Errorf("remembers %v", r.values)
	}
}

func FuzzRecord(f *testing.F) {
	for _, seed := range []string{"{}", "{\n\"a\": [1e999]}", `{"a":1,"a":2,"":3,"":4}`, `{"chain_hash":"x","\u0063hain_seq":9,"chain_own_1_chain_hash":0}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := parseRecord(body)
		if err != nil {
			return
		}
		first, next := r.seal(origin(), time.Now())
		second, last := r.seal(next, time.Now())
		if n, hash, err := Verify(bytes.NewReader(append(first, second...))); n != 2 || hash != last.hash || err != nil {
			t.Fatalf("%d lines, %v: %s", n, err, second)
		}
		var sent, stored fields
		must(t, json.Unmarshal(body, &sent))
		must(t, json.Unmarshal(second, &stored))
		if stored.text("chain_seq") != "2" || stored.text("chain_prev") != next.hash || len(stored) < len(sent)+5 {
			t.Fatalf("a field was forged or lost: %s", second)
		}
	})
}

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// TestFaults has subtests so that they share one build of the programs.
func TestFaults(t *testing.T) {
	build(t)

	t.Run("file size limit", func(t *testing.T) {
		home := testenv.Home(t)
		filesFail(t, serveAfter(t, "ulimit -f 64"), home, "file too large")
	})
	t.Run("full disk", func(t *testing.T) {
		disk := filepath.Join(testenv.Home(t), "disk")
		filesFail(t, serveAfterMounting(t, `mkdir -p ~/disk && mount -t tmpfs -o size=64k tmpfs ~/disk`), disk, "no space left")
	})
	t.Run("no descriptors", func(t *testing.T) {
		testenv.Home(t)
		openingFails(t, serveAfter(t, "ulimit -n 40"), "too many open files")
	})
	t.Run("no ptys", func(t *testing.T) {
		testenv.Home(t)
		const fewPtys = "mount -t devpts -o newinstance,max=3,ptmxmode=666 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx"
		openingFails(t, serveAfterMounting(t, fewPtys), "ptmx")
	})
	t.Run("client stops reading", clientStopsReading)
	t.Run("stopped daemon", daemonStops)
}

// build puts the programs on PATH until the test ends, and returns their folder.
func build(t *testing.T) string {
	t.Setenv("PATH", os.Getenv("PATH")) // registers the restore
	bin := testenv.Build()
	t.Cleanup(func() { _ = os.RemoveAll(bin) })
	return bin
}

func filesFail(t *testing.T, c *mcptest.Client, dir, reason string) {
	other := open(t, c, mcptest.Args{})
	for argument, args := range map[string]mcptest.Args{
		"log_file":    {LogFile: filepath.Join(dir, "log")},
		"record_file": {RecordFile: filepath.Join(dir, "cast")},
	} {
		// The first file fills the disk, so the second may fail as it is created.
		args.TimeoutMs = testenv.Patience.Milliseconds()
		opened, err := mcptest.Call[sessions.Opened](c, "create_local_session", args)
		if err != nil {
			t.Fatal(err)
		}
		id := opened.ID
		flood, err := c.Run(id, "seq 100000")
		if err != nil || !strings.HasSuffix(flood.Output, "\n100000") {
			t.Fatalf("with %s, the flood ended in %s: %v", argument, flood.WaitEnded, err)
		}
		warning := opened.Warning + flood.Warning + works(t, c, id).Warning
		if strings.Count(warning, argument) != 1 || !strings.Contains(warning, reason) {
			t.Errorf("want one warning of %s and %q, got %q", argument, reason, warning)
		}
		if warning := works(t, c, other).Warning; warning != "" {
			t.Errorf("another session was warned: %s", warning)
		}
	}
}

func openingFails(t *testing.T, c *mcptest.Client, reason string) {
	ids := []string{open(t, c, mcptest.Args{})}
	for { // the session limit ends this, if nothing else does
		id, err := c.Open(mcptest.Args{})
		if err != nil {
			wantFailure(t, err, "PTY_OPEN_FAILED", reason)
			break
		}
		ids = append(ids, id)
	}
	for _, id := range ids {
		works(t, c, id)
	}
	for _, id := range ids[1:] {
		if _, err := mcptest.Call[struct{}](c, "close_session", mcptest.Args{Session: id}); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Eventually(t, "room for a new session", func() bool {
		_, err := c.Open(mcptest.Args{Name: "again"})
		return err == nil
	})
	works(t, c, "again")
}

func clientStopsReading(t *testing.T) {
	home := testenv.Home(t)
	c := serveAfter(t, ":")
	loud, other := open(t, c, mcptest.Args{}), open(t, c, mcptest.Args{})
	resume := c.Stall()
	defer resume()

	// Each answer is more than a pipe holds, so the later calls run with the server's output blocked.
	ids := []string{loud, loud, loud, other}
	results := make(chan error, len(ids))
	for i, id := range ids {
		done := filepath.Join(home, strings.Repeat("x", i+1))
		go func() {
			got, err := mcptest.Call[sessions.Observation](c, "send_input", mcptest.Args{
				Session: id, Input: "seq 50000; : >" + done, MaxBytes: 1 << 20, TimeoutMs: testenv.Patience.Milliseconds(),
			})
			if err == nil && strings.Count(got.Output, "\n") != 49999 {
				err = errors.New("an answer lost lines")
			}
			results <- err
		}()
		testenv.Eventually(t, "a command finishing during the stall", func() bool {
			_, err := os.Stat(done)
			return err == nil
		})
	}
	resume()
	for range ids {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	works(t, c, loud)
	works(t, c, other)
}

func daemonStops(t *testing.T) {
	testenv.Home(t)
	daemon, err := mcptest.StartDaemon()
	if err != nil {
		t.Fatal(err)
	}
	signal := func(s syscall.Signal) {
		if err := daemon.Process.Signal(s); err != nil {
			t.Error(err)
		}
	}
	t.Cleanup(func() {
		signal(syscall.SIGCONT)
		signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
	c := serveAfter(t, ":")
	local, kept := open(t, c, mcptest.Args{}), open(t, c, mcptest.Args{Persistent: true})

	signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(daemon.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	failed := make(chan error, 1)
	go func() {
		_, err := mcptest.Call[sessions.Observation](c, "send_input", mcptest.Args{Session: kept, Input: ":", TimeoutMs: 100})
		failed <- err
	}()
	works(t, c, local)
	works(t, c, open(t, c, mcptest.Args{}))
	wantFailure(t, <-failed, "WRITE_FAILED", "the daemon did not answer")

	signal(syscall.SIGCONT)
	testenv.Eventually(t, "the persistent session answering again", func() bool {
		got, err := c.Run(kept, "echo back")
		return err == nil && strings.HasSuffix(got.Output, "back")
	})
}

// serveAfter starts a server from a shell, once that has run the setup. The shell runs under the wrapper, if any.
func serveAfter(t *testing.T, setup string, wrapper ...string) *mcptest.Client {
	t.Helper()
	wrapper = append(wrapper, "sh", "-c", setup+" && exec pty-mcp")
	c, err := mcptest.Start(mcptest.Options{Program: wrapper[0], Args: wrapper[1:]})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Errorf("the server ended with %v", err)
		}
	})
	return c
}

// serveAfterMounting is serveAfter in a private mount namespace.
func serveAfterMounting(t *testing.T, setup string) *mcptest.Client {
	t.Helper()
	if printed, err := exec.Command("unshare", "-m", "sh", "-c", setup).CombinedOutput(); err != nil {
		t.Skipf("needs root on Linux: %v: %s", err, printed)
	}
	return serveAfter(t, setup, "unshare", "-m")
}

func open(t *testing.T, c *mcptest.Client, args mcptest.Args) string {
	t.Helper()
	id, err := c.Open(args)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func works(t *testing.T, c *mcptest.Client, id string) sessions.Observation {
	t.Helper()
	got, err := c.Run(id, "echo hi")
	if err != nil || got.Output != "hi" {
		t.Fatalf("echo hi gave %+v, %v", got, err)
	}
	return got
}

func wantFailure(t *testing.T, err error, code, reason string) {
	t.Helper()
	var failure *mcptest.Failure
	if !errors.As(err, &failure) || failure.Code != code || !strings.Contains(failure.Message, reason) {
		t.Fatalf("want %s with %q, got %v", code, reason, err)
	}
}

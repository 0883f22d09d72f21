package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pty-mcp/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pty-mcp": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("PTY_MCP_RUNTIME_DIR", filepath.Join(env.WorkDir, "run"))
			return nil
		},
	})
}

// running is a server process and the test's ends of its pipes.
type running struct {
	*exec.Cmd
	in  io.WriteCloser
	out io.ReadCloser
}

func TestEveryEndingClosesTheSessions(t *testing.T) {
	for name, end := range map[string]func(running) error{
		"stdin closed": func(r running) error { return r.in.Close() },
		"SIGINT":       func(r running) error { return r.Process.Signal(syscall.SIGINT) },
		"SIGTERM":      func(r running) error { return r.Process.Signal(syscall.SIGTERM) },
		"SIGHUP":       func(r running) error { return r.Process.Signal(syscall.SIGHUP) },
		"stdout closed": func(r running) error {
			_ = r.out.Close()
			_, err := fmt.Fprintln(r.in, `{"jsonrpc":"2.0","id":3,"method":"ping"}`)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := startServer(t)
			pid := server.openStubbornProgram(t)
			if err := end(server); err != nil {
				t.Fatal(err)
			}
			if err := server.Wait(); err != nil {
				t.Errorf("the server ended with %v", err)
			}
			testenv.Eventually(t, "the program gone", func() bool { return syscall.Kill(pid, 0) != nil })
		})
	}
}

func startServer(t *testing.T) running {
	t.Helper()
	testenv.Home(t)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	r := running{Cmd: exec.CommandContext(ctx, "pty-mcp")}
	r.Stderr = os.Stderr
	var err error
	if r.in, err = r.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if r.out, err = r.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

// openStubbornProgram returns the pid of a program that would outlive the mere closing of its terminal.
func (r running) openStubbornProgram(t *testing.T) int {
	t.Helper()
	replies := bufio.NewScanner(r.out)
	for id, params := range []string{
		`{"name":"create_local_session","arguments":{"name":"s","command":"trap '' HUP; echo pid $$; exec sleep 120","timeout_ms":1}}`,
		`{"name":"read_output","arguments":{"session_id":"s","wait_for":"pid \\d+","timeout":60}}`,
	} {
		_, err := fmt.Fprintf(r.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`+"\n", id, params)
		if err != nil || !replies.Scan() {
			t.Fatalf("no reply: %v, %v", err, replies.Err())
		}
	}
	match := regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(replies.Text())
	if match == nil {
		t.Fatalf("no pid in %s", replies.Text())
	}
	pid, err := strconv.Atoi(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

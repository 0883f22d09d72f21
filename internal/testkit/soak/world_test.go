package soak

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// world holds the fixtures. They are made once, because a test's cleanups pile up.
type world struct {
	manager *sessions.Manager
	// lab carries plain SSH sessions, which a cut would end; flaky carries persistent ones.
	lab, flaky *sshtest.Link
	kinds      []kind
}

// kind is a type of session, and what can be done with one.
type kind struct {
	name  string
	open  func(reattach string) (sessions.Opened, error)
	steps []step
}

func newWorld(t *testing.T) *world {
	testenv.Need(t, "bash")
	testenv.Home(t)
	t.Setenv("HISTFILE", os.DevNull) // or each shell would load the commands of the last
	runDaemon(t)
	w := &world{lab: sshtest.Serve(t, "lab", sshtest.Shell), flaky: sshtest.Serve(t, "flaky", sshtest.Shell)}
	port := serveDevice(t)
	w.manager = termtest.Manager(t)
	t.Cleanup(termtest.Must(tmuxd.Publish(w.manager))(t).Close)

	ctx, m, o := t.Context(), w.manager, sessions.Options{Timeout: testenv.Patience}
	var pool tmuxd.Pool
	persistent := func(host string) func(string) (sessions.Opened, error) {
		return func(reattach string) (sessions.Opened, error) {
			return pool.Open(ctx, m, tmuxd.Place{SSH: sessions.SSHOptions{Host: host}}, o, sessions.LocalOptions{}, reattach)
		}
	}
	device := []step{echo, flood, resize, cancelSearch, takeOver}
	shell := slices.Concat(device, []step{exitCode, cancelCommand, interruptFlood, waitForPattern, sendSecret})
	w.kinds = []kind{
		{"local", func(string) (sessions.Opened, error) { return m.OpenLocal(ctx, o, sessions.LocalOptions{}) }, shell},
		{"ssh", func(string) (sessions.Opened, error) { return m.OpenSSH(ctx, o, sessions.SSHOptions{Host: "lab"}, "") }, shell},
		{"serial", func(string) (sessions.Opened, error) {
			return m.OpenSerial(ctx, sessions.Options{Timeout: time.Millisecond}, port)
		}, device},
		{"persistent", persistent(""), slices.Concat(shell, []step{reattach})},
		{"persistent over ssh", persistent("flaky"), slices.Concat(shell, []step{reattach, cutLink})},
	}
	return w
}

func runDaemon(t *testing.T) {
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	running.Go(func() {
		if err := tmuxd.RunDaemon(ctx, tmuxd.DaemonConfig{}); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	t.Cleanup(stop)
	socket := termtest.Must(tmuxd.DefaultSocket())(t)
	testenv.Eventually(t, "the daemon's socket", func() bool { _, err := os.Stat(socket); return err == nil })
}

// serveDevice starts equipment that knows echo and seq, and returns its port.
func serveDevice(t *testing.T) sessions.SerialOptions {
	device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		switch command, argument, _ := strings.Cut(line, " "); command {
		case "echo":
			return "\n" + argument + "\nsw1#"
		case "seq":
			n, _ := strconv.Atoi(argument)
			return "\n" + strings.TrimSpace(termtest.Numbers(n)) + "\nsw1#"
		}
		return "\nsw1#"
	}}
	if err := device.Start(t, sessions.Options{}).Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	return sessions.SerialOptions{Device: device.Path, BaudRate: 115200}
}

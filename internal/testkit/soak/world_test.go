package soak

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// world holds the fixtures. They are made once, because a test's cleanups pile up.
type world struct {
	server *server
	// links are by host. Only that of "flaky", which carries a persistent shell, is cut while sessions use it.
	links map[string]*sshtest.Link
	kinds []kind
	// shells are the commands that start a nested one.
	shells []string
	folder string
}

// kind is a type of session, and what can be done with one.
type kind struct {
	name string
	// tool and opening make the call that opens one.
	tool    string
	opening args
	steps   []step
	// console is nil unless a console server is on the way.
	console *termtest.ConsoleServer
}

func newWorld(t *testing.T) *world {
	testenv.Need(t, "bash")
	w := &world{folder: testenv.Home(t), shells: slices.Concat([]string{"bash"}, given(t, "zsh", "zsh"), given(t, "dash", "dash"))}
	t.Setenv("HISTFILE", os.DevNull) // or each shell would load the commands of the last
	w.links = map[string]*sshtest.Link{"lab": sshtest.Serve(t, "lab", sshtest.Shell), "flaky": sshtest.Serve(t, "flaky", sshtest.Shell)}
	sshtest.Alias(t, "lab", "lab2")

	device := []step{echo, flood, look, resize, changeEncoding, cancelSearch, takeOver, askPerson, judged, runInSession}
	shell := slices.Concat(device,
		[]step{exitCode, cancelCommand, interruptFlood, waitForPattern, waitForNews, giveAnswers, chooseOption, editLine, nestShell},
		[]step{sendSecret, prepareSecret, injectSecret, copyByShell},
		given[step](t, "vim", editFile), given[step](t, "rb", copyByXMODEM, copyByYMODEM))
	add := func(name, tool string, opening args, steps []step, more ...step) {
		w.kinds = append(w.kinds, kind{name: name, tool: tool, opening: opening, steps: slices.Concat(steps, more)})
	}
	add("local", "create_local_session", args{}, shell, runElsewhere)
	add("ssh", "create_ssh_session", args{Host: "lab"}, shell)
	add("persistent", "create_local_session", args{Persistent: true}, shell, reattach)
	add("persistent over ssh", "create_ssh_session", args{Host: "flaky", Persistent: true}, shell, reattach, cutLink, copyBySFTP)
	if os.Geteuid() == 0 && has(t, "/usr/sbin/sshd") {
		w.links["openssh"] = sshtest.Sshd(t, "openssh", "Subsystem sftp internal-sftp")
		add("openssh", "create_ssh_session", args{Host: "openssh"}, shell, copyBySFTP)
	}

	// A silent console would keep its opening waiting for a prompt.
	add("serial", "create_serial_session", args{Device: serveDevice(t), TimeoutMs: 1}, device, changeSpeed)
	add("persistent serial", "create_serial_session", args{Device: serveDevice(t), TimeoutMs: 1, Persistent: true}, device, changeSpeed, reattach)
	addConsole := func(scheme, host string, more ...step) {
		console := termtest.NewConsoleServer(t, scheme, serveDevice(t))
		add(strings.TrimSpace(host+" "+scheme), "create_serial_session", args{Device: console.Device, Host: host, TimeoutMs: 1}, device, append(more, restartConsoleServer)...)
		w.kinds[len(w.kinds)-1].console = console
	}
	if runtime.GOOS == "linux" && has(t, "ser2net") {
		addConsole("tcp", "")
		addConsole("telnet", "")
		addConsole("rfc2217", "", changeSpeed)
		addConsole("telnet", "lab", reattach)

		board := termtest.NewWire(t)
		board.Run(t, exec.Command("bash"))
		console := termtest.NewConsoleServer(t, "rfc2217", board.Path)
		add("shell on a console", "create_serial_session", args{Device: console.Device, ShellIntegration: "on", TimeoutMs: 1},
			[]step{echo, exitCode, flood, judged, giveAnswers, waitForNews, nestShell, sendSecret, copyByShell}, given[step](t, "rb", copyByYMODEM)...)
		w.kinds[len(w.kinds)-1].console = console
	}

	runDaemon(t)
	w.server = newServer(t)
	runPerson(t)
	return w
}

// has reports whether a program is installed. Without it the soak does less, or fails when CI=true.
func has(t *testing.T, program string) bool {
	var found bool
	t.Run("finds "+filepath.Base(program), func(t *testing.T) { found = testenv.Need(t, program) != "" })
	return found
}

// given returns the items if the program that they need is installed.
func given[T any](t *testing.T, program string, items ...T) []T {
	if !has(t, program) {
		return nil
	}
	return items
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

// serveDevice starts equipment that knows a few commands, and returns its port.
func serveDevice(t *testing.T) string {
	device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
		d.Forget() // or the lines would look like a leak
		switch command, argument, _ := strings.Cut(line, " "); command {
		case "echo":
			return "\n" + argument + "\nsw1#"
		case "printf":
			return "\n\351\nsw1#"
		case "seq":
			n, _ := strconv.Atoi(argument)
			return "\n" + strings.TrimSpace(termtest.Numbers(n)) + "\nsw1#"
		}
		return "\nsw1#"
	}}
	if err := device.Start(t, sessions.Options{}).Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	return device.Path
}

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

// tmux is a private tmux server, driven as an agent would: one process for each command.
type tmux struct{ socket string }

func newTmux() tmux { return tmux{must(filepath.Abs("tmux-" + rand.Text()[:6]))} }

func (t tmux) do(args ...string) string {
	ctx, cancel := context.WithTimeout(interrupted, testenv.Patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, "tmux", append([]string{"-S", t.socket, "-f", "/dev/null"}, args...)...).CombinedOutput()
	if err != nil {
		check(fmt.Errorf("tmux %s: %w: %s", args[0], err, out))
	}
	return strings.TrimSpace(string(out))
}

func (t tmux) close() { _ = exec.Command("tmux", "-S", t.socket, "kill-server").Run() }

func (t tmux) pid() int { return must(strconv.Atoi(t.do("display", "-p", "#{pid}"))) }

func (t tmux) shell() string {
	pane := t.do("new-session", "-dP", "-F", "#{pane_id}", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "exec bash")
	t.await(pane, "")
	return pane
}

// await polls until the screen ends with the text and a prompt.
func (t tmux) await(pane, text string) { t.poll(pane, strings.HasSuffix, text+prompt) }

// poll looks at the screen until it has the text, in the way that has says.
func (t tmux) poll(pane string, has func(screen, text string) bool, text string) {
	for deadline := time.Now().Add(testenv.Patience); !has(t.do("capture-pane", "-p", "-t", pane)+" ", text); {
		if time.Now().After(deadline) {
			check(fmt.Errorf("tmux never showed %q", text))
		}
	}
}

// echo numbers its word, so that the previous answer can't pass for this one.
func (t tmux) echo(pane string, n int) {
	t.do("send-keys", "-t", pane, fmt.Sprint("echo hi", n), "Enter")
	t.await(pane, fmt.Sprintf("\nhi%d\n", n))
}

// start and finish use wait-for, because polling would slow tmux down.
func (t tmux) start(pane, command string) {
	t.do("send-keys", "-t", pane, command+"; tmux wait-for -S "+pane, "Enter")
}

func (t tmux) finish(pane string) { t.do("wait-for", pane) }

func (t tmux) interrupt(pane string) time.Duration {
	t.do("send-keys", "-t", pane, "yes", "Enter")
	time.Sleep(headStart)
	return timed(func() {
		t.do("send-keys", "-t", pane, "C-c")
		t.await(pane, "")
	})()
}

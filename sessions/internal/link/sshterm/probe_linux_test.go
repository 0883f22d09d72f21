package sshterm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
)

var _ link.FarKernel = (*Terminal)(nil)

// farShell is a bash on the host "box".
type farShell struct {
	*Terminal
	shell link.LoginShell
}

func logIn(t testing.TB) farShell {
	t.Helper()
	terminal, err := Start(t.Context(), Config{Options: sshconn.Options{Host: "box"}}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	var draining sync.WaitGroup
	t.Cleanup(func() {
		terminal.Close()
		draining.Wait()
	})
	terminal.prober.markerPatience = testenv.Patience
	s := farShell{Terminal: terminal}
	s.send(t, `printf '\nshell %s %s\n' $$ $(tty)`)
	for lines := bufio.NewScanner(terminal); s.shell.TTY == "" && lines.Scan(); {
		_, _ = fmt.Sscanf(lines.Text(), "shell %d %s", &s.shell.PID, &s.shell.TTY)
	}
	draining.Go(func() { _, _ = io.Copy(io.Discard, terminal) })
	return s
}

func (s farShell) send(t testing.TB, line string) {
	t.Helper()
	if _, err := s.Write(t.Context(), []byte(line+"\r")); err != nil {
		t.Fatal(err)
	}
}

// await probes until the facts, all but the PID, are the wanted ones.
func (s farShell) await(t testing.TB, want link.Facts) {
	t.Helper()
	want.Remote = true
	var last link.Facts
	testenv.Eventually(t, fmt.Sprintf("%+v", want), func() bool {
		got, err := s.ProbeFar(t.Context(), s.shell)
		if err != nil {
			t.Fatal(err)
		}
		if got != last {
			t.Logf("%+v", got)
		}
		last, want.PID = got, got.PID
		return got == want && got.PID > 0
	})
}

func lines(name string, activity link.Activity) link.Facts {
	return link.Facts{Known: true, Canonical: true, Echo: true, Foreground: name, Activity: activity}
}

func editor(name string) link.Facts {
	return link.Facts{Known: true, Foreground: name, Activity: link.Reading, Shell: true}
}

func TestRealPrograms(t *testing.T) {
	home := testenv.Home(t)
	sshtest.Sshd(t, "box")
	listener, err := net.Listen("tcp", "127.0.0.1:0") // its queue takes the connections
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	socket := "/dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1)
	testenv.Write(t, filepath.Join(home, "ask"), "#!/bin/sh\nread answer\n")
	if err := os.Symlink(testenv.Need(t, "bash"), filepath.Join(home, "a) R 1\nend\n(*")); err != nil {
		t.Fatal(err)
	}
	with := func(f link.Facts, echo, shell bool) link.Facts {
		f.Echo, f.Shell = echo, shell
		return f
	}
	for _, c := range []struct {
		needs, command string
		want           link.Facts
		// withoutCalls is the activity where syscall files are closed, if that differs.
		withoutCalls link.Activity
	}{
		{command: "", want: editor("bash")},
		{command: "cat", want: lines("cat", link.Reading)},
		{command: "head -n1", want: lines("head", link.Reading)},
		{command: "read -s x", want: with(lines("bash", link.Reading), false, true)},
		{command: "read -p 'Name: ' x", want: with(lines("bash", link.Reading), true, true)},
		{command: "~/ask", want: lines("ask", link.Reading)},
		{command: "sleep 600", want: lines("sleep", link.Sleeping)},
		{command: "printf x; sleep 600", want: lines("sleep", link.Sleeping)},
		{command: "sh -c 'while :; do :; done'", want: lines("sh", link.Working)},
		{command: "sleep 600 | cat", want: lines("sleep", link.Sleeping)},
		{command: "sleep 600 | head -n1 /dev/tty", want: lines("head", link.Reading)},
		{command: "{ x=$(head -n1 /dev/tty); } </dev/null", want: lines("head", link.Reading)},
		{command: "tail -f ~/ask", want: lines("tail", link.Listening)},
		{command: "cat <" + socket, want: lines("cat", link.Sleeping), withoutCalls: link.Listening},
		{command: "cat /dev/ptmx", want: lines("cat", link.Sleeping), withoutCalls: link.Listening},
		{command: `~/a\)* -c 'read x' $'\nend\n'`, want: lines("a) R 1?end?(*", link.Reading)},
		{needs: "python3", command: "python3 -c 'input()'", want: lines("python3", link.Reading)},
		{needs: "python3", command: "python3 -c 'import threading; threading.Thread(target=input).start()'", want: lines("python3", link.Reading)},
		{
			needs: "python3", command: "python3 -c 'import ctypes, os; os.read(ctypes.CDLL(None).inotify_init(), 99)'",
			want: lines("python3", link.Sleeping), withoutCalls: link.Listening,
		},
		{needs: "dash", command: "dash", want: with(lines("dash", link.Reading), true, true)},
		{needs: "busybox", command: "busybox ash", want: editor("busybox")},
		{needs: "busybox", command: "busybox ash ~/ask", want: lines("busybox", link.Reading)},
		{needs: "busybox", command: "sleep 600 | busybox ash ~/ask", want: lines("busybox", link.Listening)},
	} {
		t.Run(c.command, func(t *testing.T) {
			if c.needs != "" {
				testenv.Need(t, c.needs)
			}
			s := logIn(t)
			s.send(t, c.command)
			if s.answer(t).readCall == "" && c.withoutCalls != link.Unknown {
				c.want.Activity = c.withoutCalls
			}
			s.await(t, c.want)
			want := max(c.want.Activity, c.withoutCalls)
			device, _ := deviceNumber(s.shell.TTY)
			testenv.Eventually(t, "the activity without syscall files", func() bool {
				a := s.answer(t)
				for _, p := range a.processes {
					for i := range p.threads {
						p.threads[i].call = ""
					}
				}
				got, _ := a.facts(device)
				return got.Activity == want
			})
		})
	}
}

func (s farShell) answer(t *testing.T) answer {
	t.Helper()
	lines, err := s.prober.ask(s.shell)
	if err != nil {
		t.Fatal(err)
	}
	return parseAnswer(lines)
}

// serve starts "box" with a handler for the channels that have no terminal, and counts those.
func serve(t *testing.T, handle sshtest.Handler) *atomic.Int32 {
	testenv.Home(t)
	// Unlike sshd, this server would pass on any pipe that the test inherited, and a shell's descriptors count.
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd := number(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	var count atomic.Int32
	sshtest.Serve(t, "box", func(c sshtest.Channel) int {
		if c.Sizes != nil {
			return sshtest.Shell(c)
		}
		count.Add(1)
		return handle(c)
	})
	return &count
}

func TestOtherHosts(t *testing.T) {
	for _, c := range []struct {
		name, login string
		// programs is all that the host has, and what each is a link to.
		programs map[string]string
	}{
		{"dash", "zsh", map[string]string{"sh": "dash", "grep": "grep", "tr": "tr", "stty": "stty"}},
		{"bash", "fish", map[string]string{"sh": "bash", "grep": "grep", "tr": "tr", "stty": "stty"}},
		{"busybox", "dash", map[string]string{"sh": "busybox", "grep": "busybox", "tr": "busybox", "stty": "busybox"}},
		{"no stty", "bash", map[string]string{"sh": "dash", "grep": "grep", "tr": "tr"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			login, bin := testenv.Need(t, c.login), t.TempDir()
			for name, program := range c.programs {
				if err := os.Symlink(testenv.Need(t, program), filepath.Join(bin, name)); err != nil {
					t.Fatal(err)
				}
			}
			channels := serve(t, func(channel sshtest.Channel) int {
				_, _ = io.WriteString(channel, "end\nnoise from a start-up file")
				cmd := exec.Command(login, "-c", channel.Command)
				cmd.Env, cmd.Stdin, cmd.Stdout = append(os.Environ(), "PATH="+bin), channel, channel
				_ = cmd.Run()
				return 0
			})
			s := logIn(t)
			await := func(want link.Facts) {
				if c.programs["stty"] == "" {
					want.Known, want.Canonical, want.Echo = false, false, false
				}
				s.await(t, want)
			}
			await(editor("bash"))
			s.send(t, "head -n1 | cat; sleep 600")
			await(lines("head", link.Reading))
			s.send(t, "")
			await(lines("sleep", link.Sleeping))
			s.send(t, "\x03")
			await(editor("bash"))
			if n := channels.Load(); n != 1 {
				t.Errorf("%d channels were opened", n)
			}
		})
	}
}

func TestAnotherUsersProcessIsUnknown(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can start a process as another user")
	}
	serve(t, func(c sshtest.Channel) int {
		cmd := exec.Command("/bin/sh", "-c", c.Command)
		cmd.Dir, cmd.Stdin, cmd.Stdout = "/", c, c
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		_ = cmd.Run()
		return 0
	})
	s := logIn(t)
	s.send(t, "cat")
	s.await(t, link.Facts{Foreground: "cat"})
}

// failsForGood checks that a probe fails, and that the next, about the true shell, fails in the same way.
func (s farShell) failsForGood(t *testing.T, shell link.LoginShell) {
	t.Helper()
	_, first := s.ProbeFar(t.Context(), shell)
	_, again := s.ProbeFar(t.Context(), s.shell)
	if first == nil || !errors.Is(again, errors.Unwrap(first)) {
		t.Fatalf("got %v, and then %v", first, again)
	}
}

func TestRefusedChannelLeavesTheTerminalWorking(t *testing.T) {
	config := filepath.Join(testenv.Home(t), "sshd_config")
	sshtest.Sshd(t, "box")
	testenv.Write(t, config, testenv.Read(t, config)+"MaxSessions 1\n")
	s := logIn(t)
	s.failsForGood(t, s.shell)
	s.send(t, "exit 7")
	if code, _ := s.ExitCode(); code != 7 {
		t.Errorf("the shell ended with %d", code)
	}
}

func TestForcedCommandIsSentNothing(t *testing.T) {
	for name, c := range map[string]struct {
		prints   string
		patience time.Duration
	}{
		"repeats the command": {"refused: " + proberCommand + "\n", 500 * time.Millisecond},
		"floods":              {strings.Repeat("menu\n", maxAnswer/4), time.Hour},
		"never ends its line": {strings.Repeat("x", maxAnswer), time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			received := make(chan []byte, 2)
			channels := serve(t, func(channel sshtest.Channel) int {
				_, _ = io.WriteString(channel, c.prints)
				data, _ := io.ReadAll(channel) // until we close it
				received <- data
				return 0
			})
			s := logIn(t)
			s.prober.markerPatience = c.patience
			s.failsForGood(t, s.shell)
			if data := <-received; len(data) > 0 || channels.Load() != 1 {
				t.Errorf("%d channels were opened, and one got %q", channels.Load(), data)
			}
		})
	}
}

func TestWrongShellClosesTheChannel(t *testing.T) {
	for name, spoil := range map[string]func(*link.LoginShell){
		"no such process":  func(s *link.LoginShell) { s.PID = 1 << 30 },
		"another process":  func(s *link.LoginShell) { s.PID = os.Getpid() },
		"another terminal": func(s *link.LoginShell) { s.TTY = "/dev/pts/99999" },
	} {
		t.Run(name, func(t *testing.T) {
			var closed atomic.Bool
			serve(t, func(c sshtest.Channel) int {
				defer closed.Store(true)
				return sshtest.Shell(c)
			})
			s := logIn(t)
			wrong := s.shell
			spoil(&wrong)
			s.failsForGood(t, wrong)
			testenv.Eventually(t, "the channel closes", closed.Load)
		})
	}
}

func TestCancelledProbeIsNotFinal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	returned, release := context.WithCancel(t.Context())
	defer release()
	channels := serve(t, func(c sshtest.Channel) int {
		cancel()
		<-returned.Done()
		return sshtest.Shell(c)
	})
	s := logIn(t)
	if _, err := s.ProbeFar(ctx, s.shell); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	release()
	s.await(t, editor("bash"))
	if n := channels.Load(); n != 1 {
		t.Errorf("%d channels were opened", n)
	}
}

func TestCloseEndsAProbe(t *testing.T) {
	channels := serve(t, func(c sshtest.Channel) int {
		_, _ = io.Copy(io.Discard, c)
		return 0
	})
	s := logIn(t)
	result := make(chan error, 1)
	go func() {
		_, err := s.ProbeFar(t.Context(), s.shell)
		result <- err
	}()
	testenv.Eventually(t, "the channel opens", func() bool { return channels.Load() == 1 })
	s.Close()
	if err := <-result; err == nil || errors.Is(err, errNoAnswer) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkProbeFar(b *testing.B) {
	testenv.Home(b)
	sshtest.Sshd(b, "box")
	s := logIn(b)
	s.await(b, editor("bash"))
	for b.Loop() {
		if _, err := s.ProbeFar(b.Context(), s.shell); err != nil {
			b.Fatal(err)
		}
	}
}

package sessions_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestSSHConformance(t *testing.T) {
	termtest.Conformance(t, func(t *testing.T) termtest.Term { return termtest.FarBash(t, 0) })
}

func TestDistantSSHConformance(t *testing.T) {
	testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell).Delay(100 * time.Millisecond)
	termtest.ConformanceAtOnce(t, func(t *testing.T) termtest.Term {
		return termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt)
	})
}

func TestNestedConformance(t *testing.T) {
	testenv.Need(t, "ssh")
	testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	termtest.ConformanceAtOnce(t, func(t *testing.T) termtest.Term {
		s := start(t, "bash")
		s.Line("ssh -F ~/ssh_config lab")
		return s.Await(sessions.AtPrompt)
	})
}

func TestDropbearConformance(t *testing.T) {
	testenv.Write(t, testenv.Home(t)+"/.profile", "export PS1='box$ '\n")
	sshtest.Dropbear(t, "router", sshtest.Ash(t))
	termtest.ShellConformance(t, func(t *testing.T) termtest.Term {
		return termtest.OverSSH(t, termtest.Manager(t), "router", "").Await(sessions.AtPrompt)
	})
}

func TestOpenSSHServer(t *testing.T) {
	testenv.Need(t, "bash")
	testenv.Home(t)
	link := sshtest.Sshd(t, "lab")
	m := termtest.Manager(t)
	s := termtest.OverSSH(t, m, "lab", "exec bash").Await(sessions.AtPrompt)
	s.Line("sleep 0.4; echo far").Prints("far").Exits(0)
	if err := s.Resize(t.Context(), 30, 100); err != nil {
		t.Fatal(err)
	}
	s.Line("stty size").Prints("30 100")
	r := s.Until("echo broke", "SUCCESS")
	r.Check(!*r.Matched && !r.TimedOut, "an early end")
	s.Line("exit 5").Is(sessions.Exited).Exits(5)
	termtest.OverSSH(t, m, "lab", "echo once; kill -9 $$").Unread().Prints("once").Exits(137)

	s = termtest.OverSSH(t, m, "lab", "cat")
	link.Cut()
	r = s.Unread().Is(sessions.Exited).NoCode()
	r.Check(strings.Count(r.Warning, "connection") == 1, "the reason, once")
	r = s.Unread()
	r.Check(r.Warning == "" && strings.Contains(s.Now().Warning, "connection"), "the reason only when the state is asked for")
}

// accessPoint pages a table that is different for each device, and reports everything that it is sent.
func accessPoint(c sshtest.Channel, received func(string)) int {
	keys := bufio.NewReader(c)
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }
	for {
		say("%s#", c.Command)
		line, err := keys.ReadString('\r')
		if received(line); err != nil {
			return 0
		}
		say("%s\n", line)
		for n := 1; n <= 100; n++ {
			if say("%s client %d\r\n", c.Command, n); n%20 == 0 && n < 100 {
				say(" --More-- ")
				key, _ := keys.ReadByte()
				received(string(key))
				say("\r          \r")
			}
		}
	}
}

func TestThirtyAccessPointsAtOnce(t *testing.T) {
	testenv.Home(t)
	var mu sync.Mutex
	received := map[string]string{}
	sshtest.Serve(t, "aps", func(c sshtest.Channel) int {
		return accessPoint(c, func(keys string) {
			mu.Lock()
			defer mu.Unlock()
			received[c.Command] += keys
		})
	})
	m := termtest.Manager(t)
	var round sync.WaitGroup
	for i := range 30 {
		name := fmt.Sprintf("ap-%02d", i)
		round.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := termtest.OverSSH(t, m, "aps", name).Await(sessions.AtPrompt)
				want := name + " client " + strings.ReplaceAll(termtest.Numbers(100), "\n", "\n"+name+" client ")
				s.Do(sessions.Input{Text: "show clients", AutoPage: true}).Prints(want).Is(sessions.AtPrompt)
				mu.Lock()
				defer mu.Unlock()
				if received[name] != "show clients\r    " {
					t.Errorf("the device was sent %q", received[name])
				}
			})
		})
	}
	round.Wait()
}

func TestBreakOverSSH(t *testing.T) {
	testenv.Home(t)
	sshtest.Serve(t, "console", func(c sshtest.Channel) int {
		_, _ = io.Copy(io.Discard, c)
		return 0
	})
	termtest.OverSSH(t, termtest.Manager(t), "console", "port1").Do(sessions.Input{Kind: sessions.Key, Text: "break", Wait: sessions.Wait{For: "break"}}).Prints("[break]")
}

func TestHereDocumentToAFarShellTakesFewRoundTrips(t *testing.T) {
	dash := testenv.Need(t, "dash")
	file := testenv.Home(t) + "/h"
	sshtest.Serve(t, "lab", sshtest.Shell)
	s := termtest.OverSSH(t, termtest.Manager(t), "lab", dash).Await(sessions.AtPrompt)
	body := termtest.Numbers(300) + "\n> a\n\tb > c\n\n" + termtest.Numbers(700)
	writes := 0
	ctx := gate.With(t.Context(), func(context.Context, gate.Entry) error {
		writes++
		return nil
	})
	o, err := s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "cat >" + file + " <<'E'\n" + body + "\nE\necho done", Wait: termtest.Patient})
	if err != nil || o.Output != "done" || o.State != sessions.AtPrompt || writes > 10 {
		t.Errorf("%d writes gave %s, %v", writes, termtest.Show(o), err)
	}
	if got := testenv.Read(t, file); got != body+"\n" {
		t.Errorf("the file holds %q", got)
	}
}

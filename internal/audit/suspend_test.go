package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pty-mcp/internal/audit/collector"
	"pty-mcp/internal/testkit/testenv"
)

// runHolder takes one of the shared spool's locks, says so, and carries on at its next line of input.
// With the turn it does what every release does: it posts the oldest record, and removes it without looking again.
func runHolder(url string) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx, input := context.Background(), bufio.NewScanner(os.Stdin)
	hold := func() { fmt.Println("holding"); input.Scan() }
	c, err := newClient(Settings{URL: url, Token: "token"})
	check(err)
	s, err := openSpool(c.endpoint)
	check(err)
	turn, err := s.turn(ctx, 0)
	check(err)
	check(s.add(ctx, false, commandLine("id", "", Command{Cmd: "holder"})))
	if input.Scan(); input.Text() == "spool" {
		check(turn.Close())
		check(s.with(ctx, func(*spoolFile) error { hold(); return nil }))
		return
	}
	line, err := s.peek(ctx)
	check(err)
	hold()
	check(c.post(ctx, line))
	check(s.advance(ctx, line, 0))
	check(turn.Close())
}

// suspend returns once the process has stopped.
func (c child) suspend(t *testing.T) {
	must(t, c.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(c.Process.Pid, nil, syscall.WUNTRACED, nil)
	for err == syscall.EINTR { //nolint:errorlint // Wait4 returns a bare Errno
		_, err = syscall.Wait4(c.Process.Pid, nil, syscall.WUNTRACED, nil)
	}
	must(t, err)
}

func suspendedHolder(t *testing.T, url, lock string) child {
	holder := startChild(t, "holder", url)
	fmt.Fprintln(holder.in, lock)
	if !holder.out.Scan() {
		t.Fatal("the holder died")
	}
	holder.suspend(t)
	return holder
}

// realCollector returns strict settings for a collector, and a function that lists the commands in its log.
func realCollector(t *testing.T) (Settings, func() []string) {
	log := filepath.Join(testenv.Home(t), "audit.jsonl")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	done := make(chan error)
	go func() {
		done <- collector.Serve(t.Context(), collector.Config{Listener: listener, Log: log, Token: "token"})
	}()
	t.Cleanup(func() { must(t, <-done) })
	settings := Settings{URL: "http://" + listener.Addr().String(), Token: "token", Strict: true}
	testenv.Eventually(t, "the collector", func() bool { return Probe(t.Context(), settings) == nil })
	return settings, func() (commands []string) {
		for line := range strings.Lines(testenv.Read(t, log)) {
			if e := (entry{}); json.Unmarshal([]byte(line), &e) == nil && e.Cmd != "" {
				commands = append(commands, strings.TrimSpace(e.Cmd))
			}
		}
		return commands
	}
}

func openTrail(t *testing.T, s Settings) *Trail {
	trail, err := Open(s)
	must(t, err)
	t.Cleanup(trail.Close)
	return trail
}

func storeCommand(t *testing.T, trail *Trail, cmd string) {
	t.Helper()
	_, err := trail.Before(t.Context(), Command{Cmd: cmd}, false)
	must(t, err)
}

func TestASuspendedLockHolderBlocksNobody(t *testing.T) {
	for _, lock := range []string{"turn", "spool"} {
		t.Run(lock, func(t *testing.T) {
			settings, commands := realCollector(t)
			holder := suspendedHolder(t, settings.URL, lock)
			trail := openTrail(t, settings)
			testenv.Eventually(t, "the holder's record", func() bool { return len(commands()) == 1 })
			if n, err := Backlog(settings); n != 1 || err != nil {
				t.Errorf("the backlog is %d, %v", n, err)
			}
			spoolCommand(t, trail, "1")
			storeCommand(t, trail, "2")
			spoolCommand(t, trail, "3")

			must(t, holder.Process.Signal(syscall.SIGCONT))
			fmt.Fprintln(holder.in)
			must(t, holder.Wait())
			spoolCommand(t, trail, "4")
			storeCommand(t, trail, "5")
			awaitDelivery(t, settings)
			if got := commands(); !slices.Equal(got, []string{"holder", "1", "2", "3", "4", "5"}) || trail.Warning() != "" {
				t.Errorf("the log has %q", got)
			}
		})
	}
}

func TestASuspendedDeliveryDoesNotFillTheSpool(t *testing.T) {
	settings, commands := realCollector(t)
	suspendedHolder(t, settings.URL, "turn")
	trail := openTrail(t, settings)
	trail.queue.shared.limit = 2 * clogLimit
	for i := range 5 {
		spoolCommand(t, trail, strconv.Itoa(i)+strings.Repeat(" ", clogLimit/2))
		testenv.Eventually(t, "the record", func() bool { return len(commands()) == i+2 })
		must(t, trail.sendBacklog(t.Context())) // waits for that delivery to end
	}
	if warning := trail.Warning(); warning != "" {
		t.Error(warning)
	}
}

func TestAKilledProcessLeavesItsPrivateSpoolToTheNext(t *testing.T) {
	settings, commands := realCollector(t)
	suspendedHolder(t, settings.URL, "spool")
	t.Setenv(tokenVariable, "wrong") // so that the sender can deliver nothing itself
	sender := startChild(t, "sender", settings.URL)
	for i := range 3 {
		fmt.Fprintln(sender.in, i)
		sender.out.Scan()
	}
	sender.kill()
	trail := openTrail(t, settings)
	testenv.Eventually(t, "the private spool's removal", func() bool {
		spools, err := trail.queue.shared.privateSpools()
		return len(spools) == 0 && err == nil
	})
	if got := commands(); !slices.Equal(got, []string{"holder", "0", "1", "2"}) {
		t.Errorf("the log has %q", got)
	}
}

func TestSuspensionAtAnyMomentKeepsEachProcessInOrder(t *testing.T) {
	settings, commands := realCollector(t)
	sender, trail := startChild(t, "sender", settings.URL), openTrail(t, settings)
	random := rand.New(rand.NewPCG(3, 4))
	want := map[byte][]string{}
	next := func(process byte) string {
		want[process] = append(want[process], fmt.Sprintf("%c%d", process, len(want[process])))
		return want[process][len(want[process])-1]
	}
	for range 4 {
		for range 10 {
			fmt.Fprintln(sender.in, next('a'))
		}
		for range 1 + random.IntN(10) {
			sender.out.Scan()
		}
		sender.suspend(t)
		last := next('b')
		spoolCommand(t, trail, last)
		testenv.Eventually(t, "a delivery", func() bool { return slices.Contains(commands(), last) })
		storeCommand(t, trail, next('b'))
		must(t, sender.Process.Signal(syscall.SIGCONT))
	}
	testenv.Eventually(t, "every record", func() bool { return len(commands()) >= len(want['a'])+len(want['b']) })
	awaitDelivery(t, settings)
	for process, want := range want {
		if got := slices.DeleteFunc(commands(), func(cmd string) bool { return cmd[0] != process }); !slices.Equal(got, want) {
			t.Errorf("the log has %q", got)
		}
	}
}

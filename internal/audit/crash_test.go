package audit

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pty-mcp/internal/audit/collector"
	"pty-mcp/internal/testkit/testenv"
)

const (
	roleVariable  = "AUDIT_TEST_ROLE"
	tokenVariable = "AUDIT_TEST_TOKEN"
)

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "sender":
		runSender(os.Args[1])
	case "holder":
		runHolder(os.Args[1])
	case "collector":
		listener, err := net.FileListener(os.NewFile(3, "listener"))
		if err == nil {
			go func() { _, _ = io.Copy(io.Discard, os.Stdin); os.Exit(0) }() // ends with the test
			err = collector.Serve(context.Background(), collector.Config{Listener: listener, Log: os.Args[1], Token: "token"})
		}
		panic(err)
	default:
		m.Run()
	}
}

// runSender records each line of its input as a command, and acknowledges it.
func runSender(url string) {
	trail, err := Open(Settings{URL: url, Token: cmp.Or(os.Getenv(tokenVariable), "token")})
	if err != nil {
		panic(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		id, err := trail.Before(context.Background(), Command{Cmd: lines.Text()}, false)
		if err != nil {
			panic(err)
		}
		fmt.Println(id)
		trail.After(id, Outcome{Output: lines.Text()}) // after the acknowledgement, so that kills land in it too
	}
}

type child struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func startChild(t *testing.T, role, argument string, files ...*os.File) child {
	cmd := exec.Command(os.Args[0], argument)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), files, os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	c := child{cmd, in, bufio.NewScanner(out)}
	t.Cleanup(c.kill)
	return c
}

func (c child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	const commands = 2000
	log := filepath.Join(testenv.Home(t), "audit.jsonl")
	// The test keeps the socket, so that nobody takes the port between collectors.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()
	url := "http://" + listener.Addr().String()

	server := startChild(t, "collector", log, socket)
	senders := []child{startChild(t, "sender", url), startChild(t, "sender", url)}
	random := rand.New(rand.NewPCG(1, 2))
	logSize := func() int64 {
		if info, err := os.Stat(log); err == nil {
			return info.Size()
		}
		return 0
	}
	var lastSize int64
	// Kills wait for the log to grow, so that they interrupt deliveries and not only start-ups.
	awaitProgress := func() {
		testenv.Eventually(t, "a delivery", func() bool {
			if logSize() > lastSize {
				return true
			}
			n, err := Backlog(Settings{URL: url})
			return n == 0 && err == nil
		})
	}
	for i := range commands {
		which := random.IntN(len(senders))
		fmt.Fprintln(senders[which].in, i)
		if !senders[which].out.Scan() {
			t.Fatalf("the sender died at command %d", i)
		}
		switch random.IntN(100) {
		case 0:
			awaitProgress()
			senders[which].kill()
			lastSize = logSize()
			senders[which] = startChild(t, "sender", url)
		case 1:
			awaitProgress()
			server.kill()
			lastSize = logSize()
			server = startChild(t, "collector", log, socket)
		}
	}
	for _, sender := range senders {
		sender.kill()
	}
	startChild(t, "sender", url)
	awaitDelivery(t, Settings{URL: url})

	text, next := testenv.Read(t, log), 0
	for line := range strings.Lines(text) {
		var e entry
		must(t, json.Unmarshal([]byte(line), &e))
		if e.Cmd == "" {
			continue
		}
		if e.Cmd != strconv.Itoa(next) {
			t.Fatalf("found command %s where %d belongs", e.Cmd, next)
		}
		next++
	}
	if _, _, err := collector.Verify(strings.NewReader(text)); err != nil || next != commands {
		t.Fatalf("%d commands; verifying gave %v", next, err)
	}
}

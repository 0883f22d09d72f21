package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
)

// limits asks for the most that the tools allow, each time in a server of its own.
func limits() {
	for _, measure := range []func(server){trueColour, manyPictures, manyWaits, costlySequences, silentJob, exitedSessions} {
		func() {
			s := startServer()
			defer s.Close()
			measure(s)
		}()
	}
}

var largestWindow = mcptest.Args{Rows: 500, Cols: 1000}

type screenArgs struct {
	Session string `json:"session_id"`
	Format  string `json:"format"`
}

type readArgs struct {
	Session string  `json:"session_id"`
	WaitFor string  `json:"wait_for,omitempty"`
	Seconds float64 `json:"timeout"`
}

// atOnce starts calls of a tool, and returns a function that waits for their answers.
func atOnce[A any](s server, count int, tool string, args A) (wait func()) {
	var calls sync.WaitGroup
	failures := make([]error, count)
	for i := range count {
		calls.Go(func() { _, failures[i] = mcptest.Call[struct{}](s.Client, tool, args) })
	}
	return func() {
		calls.Wait()
		for _, err := range failures {
			check(err)
		}
	}
}

func trueColour(s server) {
	id := must(s.Open(largestWindow))
	cell := workload(func(n int) string { return fmt.Sprintf("\x1b[38;2;%d;%d;9;48;2;9;%[2]d;%[1]dm▀", n%251, n%241) })
	s.run(id, cell.command("picture", 18*megabyte))
	answer := must(mcptest.Call[json.RawMessage](s.Client, "get_screen", screenArgs{id, "ansi"}))
	row("`get_screen` as ANSI, with true colour in every cell of 500 × 1000", fmt.Sprint(len(answer), " bytes"))
}

func manyPictures(s server) {
	id := must(s.Open(mcptest.Args{Rows: 100, Cols: 200}))
	s.run(id, "seq 100")
	atOnce(s, 40, "get_screen", screenArgs{id, "png"})()
	row("40 pictures of 100 × 200 at once", "peak RSS "+peakRSS(s.PID()))
}

func manyWaits(s server) {
	id := must(s.Open(largestWindow))
	wait := atOnce(s, 50, "read_output", readArgs{id, "^the end$", testenv.Patience.Seconds()})
	time.Sleep(headStart)
	s.run(id, workload(func(int) string { return strings.Repeat("x", 999) + "\n" }).command("wide", megabyte)+" the end")
	wait()
	row("50 `wait_for` on 500 × 1000, through 1 MB", "peak RSS "+peakRSS(s.PID()))
}

func costlySequences(s server) {
	id := must(s.Open(largestWindow))
	for _, c := range [][2]string{{"REP", "x\x1b[65535b"}, {"DECALN", "\x1b#8"}, {"scrolling by 499 rows", "x\x1b[499S"}} {
		command, before := workload(func(int) string { return c[1] }).command("sequences", 50_000), cpuTime(s.PID())
		s.run(id, command+"; clear")
		row("50 KB of "+c[0]+" on 500 × 1000", ms(cpuTime(s.PID())-before)+" of CPU")
	}
}

func silentJob(s server) {
	const span = 3 * time.Second
	id := s.shell()
	must(s.call("send_input", mcptest.Args{Session: id, Input: "sleep 4", TimeoutMs: headStart.Milliseconds()}))
	wait := atOnce(s, 150, "read_output", readArgs{Session: id, Seconds: testenv.Patience.Seconds()})
	time.Sleep(500 * time.Millisecond) // lets the calls arrive
	before := cpuTime(s.PID())
	time.Sleep(span)
	row("150 reads waiting on a silent job", fmt.Sprintf("%.1f%% of a core", 100*ratio(cpuTime(s.PID())-before, span)))
	wait()
}

func exitedSessions(s server) {
	daemon, stop := startDaemon()
	defer stop()
	var sizes []string
	for _, count := range []int{150, 450} {
		for range count {
			must(s.Open(mcptest.Args{Persistent: true, Command: "seq 8000"}))
		}
		sizes = append(sizes, memory(daemon, "VmRSS"))
	}
	row("The daemon after 150 sessions have exited, and after 600", "RSS "+strings.Join(sizes, ", then "))
}

package main

import (
	"fmt"
	"time"

	"pty-mcp/internal/testkit/mcptest"
)

// growth runs each size once, in a server of its own so that the peak is that size's.
func growth() {
	tenfold := func(w workload, name string) [2]string {
		return [2]string{w.command(name+"10", 10*megabyte), w.command(name+"100", 100*megabyte)}
	}
	lines, line := tenfold(plain, "lines"), tenfold(endless, "line")
	for _, c := range []struct {
		name     string
		commands [2]string
		run      func(s server, id, command string)
		window   mcptest.Args
		env      []string
	}{
		{name: "Lines", commands: lines, run: server.run},
		{name: "One line with no newline", commands: line, run: server.run},
		{name: "Lines, `wait_for` never matching", commands: lines, run: server.search},
		{name: "One line, `wait_for` never matching", commands: line, run: server.search},
		{name: "Lines in a 500 × 1000 window", commands: lines, run: server.run, window: largestWindow},
		{name: "Lines with the 32 MiB ring", commands: lines, run: server.run, env: []string{fmt.Sprint("PTY_MCP_BUFFER_SIZE=", 32<<20)}},
	} {
		measure := func(command string) (time.Duration, string) {
			s := startServer(c.env...)
			defer s.Close()
			id := must(s.Open(c.window))
			took := timed(func() { c.run(s, id, command) })()
			return took, peakRSS(s.PID())
		}
		small, smallPeak := measure(c.commands[0])
		large, largePeak := measure(c.commands[1])
		row(c.name, ms(small), ms(large), fmt.Sprintf("%.1f ×", ratio(large, small)), smallPeak+", then "+largePeak)
	}
}

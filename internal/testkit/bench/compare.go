package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

const (
	// rows and cols are pty-mcp's default window.
	rows, cols = 40, 120
	manyShells = 50
	// headStart is how long yes runs before it is interrupted.
	headStart = 100 * time.Millisecond
)

// rivals are fresh for each section, so that one's memory is not charged to the next.
type rivals struct {
	ours       server
	tmux       tmux
	bare       bare
	ids, panes []string
}

func withShells(count int, measure func(rivals)) {
	r := rivals{ours: startServer(), tmux: newTmux()}
	defer r.ours.Close()
	defer r.tmux.close()
	r.bare = startBare()
	defer r.bare.close()
	for range count {
		r.ids, r.panes = append(r.ids, r.ours.shell()), append(r.panes, r.tmux.shell())
	}
	measure(r)
}

func timeRow(work string, t []time.Duration) {
	row(work, ms(t[0]), ms(t[1]), ms(t[2]), fmt.Sprintf("%.1f × as fast as tmux", ratio(t[1], t[0])))
}

func startDaemon() (pid int, stop func()) {
	daemon := must(mcptest.StartDaemon())
	return daemon.Process.Pid, func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	}
}

func echo() {
	_, stop := startDaemon()
	defer stop()
	withShells(1, func(r rivals) {
		kept, n := must(r.ours.Open(mcptest.Args{Persistent: true})), 0
		local := timed(func() { r.ours.run(r.ids[0], "echo hi") })
		timeRow("`echo hi`", medians(201, local,
			timed(func() { n++; r.tmux.echo(r.panes[0], n) }),
			timed(func() { r.bare.run("echo hi") })))
		// A pair of its own, because whichever follows tmux finds the caches cold.
		t := medians(501, local, timed(func() { r.ours.run(kept, "echo hi") }))
		row("`echo hi`, persistent", ms(t[1]), "", "", fmt.Sprintf("%.2f × the local time (%s)", ratio(t[1], t[0]), ms(t[0])))
	})
}

// answers has bash time its own questions.
func answers() {
	const rounds = 100
	_, stop := startDaemon()
	defer stop()
	s := startServer()
	defer s.Close()
	for _, persistent := range []bool{false, true} {
		got, err := s.call("send_input", mcptest.Args{
			Session: must(s.Open(mcptest.Args{Persistent: persistent})), TimeoutMs: testenv.Patience.Milliseconds(),
			Input:   fmt.Sprintf(`all=; for i in {1..%d}; do a=$EPOCHREALTIME; read -n1 -p 'Key? '; all+=" $((${EPOCHREALTIME/./}-${a/./}))"; echo; sleep 0.01; done; echo "took$all"`, rounds),
			Answers: []sessions.Answer{{When: `Key\?`, Keys: "y", Times: rounds}},
		})
		check(atPrompt(got, err))
		_, list, _ := strings.Cut(got.Output, "took")
		var times []time.Duration
		for _, microseconds := range strings.Fields(list) {
			times = append(times, must(time.ParseDuration(microseconds+"us")))
		}
		slices.Sort(times)
		row("From a question to its `answers` key"+map[bool]string{true: ", persistent"}[persistent], ms(times[rounds/2]), "", "",
			fmt.Sprintf("slowest of %d: %s", rounds, ms(times[rounds-1])))
	}
}

func floods() {
	const size = 4 * megabyte
	speed := func(d time.Duration) string { return fmt.Sprintf("%.0f MB/s", size/megabyte/d.Seconds()) }
	withShells(1, func(r rivals) {
		for _, flood := range []struct {
			name string
			workload
		}{{"Plain flood", plain}, {"Coloured flood", coloured}, {"CJK, tabs and long lines", cjk}, {"Cursor-addressed redraws", redraw}} {
			command := flood.command("flood", size)
			t := medians(31,
				timed(func() { r.ours.run(r.ids[0], command) }),
				timed(func() { r.tmux.start(r.panes[0], command); r.tmux.finish(r.panes[0]) }),
				timed(func() { r.bare.run(command) }),
				timed(func() { r.ours.search(r.ids[0], command) }))
			row(flood.name, speed(t[0]), speed(t[1]), speed(t[2]),
				fmt.Sprintf("%.2f × tmux, %.0f%% of the PTY", ratio(t[1], t[0]), 100*ratio(t[2], t[0])))
			row(flood.name+", under `wait_for`", speed(t[3]), "", "", fmt.Sprintf("%.2f × the time without", ratio(t[3], t[0])))
		}
	})
}

func idle() {
	const span = 2 * time.Second
	withShells(manyShells, func(r rivals) {
		ours, theirs := r.ours.PID(), r.tmux.pid()
		time.Sleep(time.Second) // lets the work of opening end
		oursBefore, theirsBefore := cpuTime(ours), cpuTime(theirs)
		time.Sleep(span)
		row(fmt.Sprintf("%d idle shells: CPU in %v", manyShells, span), ms(cpuTime(ours)-oursBefore), ms(cpuTime(theirs)-theirsBefore), "", "")
		row(fmt.Sprintf("%d idle shells: RSS", manyShells), memory(ours, "VmRSS"), memory(theirs, "VmRSS"), "",
			memory(ours, "RssAnon")+" of ours is private")
	})
}

func crowd() {
	command := workload(plain).command("flood", 2*megabyte) // enough to fill each ring
	withShells(manyShells, func(r rivals) {
		t := medians(1, timed(func() {
			results := make(chan error, manyShells)
			for _, id := range r.ids {
				go func() { results <- atPrompt(r.ours.Run(id, command)) }()
			}
			for range r.ids {
				check(<-results)
			}
		}), timed(func() {
			for _, pane := range r.panes {
				r.tmux.start(pane, command)
			}
			for _, pane := range r.panes {
				r.tmux.finish(pane)
			}
		}))
		row(fmt.Sprintf("%d shells flooding 2 MB each: peak RSS, time", manyShells),
			peakRSS(r.ours.PID())+", "+ms(t[0]), peakRSS(r.tmux.pid())+", "+ms(t[1]), "", "")
	})
}

func sizes() {
	s := startServer()
	defer s.Close()
	answer := must(mcptest.Call[json.RawMessage](s.Client, "send_input", mcptest.Args{Session: s.shell(), Input: "echo hi"}))
	row("`tools/list`", fmt.Sprint(len(must(s.ToolsList())), " bytes"), "", "", "")
	row("The answer to `echo hi`", fmt.Sprint(len(answer), " bytes"), "", "", "")
}

func interrupt() {
	withShells(1, func(r rivals) {
		timeRow("`ctrl+c` during `yes`, to the prompt", medians(41,
			func() time.Duration { return r.ours.interrupt(r.ids[0]) },
			func() time.Duration { return r.tmux.interrupt(r.panes[0]) },
			r.bare.interrupt))
	})
}

package local

import (
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
)

func TestWhatElseMayWakeAJob(t *testing.T) {
	testenv.Need(t, "python3")
	const long, longer = 100500 * time.Millisecond, "200"
	for _, test := range []struct {
		name, wrapper, code string
		want                link.Rest
	}{
		{"select", "", "select.select([0], [], [], 100.5)", link.Rest{Timer: long, Undisturbed: true}},
		{"poll", "", "p = select.poll(); p.register(0, select.POLLIN); p.poll(100500)", link.Rest{Timer: long, Undisturbed: true}},
		{"a parent that waits", "; true", "select.select([0], [], [], 100.5)", link.Rest{Timer: long, Undisturbed: true}},
		{"a sleeper beside it", " | sleep " + longer, "select.select([0], [], [], 100.5)", link.Rest{Timer: long}},
		{"epoll", "", "p = select.epoll(); p.register(0, select.EPOLLIN); p.poll(100.5)", link.Rest{Timer: long}},
		{"a pipe as well", "", "select.select([0, os.pipe()[0]], [], [])", link.Rest{}},
		{"another thread", "", "threading.Thread(target=select.select, args=([], [], [], 100.5)).start(); select.select([0], [], [], " + longer + ")", link.Rest{Timer: long}},
	} {
		t.Run(test.name, func(t *testing.T) {
			p, err := Start(Config{Command: "python3 -c 'import os, select, threading, tty; tty.setraw(0); " + test.code + "'" + test.wrapper}, 24, 80)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			if !hasOurCallNumbers(p.pid) {
				t.Skip("this kernel doesn't show system calls")
			}
			testenv.Eventually(t, "the rest that is expected", func() bool {
				facts := p.Probe()
				facts.Rest.Timer = facts.Rest.Timer.Round(100 * time.Millisecond) // Python counts from a deadline
				return facts.Activity == link.Listening && facts.Rest == test.want
			})
		})
	}
}

func TestStoppedProgramIsNotReading(t *testing.T) {
	p, err := Start(Config{Command: "cat"}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if !hasOurCallNumbers(p.pid) {
		t.Skip("this kernel doesn't show system calls")
	}
	for _, step := range []struct {
		signal syscall.Signal
		want   link.Activity
	}{{0, link.Reading}, {syscall.SIGSTOP, link.Sleeping}, {syscall.SIGCONT, link.Reading}} {
		if err := syscall.Kill(-p.pid, step.signal); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "the activity that is expected", func() bool { return p.Probe().Activity == step.want })
	}
	if got, _ := p.procs.activity(process{pid: p.pid, threads: 1, state: 't'}, true); got != link.Sleeping {
		t.Errorf("stopped by a tracer, its activity is %v", got)
	}
}

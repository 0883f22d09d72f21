package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pty-mcp/internal/sys/delay"
	"pty-mcp/internal/testkit/mcptest"
)

func (s server) onLab() string {
	return must(mcptest.Call[mcptest.Args](s.Client, "create_ssh_session", map[string]string{"host": "lab"})).Session
}

// echoOverSSH has ssh share one connection, which is the quickest way to use it.
func echoOverSSH() {
	lab := startSshd()
	defer lab.stop()
	s := startServer()
	defer s.Close()
	socket := must(filepath.Abs("shared"))
	ssh := func(args ...string) *exec.Cmd {
		return exec.CommandContext(interrupted, "ssh", append([]string{"-F", lab.config, "-S", socket}, args...)...)
	}
	master := ssh("-M", "-N", "lab")
	check(master.Start())
	defer func() { _, _ = master.Process.Kill(), master.Wait() }()
	id := s.onLab()
	for tries := 0; tries < 1000; tries++ {
		if _, err := os.Stat(socket); err == nil {
			break
		}
		check(delay.For(interrupted, 10*time.Millisecond))
	}
	check(ssh("-O", "check", "lab").Run())
	t := medians(201, timed(func() { s.run(id, "echo hi") }), timed(func() {
		if out := string(must(ssh("lab", "echo hi").Output())); out != "hi\n" {
			panic("ssh printed " + out)
		}
	}))
	row("`echo hi` over SSH", ms(t[0]), "`ssh`, shared connection: "+ms(t[1]), "", fmt.Sprintf("%.1f × as fast", ratio(t[1], t[0])))
}

package main

import (
	"fmt"
	"time"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// server is a pty-mcp process.
type server struct{ *mcptest.Client }

func startServer(env ...string) server { return server{must(mcptest.Start(mcptest.Options{Env: env}))} }

func (s server) shell() string { return must(s.Open(mcptest.Args{})) }

// run reads on after a quiet answer, which a program that is drawing gets before it has finished.
func (s server) run(id, command string) {
	got, err := s.Run(id, command)
	for deadline := time.Now().Add(testenv.Patience); err == nil && got.WaitEnded == sessions.EndedQuiet && time.Now().Before(deadline); {
		got, err = s.call("read_output", mcptest.Args{Session: id})
	}
	check(atPrompt(got, err))
}

// search runs a command while waiting for what it never prints.
func (s server) search(id, command string) {
	check(atPrompt(s.call("send_input", mcptest.Args{
		Session: id, Input: command, WaitFor: `(ERROR|panic): \w+`, WaitForTimeout: testenv.Patience.Seconds(),
	})))
}

func (s server) interrupt(id string) time.Duration {
	must(s.call("send_input", mcptest.Args{Session: id, Input: "yes", TimeoutMs: headStart.Milliseconds()}))
	return timed(func() { check(atPrompt(s.call("send_control", mcptest.Args{Session: id, Key: "ctrl+c"}))) })()
}

func (s server) call(tool string, args mcptest.Args) (sessions.Observation, error) {
	return mcptest.Call[sessions.Observation](s.Client, tool, args)
}

// atPrompt refuses an answer that came before the work was done.
func atPrompt(got sessions.Observation, err error) error {
	if err == nil && got.WaitEnded != sessions.EndedPrompt {
		return fmt.Errorf("a wait ended with %q in state %s, not at the prompt", got.WaitEnded, got.State)
	}
	return err
}

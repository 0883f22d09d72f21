package mcp

import (
	"context"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/rules/enforce"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/text/shellword"
)

// starter is the arguments of a tool that may start programs without typing at a terminal.
type starter interface {
	// starts returns their command lines, and the host that they run on, whose name is empty for this machine.
	starts() (commands []string, host sshconn.Options)
}

func (a *localArgs) starts() ([]string, sshconn.Options) { //nolint:unparam // it implements starter
	return a.unlessReattaching(a.Command), sshconn.Options{}
}

func (a *sshArgs) starts() ([]string, sshconn.Options) {
	commands := a.unlessReattaching(a.Command)
	if a.wanted() {
		commands = append(commands, a.daemonProgram()...)
	}
	return commands, a.at(a.Host)
}

func (a *serialArgs) starts() ([]string, sshconn.Options) {
	if !a.inDaemon() {
		return nil, sshconn.Options{}
	}
	return a.login().daemonProgram(), a.login().at(a.Host)
}

func (a *listRemoteArgs) starts() ([]string, sshconn.Options) {
	return a.daemonProgram(), a.at(a.Host)
}

func (a *persistArgs) unlessReattaching(command string) []string {
	if command == "" || a.Reattach != "" {
		return nil
	}
	return []string{command}
}

func (a *loginArgs) daemonProgram() []string {
	if a.AITmuxPath == "" {
		return nil
	}
	return []string{shellword.Quote(a.AITmuxPath) + " client"}
}

func (a *loginArgs) at(host string) sshconn.Options {
	return sshconn.Options{Host: host, User: a.User, Port: a.Port}
}

// judged runs a tool under the person's rules. record may be nil.
func (c *call) judged(ctx context.Context, record func(context.Context, enforce.Record) error) (any, error) {
	if c.service.rules == nil {
		return c.tool.run(ctx, c)
	}
	judge := &enforce.Call{Rules: c.service.rules, Approve: c.approve, Record: record}
	if s, ok := c.args.(starter); ok {
		if err := judgeStart(ctx, judge, s); err != nil {
			return nil, err
		}
	}
	return c.tool.run(gate.WithJudge(ctx, judge.Judge()), c)
}

func judgeStart(ctx context.Context, judge *enforce.Call, s starter) (err error) {
	commands, host := s.starts()
	names := []string{gate.Local}
	if host.Host != "" && commands != nil {
		names, err = sshconn.Names(ctx, host)
	}
	for i := 0; err == nil && i < len(commands); i++ {
		err = judge.Decide(ctx, enforce.Opening(names, commands[i]))
	}
	return err
}

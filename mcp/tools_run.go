package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/mcp/internal/tally"
	"pty-mcp/sessions"
)

const (
	defaultRunTimeout = 30 * time.Second
	defaultParallel   = 8
	maxTargets        = 1000
	// thisMachine is the target of a call that names none.
	thisMachine = "local"
)

func runTool() *tool {
	return declare(spec{
		name:        "run_command",
		title:       "Run a command",
		description: "Run a command on SSH hosts, in open sessions or, with neither, here. Opens, pages and closes for you, and folds equal results. One that asks or runs on stays open, with its session_id.",
		unaudited:   true, // each of its steps is
	}, runCommand)
}

type runArgs struct {
	timeoutArgs
	Command  string            `arg:"command,required"`
	Hosts    []string          `arg:"hosts"`
	Sessions []string          `arg:"sessions"`
	Cwd      string            `arg:"cwd"`
	Env      map[string]string `arg:"env"`
	StopOn   string            `arg:"stop_on"`
	MaxBytes int               `arg:"max_bytes"`
	Parallel int               `arg:"parallel"`
}

func (a *runArgs) check() error {
	switch {
	case strings.TrimSpace(a.Command) == "":
		return fault.New(fault.InvalidParams, "command is required")
	case len(a.Command) > sessions.MaxInput || len(a.StopOn) > sessions.MaxPattern:
		return fault.New(fault.InputTooLarge, "command may have %d bytes and stop_on %d; send a script with transfer_file", sessions.MaxInput, sessions.MaxPattern)
	case len(a.Hosts)+len(a.Sessions) > maxTargets:
		return fault.New(fault.InvalidParams, "there are %d targets and the limit is %d; make several calls", len(a.Hosts)+len(a.Sessions), maxTargets)
	case len(a.Hosts)+len(a.Sessions) == 0 && (a.Hosts != nil || a.Sessions != nil):
		// A list that a filter has emptied must not turn a command for routers on this machine.
		return fault.New(fault.InvalidParams, "hosts and sessions name nothing, so nothing was run; to run on this machine, leave them out")
	case len(a.Sessions) > 0 && (a.Cwd != "" || len(a.Env) > 0):
		return fault.New(fault.InvalidParams, "cwd and env are for terminals that the call opens, so nothing was run; in open sessions, put cd and export into the command")
	}
	return nil
}

// prepareTargets lists where a call is to run. Its input to an open session takes its place among the client's others now.
func (c *call) prepareTargets(a *runArgs) error {
	// Models also write a list as one string, and no host's name has a comma or a space.
	if a.Hosts != nil {
		a.Hosts = strings.FieldsFunc(strings.Join(a.Hosts, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	if err := a.check(); err != nil {
		return err
	}
	add := func(t *target) {
		if slices.ContainsFunc(c.targets, t.isSame) {
			c.notes.Warn(fmt.Sprintf("%.40s is listed again, and was run once", t.name))
			return
		}
		if c.targets = append(c.targets, t); t.session != nil {
			t.token, t.after = c.conn.inputs.add(t.session)
		}
	}
	for _, host := range a.Hosts {
		add(&target{name: host, opens: true, host: host})
	}
	for _, name := range a.Sessions {
		t := &target{name: name}
		t.session, t.missing = c.service.manager.Get(name)
		add(t)
	}
	if c.targets == nil {
		add(&target{name: thisMachine, opens: true})
	}
	return nil
}

// run is one call of run_command. It is made of the steps that an agent would take, so rules and auditing see the same.
type run struct {
	*call
	*runArgs
	timeout time.Duration
	logins  *ask.Shared
	room    room
}

func runCommand(ctx context.Context, c *call, a *runArgs) (*tally.Answer, error) {
	r := &run{call: c, runArgs: a, timeout: a.timeoutOr(defaultRunTimeout), logins: c.service.person.Share(hostsOf(c.targets))}
	defer r.logins.Close()
	results := tally.New(min(cmp.Or(a.MaxBytes, sessions.DefaultMaxBytes), sessions.MaxMaxBytes))

	next := make(chan int, len(c.targets))
	for i := range c.targets {
		next <- i
	}
	close(next)
	var workers sync.WaitGroup
	for range min(cmp.Or(a.Parallel, defaultParallel), len(c.targets)) {
		workers.Go(func() {
			for i := range next {
				if ctx.Err() == nil {
					done := results.Add(i, c.targets[i].name, r.at(ctx, c.targets[i]))
					c.reportProgress(int64(done), int64(len(c.targets)), "targets")
				}
			}
		})
	}
	workers.Wait()
	answer := results.Answer(c.notes.Warning)
	c.notes = sessions.Notes{} // the answer has them, within its bound
	return answer, ctx.Err()
}

func hostsOf(targets []*target) (hosts []string) {
	for _, t := range targets {
		if t.host != "" {
			hosts = append(hosts, t.host)
		}
	}
	return hosts
}

package sessions

import (
	"cmp"
	"context"
	"strings"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/hookswitch"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/sshterm"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
)

// OpenSSHIn is OpenSSH for a shell that starts in a folder, with more variables. They go in with its hooks, at its
// first prompt. If that can't be done, it is an error and no session is left.
func (m *Manager) OpenSSHIn(ctx context.Context, o Options, program SSHProgram, dir string, env map[string]string) (Opened, error) {
	start := shell.Start{Dir: dir, Env: env}
	if start.IsZero() {
		return m.Open(ctx, o, Spec{SSH: &program})
	}
	mode, err := shell.ParseMode(o.ShellIntegration)
	if err := cmp.Or(err, start.Check(), admitShell(program.Command)); err != nil {
		return Opened{}, err
	}
	if mode == shell.Off || hookswitch.IsOff() {
		return Opened{}, fault.New(fault.InvalidParams, "cwd and env need shell integration, which is off; leave them out and send cd and export yourself, or use persistent")
	}
	// The first place in the queue is ours, so an input sent to the session's name can't run in the wrong folder.
	var place *order.Place
	var typing context.Context
	s, err := m.start(ctx, o, func(ctx context.Context, rows, cols int) (link.Transport, error) {
		return sshterm.StartIf(ctx, sshterm.Config(program), rows, cols, admitShell)
	}, func(s *Session) { typing, place = s.keyboard.Queue.Join(ctx, "", "", order.Turn) })
	if err != nil {
		return Opened{}, err
	}
	defer place.Leave()
	return s.finishOpening(ctx, o, func(at stream.Situation) (stream.Situation, error) {
		return typist.New(typing, s.waiter, typist.Options{
			Deadline: deadlineAfter(o.Timeout, defaultTimeout), Gate: gate.From(ctx), FlushOutput: s.pump.flush,
			Judge: gate.JudgeOf(ctx), Session: s.place(),
		}).Start(start, at)
	})
}

// admitShell refuses a command that would do its work before there was a prompt at which to change the folder.
func admitShell(command string) error {
	if command == "" || shell.OpensShell(command) && !strings.ContainsAny(command, ";&|`(\n") {
		return nil
	}
	return fault.New(fault.InvalidParams, "cwd and env are for a shell, and the command %.80q does not just start one, so it was not run; "+
		"open a shell and send it with send_input, or use persistent", command)
}

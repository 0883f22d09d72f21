package typist

import (
	"cmp"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
)

// Start puts hooks into the shell at a session's first prompt, with a folder and variables. It types nothing where
// a command would not bring on a set-up either. After an error, the session must not be used.
func (t *Typist) Start(start shell.Start, at stream.Situation) (stream.Situation, error) {
	if !t.maySetUp(at) {
		return at, t.noShell(at, "nothing was typed")
	}
	at, err := t.judgeHooks(at)
	if err != nil {
		return at, fault.New(fault.From(err).Code, "cwd and env go in with our hooks, so the session was closed: %v", err)
	}
	at, setUp, err := t.setUp(start, at)
	switch {
	case setUp == nil && err != nil, t.ctx.Err() != nil:
		return at, cmp.Or(err, t.stopped())
	case setUp == nil:
		return at, fault.Passing(fault.NotAtPrompt, "the host printed something just as cwd and env were to be set, so the session was closed; try again")
	case err != nil || !setUp.Greeted() || !setUp.Took():
		return at, t.noShell(at, "it did not take our hooks")
	}
	return at, start.Failure(setUp.Hello())
}

func (t *Typist) noShell(at stream.Situation, outcome string) error {
	const lead = "cwd and env need bash, zsh, fish, dash or ash at its prompt, "
	switch {
	case t.Stream.Exited():
		output, _ := t.Stream.Output(0, t.Stream.End(), 600, stream.ClosingPrompt{})
		return fault.New(fault.NotAtPrompt, lead+"but the host ended the session after printing %q; try without them", output)
	case at.State != classify.AtPrompt:
		return fault.New(fault.NotAtPrompt, lead+"but the host's state is %s, at %q; %s, and the session was closed. Open it without them, or with a longer timeout_ms if the login is slow",
			at.State, at.LastPrompt(), outcome)
	}
	return fault.New(fault.NotAtPrompt, lead+"and %q is not known to be one; %s, and the session was closed. Open it without them, or with shell_integration on if it is such a shell",
		at.Prompt, outcome)
}

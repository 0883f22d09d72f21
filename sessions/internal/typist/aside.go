package typist

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

// RefuseAside says why a line of our own can't be typed here, if it can't.
func (t *Typist) RefuseAside(at stream.Situation) error {
	const lead = "the shell method needs the empty prompt of a shell with our hooks, so the transfer was not started: "
	line := t.Keyboard.Line()
	switch {
	case t.Keyboard.Ended():
		return t.stopped()
	case at.Painted || t.Stream.Modes().AltScreen:
		return fault.New(fault.NotAtPrompt, lead+"a full-screen program, tmux or screen is showing; leave it, or open another session")
	case at.State != classify.AtPrompt:
		return fault.New(fault.NotAtPrompt, lead+"the state is %s%s; answer, finish or interrupt that first", at.State, inBrackets(at.LastPrompt()))
	case !at.Own:
		return fault.New(fault.NotAtPrompt, lead+"%q is not known to be one. If it is bash, zsh, fish, dash or ash, set shell_integration to on with configure_session; "+
			"a boot loader may take xmodem or ymodem", at.LastPrompt())
	case at.Continuation || line.Typed > 0 || line.WantsKeys || line.PersonTyped || at.MayRunAhead:
		return fault.New(fault.NotAtPrompt, lead+"something has been typed there; enter it, or discard it with ctrl+c")
	}
	return nil
}

// PassAside asks the gate about a line of our own for the empty prompt of a shell with hooks,
// and returns the keys that enter it. The caller types them.
func (t *Typist) PassAside(line string) (keys string, at stream.Situation, err error) {
	if at, err = t.awaitOwnLine(true); err == nil {
		err = t.RefuseAside(at)
	}
	if err != nil {
		return "", at, err
	}
	if at, err = t.passEntry(gate.Entry{Text: line, SetUp: true}, at); err == nil {
		err = t.RefuseAside(at)
	}
	k := t.lineKeys(line, at)
	return k.Bytes + cmp.Or(k.Enter, t.Link.Enter()), at, err
}

// SettleAside waits for the prompt to be drawn after that line has run. It does so even if the call has been cancelled.
func (t *Typist) SettleAside() {
	_, _ = t.AwaitAnswer(context.WithoutCancel(t.ctx), time.Now().Add(setUpSilence), wait.Settled) // the next input looks for itself
}

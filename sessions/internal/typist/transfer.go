package typist

import (
	"pty-mcp/internal/call/gate"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// FindShell waits for an earlier line's answer, and puts hooks into a shell that lacks them, as a command would.
func (t *Typist) FindShell() (stream.Situation, error) {
	at, err := t.awaitOwnLine(true)
	if err != nil {
		return at, err
	}
	if t.Keyboard.Line().PersonTyped && at.State == classify.AtPrompt {
		at = t.awaitBriefly(settle.LongQuiet) // the echo of a person's last keys may be on the way
		if at.State == classify.AtPrompt && at.Typed == "" && t.Keyboard.Line().Typed == 0 {
			t.Keyboard.LeftoverTold() // there is none to tell of
		}
	}
	return t.setUpShell("transfer", at)
}

// JudgeAction puts something that is not typed, such as "upload /etc/motd", before the rules as one plain command.
func (t *Typist) JudgeAction(action string) error {
	if t.Judge == nil {
		return nil
	}
	_, err := t.ask(t.AwaitQuickLook(), func(stream.Situation) *gate.Proposal { return &gate.Proposal{Subject: gate.Lines, Text: action} })
	return err
}

package keyboard

import (
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

// StagedSecret is a secret that was asked for in advance.
type StagedSecret struct {
	Value      secret.Value
	LineEnding string
	// AutoSend is set if it is to be typed at the first password prompt.
	AutoSend bool
}

// Stage keeps a secret, and zeroes the one that it replaces.
func (k *Keyboard) Stage(s *StagedSecret) {
	if earlier := k.Unstage(); earlier != nil {
		earlier.Value.Zero()
	}
	k.staged = s
}

// Staged returns the secret that is being kept, or nil.
func (k *Keyboard) Staged() *StagedSecret { return k.staged }

// Unstage hands the secret, if there is one, to the caller, who zeroes it.
func (k *Keyboard) Unstage() *StagedSecret {
	staged := k.staged
	k.staged = nil
	k.monitor.Signal(monitor.Rare)
	return staged
}

// WillSendSecret reports whether a password prompt will be answered without the agent. A program that
// leaves the terminal echoing has merely printed one, and so may one whose log goes on under it.
func (k *Keyboard) WillSendSecret(at stream.Situation) bool {
	asked := at.State == classify.PasswordPrompt && (!at.Facts.Canonical || !at.Facts.Echo) && (!at.Buried || !at.Blind())
	return asked && k.staged != nil && k.staged.AutoSend && !k.line.PartOfPassword && k.MayType(Secret) == nil
}

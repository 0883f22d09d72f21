package sshconn

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
)

// Question is something that only a person can answer. Echo says that the answer is no secret.
type Question struct {
	Target, Prompt string
	Echo           bool
	For            Purpose
	// Jump is set if Target is a jump host, and Again if this login has just asked the same.
	Jump, Again bool
	// Ended, for a Password, is where the asker may put a function. That is called once, when the login to Target has
	// succeeded or failed.
	Ended *func(accepted bool)
}

// Purpose says what a question is for.
type Purpose int

// The purposes. Other is for one-time codes and whatever else a host may ask.
const (
	Other Purpose = iota
	Password
	Passphrase
)

// Asker puts questions to a person. The answer is zeroed after use.
// SECRET_UNAVAILABLE means that nobody is there; any other error stops the attempt to connect.
type Asker interface {
	Ask(ctx context.Context, q Question) ([]byte, error)
}

// hostKeyApprover is an Asker that can also offer a person the key of an unknown host. It returns nil for a yes.
type hostKeyApprover interface {
	ApproveHostKey(ctx context.Context, a person.Approval) error
}

// offerHostKey reports whether a person accepts a key. If they were asked in vain, why is a sentence that says so.
// It stops the connect timer while it waits.
func (h *hop) offerHostKey(knownAs string, key ssh.PublicKey) (accepted bool, why string) {
	approver, ok := h.options.Asker.(hostKeyApprover)
	if !ok || h.host.BatchMode {
		return false, ""
	}
	h.deadline.pause()
	defer h.deadline.resume()
	err := approver.ApproveHostKey(h.conn.life, person.Approval{
		Target:   h.name,
		Question: "Trust this SSH host key from now on?",
		Reason:   "The host is not in known_hosts.",
		Text:     knownAs + " " + key.Type() + " " + ssh.FingerprintSHA256(key),
	})
	if err != nil {
		return false, ". It was offered for approval: " + fault.From(err).Message
	}
	return true, ""
}

var errNobody = errors.New("nobody to ask")

// ask stops the connect timer while it waits. The caller clears the answer.
func (l *login) ask(purpose Purpose, prompt string, echo bool) ([]byte, error) {
	h := l.hop
	if h.host.BatchMode {
		l.unanswered = true
		l.note(fmt.Sprintf("it needs an answer to %q, and BatchMode in the SSH config forbids asking", plain(prompt)))
		return nil, errNobody
	}
	if asker := h.options.Asker; asker != nil {
		h.deadline.pause()
		defer h.deadline.resume()
		answer, err := asker.Ask(h.conn.life, Question{Target: h.name, Prompt: plain(prompt), Echo: echo, For: purpose, Jump: h.jump, Again: prompt == l.asked, Ended: &l.ended})
		if l.asked = prompt; err == nil {
			return answer, nil
		}
		clear(answer)
		if !fault.Is(err, fault.SecretUnavailable) {
			h.conn.end(fault.From(err))
			return nil, err
		}
	}
	l.unanswered = true
	l.note(fmt.Sprintf("it needs an answer to %q and nobody could be asked, so have the user open `pty-mcp view` and try again", plain(prompt)))
	return nil, errNobody
}

// askText is for the library's methods that take only strings, which can't be cleared.
func (l *login) askText(purpose Purpose, prompt string, echo bool) (string, error) {
	answer, err := l.ask(purpose, prompt, echo)
	defer clear(answer)
	return string(answer), err
}

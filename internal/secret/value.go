// Package secret holds passwords so that they can't leak by accident, and masks their echoes.
package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
)

// MaxLength is in bytes.
const MaxLength = 4000

// Value is a secret. It prints as [secret] and refuses to be marshalled. Copies share the bytes.
// The zero Value is no secret at all, unlike an empty one.
type Value struct {
	// A function hides the bytes even from fmt's reflection on a struct that holds a Value.
	bytes func() []byte
}

// New takes over data, and zeroes it if it is refused.
func New(data []byte) (Value, error) {
	problem := ""
	switch {
	case len(data) > MaxLength:
		problem = fmt.Sprintf("is longer than %d bytes", MaxLength)
	case bytes.ContainsFunc(data, unicode.IsControl):
		problem = "holds a line break or another control character, so the rest could run as a command"
	}
	if problem != "" {
		clear(data)
		return Value{}, fault.New(fault.InvalidParams, "the secret %s; nothing was typed", problem)
	}
	return Value{func() []byte { return data }}, nil
}

// IsSet reports whether there is a secret.
func (v Value) IsSet() bool { return v.bytes != nil }

// Reveal returns the bytes themselves. The caller must zero any copy that it makes.
func (v Value) Reveal() []byte {
	if v.bytes == nil {
		return nil
	}
	return v.bytes()
}

// Length counts the characters.
func (v Value) Length() int { return utf8.RuneCount(v.Reveal()) }

// Clone returns a Value with bytes of its own.
func (v Value) Clone() Value {
	data := bytes.Clone(v.Reveal())
	return Value{func() []byte { return data }}
}

// Zero wipes the bytes.
func (v Value) Zero() { clear(v.Reveal()) }

// Format implements fmt.Formatter.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

// MarshalText makes every encoder fail.
func (Value) MarshalText() ([]byte, error) { return nil, errors.New("a secret is never marshalled") }

// Question is what a person is shown. Every field is untrusted text.
type Question struct {
	// Session and Target say where the secret will go. Session is empty while logging in over SSH.
	Session string `json:"session,omitempty"`
	Target  string `json:"target,omitempty"`
	// Hosts names them all if a password is for several. It must never be shown in part.
	Hosts string `json:"hosts,omitempty"`
	// SessionID is for the notification, which says how to open the viewer.
	SessionID string `json:"-"`
	// Prompt is what the program itself asks, and is empty for a secret that is asked for in advance.
	Prompt string `json:"prompt,omitempty"`
	// Reason is the agent's own wording.
	Reason string `json:"reason,omitempty"`
}

// clearTextTarget matches a console on the network, after the "host:" of a daemon that holds it. All its schemes are unencrypted.
var clearTextTarget = lazyre.New(`(?i)^(\S+:)?(telnet|rfc2217|tcp)://`)

// Warning is what the person should know before answering, if anything. It follows from Target, so an older daemon
// that passes the question on can't drop it.
func (q Question) Warning() string {
	if clearTextTarget.MatchString(q.Target) {
		return "The secret will cross the network in clear text."
	}
	return ""
}

// Channel is one way to ask a person. The caller owns the answer, and zeroes it.
// It returns ErrNobody if nobody can be asked this way, and ErrCancelled if the person declined.
type Channel func(ctx context.Context, q Question) ([]byte, error)

// The errors of a Channel.
var (
	ErrNobody    = errors.New("nobody is there")
	ErrCancelled = errors.New("the person cancelled")
)

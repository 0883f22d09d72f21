// Package fault holds the error codes that callers can act on.
package fault

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Code names a kind of failure. The values are part of the MCP contract.
type Code string

// The codes, grouped as in the tool reference.
const (
	InvalidParams Code = "INVALID_PARAMS"
	InputTooLarge Code = "INPUT_TOO_LARGE"
	Timeout       Code = "TIMEOUT"
	WriteFailed   Code = "WRITE_FAILED"
	Internal      Code = "INTERNAL_ERROR"

	SessionNotFound     Code = "SESSION_NOT_FOUND"
	SessionClosed       Code = "SESSION_CLOSED"
	SessionLimitReached Code = "SESSION_LIMIT_REACHED"
	HumanInControl      Code = "HUMAN_IN_CONTROL"
	NotAtPrompt         Code = "NOT_AT_PROMPT"

	PTYOpenFailed      Code = "PTY_OPEN_FAILED"
	SerialOpenFailed   Code = "SERIAL_OPEN_FAILED"
	SSHConnectFailed   Code = "SSH_CONNECT_FAILED"
	SSHAuthFailed      Code = "SSH_AUTH_FAILED"
	SSHHostKeyUnknown  Code = "SSH_HOST_KEY_UNKNOWN"
	SSHHostKeyMismatch Code = "SSH_HOST_KEY_MISMATCH"
	DaemonUnavailable  Code = "DAEMON_UNAVAILABLE"

	NoMenu          Code = "NO_MENU"
	OptionNotFound  Code = "OPTION_NOT_FOUND"
	OptionAmbiguous Code = "OPTION_AMBIGUOUS"

	TransferFailed Code = "TRANSFER_FAILED"

	NotAllowed          Code = "NOT_ALLOWED"
	ApprovalUnavailable Code = "APPROVAL_UNAVAILABLE"

	NotAwaitingSecret  Code = "NOT_AWAITING_SECRET"
	SecretCancelled    Code = "SECRET_CANCELLED"
	SecretUnavailable  Code = "SECRET_UNAVAILABLE"
	CredentialRejected Code = "CREDENTIAL_REJECTED"
	AuditUnavailable   Code = "AUDIT_UNAVAILABLE"
)

// Error is a failure with a code. Its message says what to try next and never holds a secret.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

func (e *Error) Error() string { return e.Message }

// New returns an error that is retryable if faults with this code usually pass.
func New(code Code, format string, args ...any) *Error {
	retryable := code == Timeout || code == SSHConnectFailed || code == HumanInControl || code == AuditUnavailable || code == ApprovalUnavailable
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: retryable}
}

// Passing returns a retryable error, whatever its code.
func Passing(code Code, format string, args ...any) *Error {
	e := New(code, format, args...)
	e.Retryable = true
	return e
}

// From gives any non-nil error a code.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return New(Timeout, "the call ended before it finished (%v); read the session to see where it stands", err)
	}
	return New(Internal, "%v", err)
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// Guard turns a panic into an error, so that one bug can't take every session down with it.
func Guard(what string, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "in", what, "cause", cause, "stack", string(debug.Stack()))
			err = New(Internal, "%s hit a bug in pty-mcp (%v); check the session's state before trying again", what, cause)
		}
	}()
	return run()
}

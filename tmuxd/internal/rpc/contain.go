package rpc

import (
	"log/slog"
	"runtime/debug"

	"pty-mcp/internal/fault"
)

// Contain runs work, and logs a panic and returns it as an error, so that a bug in one job doesn't end the process.
func Contain(what string, work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "in", what, "cause", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "%s hit a bug (%v); check the session's state", what, cause)
		}
	}()
	work()
	return nil
}

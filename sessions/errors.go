package sessions

import "pty-mcp/internal/fault"

// Error is a failure with a code. Find one with errors.As, or use CodeOf.
type Error = fault.Error

// Code names a kind of failure. Its values are the strings that docs/tools.md lists, such as "SESSION_NOT_FOUND".
type Code = fault.Code

// CodeOf returns the code of an error from this package or from tmuxd, as an MCP client would be told it.
// That is "TIMEOUT" for a context's error, "INTERNAL_ERROR" for any other without a code, and "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

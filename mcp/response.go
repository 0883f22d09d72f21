package mcp

import (
	"encoding/json"
	"errors"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
)

// response is a reply that the loop makes without mcp-go. A nil ID is written as null.
type response struct {
	Version string                     `json:"jsonrpc"`
	ID      json.RawMessage            `json:"id"`
	Result  any                        `json:"result,omitempty"`
	Error   *mcpgo.JSONRPCErrorDetails `json:"error,omitempty"`
}

func (r response) line() []byte {
	r.Version = mcpgo.JSONRPC_VERSION
	line, _ := encodeLine(r) // the id was parsed as JSON, and the rest is text
	return line
}

func (e envelope) errorLine(code int, err error) []byte {
	return response{ID: e.ID, Error: &mcpgo.JSONRPCErrorDetails{Code: code, Message: err.Error()}}.line()
}

// refusal answers a request that is not run: as a tool's failure where it can, so that the model sees why.
func (e envelope) refusal(err error) []byte {
	if _, coded := errors.AsType[*fault.Error](err); !coded || !e.callsTool() || e.ID == nil {
		return e.errorLine(mcpgo.INVALID_REQUEST, err)
	}
	result := failure(err, "")
	// Clients of 2026-07-28 demand this, and older ones ignore it. An oversized message may not show which it is from.
	result.ResultType = mcpgo.ResultTypeComplete
	return response{ID: e.ID, Result: result}.line()
}

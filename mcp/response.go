package mcp

import (
	"encoding/json"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// response is a reply that the loop makes without mcp-go. A nil ID is written as null.
type response struct {
	Version string                     `json:"jsonrpc"`
	ID      json.RawMessage            `json:"id"`
	Result  *mcpgo.CallToolResult      `json:"result,omitempty"`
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

package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"unicode/utf8"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// A plain call is a tools/call with nothing in it for mcp-go to judge, as nearly all are. It is read and answered here,
// because mcp-go would parse it several more times, which is a tenth of the time that a quick command takes.
// FuzzPlainCall holds the answers to be the same.

// statelessRevision is the one revision without a handshake whose rules are known here.
const statelessRevision = `"` + mcpgo.ProtocolVersion20260728 + `"`

// readPlainCall reports false for any other message, right or wrong.
func readPlainCall(line []byte) (e envelope, ok bool) {
	var version, id, method, params, name, m json.RawMessage
	ok = json.Valid(line) &&
		pick(line, []string{"jsonrpc", "id", "method", "params"}, &version, &id, &method, &params) &&
		string(version) == `"2.0"` && string(method) == `"tools/call"` && isPlainID(id) &&
		pick(params, []string{"name", "arguments", "_meta"}, &name, &e.Params.Arguments, &m) && isString(name)
	if !ok {
		return envelope{}, false
	}
	e.ID, e.Method = id, string(mcpgo.MethodToolsCall)
	e.Params.Name, _ = scalar(name)
	if m != nil {
		var read meta
		if json.Unmarshal(m, &read) != nil || !isPlainMeta(m, read.Revision) {
			return envelope{}, false
		}
		e.Params.Meta = read
	}
	return e, true
}

// pick stores the members that have these names. It reports false if there is another, or one comes twice.
func pick(object json.RawMessage, names []string, values ...*json.RawMessage) bool {
	for name, value := range members(object) {
		i := slices.Index(names, name)
		if i < 0 || *values[i] != nil {
			return false
		}
		*values[i] = value
	}
	return true
}

func isString(value json.RawMessage) bool { return len(value) > 0 && value[0] == '"' }

// isPlainID takes a string, or a whole number that no parser would round.
func isPlainID(id json.RawMessage) bool {
	const exactDigits = 15
	return isString(id) && utf8.Valid(id) || len(id) > 0 && len(id) <= exactDigits && !slices.ContainsFunc(id, func(b byte) bool { return b < '0' || b > '9' })
}

// isPlainMeta takes one that names no revision, or the stateless one with the capabilities that it demands.
// revision is what encoding/json has found there, which also takes names in another letter case.
func isPlainMeta(m json.RawMessage, revision string) bool {
	var named, declared json.RawMessage
	for name, value := range members(m) {
		switch name {
		case mcpgo.MetaKeyProtocolVersion:
			named = value
		case mcpgo.MetaKeyClientCapabilities:
			declared = value
		}
	}
	if revision == "" {
		return named == nil
	}
	var capabilities *mcpgo.ClientCapabilities
	return string(named) == statelessRevision && json.Unmarshal(declared, &capabilities) == nil && capabilities != nil
}

// plainResult has the same members, without the method that copies them into a map to encode them.
type plainResult mcpgo.CallToolResult

// onlyText returns the text of a success that has nothing else.
func onlyText(result *mcpgo.CallToolResult) (string, bool) {
	block, ok := result.Content[0].(mcpgo.TextContent)
	return block.Text, ok && len(result.Content) == 1 && !result.IsError && result.StructuredContent == nil
}

// textLine is the reply with such a result, made without reflection.
func textLine(id json.RawMessage, text string) []byte {
	quoted, _ := encodeLine(text) // a string always encodes
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":{"content":[{"type":"text","text":`), bytes.TrimSpace(quoted), []byte("}]}}\n"))
}

// answerPlainly runs a plain call and returns the line that replies to it.
func (c *call) answerPlainly(ctx context.Context, e envelope) []byte {
	ctx, end := context.WithCancel(ctx) // as under mcp-go, whatever the call has left waiting ends with it
	defer end()
	result := c.answer(ctx)
	if e.Params.Meta.Revision != "" {
		result.ResultType = mcpgo.ResultTypeComplete
		result.EnsureResultMeta().SetServerInfo(identity)
	} else if text, ok := onlyText(result); ok {
		return textLine(e.ID, text)
	}
	return response{ID: e.ID, Result: (*plainResult)(result)}.line()
}

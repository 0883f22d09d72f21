package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

// call is one use of a tool. The read loop prepares it, and it reaches handleCall in the context.
type call struct {
	server *server
	tool   *tool
	args   any
	// session is set for a tool whose arguments embed sessionArgs.
	session sessions.Handle
	ticket  *ticket
	// cols is the window's width, which only an audited call knows.
	cols int
	// queued is how long the call waited for its turn.
	queued time.Duration
	// refusal, when set, is the answer, and the tool does not run.
	refusal error
	// notes are added to the result's own warnings.
	notes sessions.Notes
	// attachments are content blocks that a handler wants after the JSON.
	attachments []mcpgo.Content
}

type callKey struct{}

// prepare decodes a call and gives it its place in line. It never blocks. The caller must call finish.
func (s *server) prepare(t *tool, arguments json.RawMessage) *call {
	c := &call{server: s, tool: t, args: t.newArgs()}
	c.refusal = guard(t.name, func() error {
		warning, err := t.params.decode(arguments, c.args)
		c.notes.Warn(warning)
		if namer, ok := c.args.(sessionNamer); ok && err == nil {
			c.session, err = s.manager.Get(namer.sessionName())
		}
		if _, types := c.args.(turnTaker); types && err == nil {
			c.ticket = s.turns.take(c.session, !t.ordered)
		}
		return err
	})
	return c
}

func (c *call) finish() {
	if c.ticket != nil {
		c.server.turns.leave(c.ticket)
	}
}

// handleCall is mcp-go's handler for every tool. A Go error would become a protocol error, which
// the model may never see, so failures are results.
func handleCall(ctx context.Context, _ mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
	c := ctx.Value(callKey{}).(*call)
	var text string
	start, err := time.Now(), c.refusal
	if err == nil {
		err = guard(c.tool.name, func() (err error) {
			text, err = c.run(ctx)
			return err
		})
	}
	// Arguments, answers and messages may hold what was typed, so they are never logged.
	if err != nil {
		slog.Info("call failed", "tool", c.tool.name, "code", fault.From(err).Code, "took", time.Since(start))
		return failure(err, c.notes.Warning), nil
	}
	slog.Debug("call", "tool", c.tool.name, "bytes", len(text), "took", time.Since(start))
	result := mcpgo.NewToolResultText(text)
	result.Content = append(result.Content, c.attachments...)
	return result, nil
}

func (c *call) run(ctx context.Context) (text string, err error) {
	if c.ticket != nil {
		if c.queued, err = c.ticket.await(ctx, c.args.(turnTaker).timeout()); err != nil {
			return "", err
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	result, err := c.audited(ctx)
	if err != nil {
		return "", err
	}
	if notes, ok := result.(warner); ok {
		notes.Warn(c.notes.Warning)
	}
	line, err := encodeLine(result)
	return string(bytes.TrimSpace(line)), err
}

// failure puts the warning in the message, since a misspelt argument often explains the error.
func failure(err error, warning string) *mcpgo.CallToolResult {
	body := *fault.From(err)
	if warning != "" {
		body.Message += " (" + warning + ")"
	}
	line, _ := encodeLine(body) // strings and a boolean always encode
	return mcpgo.NewToolResultError(string(bytes.TrimSpace(line)))
}

// guard turns a panic into an error, so that one call can't take every session down with it.
func guard(what string, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "in", what, "cause", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "%s hit a bug in pty-mcp (%v); check the session's state before trying again", what, cause)
		}
	}()
	return run()
}

// encodeLine gives compact JSON and a newline, with <, > and & left as a model would write them.
func encodeLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/sessions"
)

// call is one use of a tool. The read loop prepares it, and it reaches handleCall in the context.
type call struct {
	service      *service
	conn         *connection
	request      *request
	conversation conversation
	tool         *tool
	args         any
	// session is set for a tool whose arguments embed sessionArgs.
	session sessions.Handle
	// token and after are an input's place in the order. See sessions.Input.
	token, after string
	// targets is set for run_command, and logins for its steps that log in.
	targets []*target
	logins  *ask.Shared
	// refusal, when set, is the answer, and the tool does not run.
	refusal error
	// notes are added to the result's own warnings.
	notes sessions.Notes
	// attachments are content blocks that a handler wants after the JSON.
	attachments []mcpgo.Content
}

type callKey struct{}

// prepare decodes a call, and numbers it if it is an input. It never blocks. The caller must call finish.
func (conn *connection) prepare(t *tool, arguments json.RawMessage, m meta) *call {
	c := &call{service: conn.service, conn: conn, conversation: conn.conversationOf(m), tool: t, args: t.newArgs()}
	c.refusal = fault.Guard(t.name, func() error {
		warning, err := t.params.decode(arguments, c.args)
		c.notes.Warn(warning)
		if namer, ok := c.args.(sessionNamer); ok && err == nil {
			c.session, err = c.service.manager.Get(namer.sessionName())
		}
		if a, runs := c.args.(*runArgs); runs && err == nil {
			return c.prepareTargets(a)
		}
		_, types := c.args.(typer)
		_, transfers := c.args.(*transferArgs)
		if _, configures := c.args.(*configureArgs); (types || configures || transfers) && err == nil {
			c.token, c.after = conn.inputs.add(c.session)
		}
		return err
	})
	return c
}

func (c *call) finish() {
	if c.token != "" {
		c.conn.inputs.remove(c.session, c.token)
	}
	for _, t := range c.targets {
		if t.token != "" {
			c.conn.inputs.remove(t.session, t.token)
		}
	}
}

// handleCall is mcp-go's handler for every tool.
func handleCall(ctx context.Context, _ mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
	return ctx.Value(callKey{}).(*call).answer(ctx), nil
}

// answer runs the tool. Its failure is a result too, because the model may never see a protocol error.
func (c *call) answer(ctx context.Context) *mcpgo.CallToolResult {
	var text string
	start, err := time.Now(), c.refusal
	if err == nil {
		err = fault.Guard(c.tool.name, func() (err error) {
			text, err = c.run(ctx)
			return err
		})
	}
	// Arguments, answers and messages may hold what was typed, so they are never logged.
	if err != nil {
		slog.Info("call failed", "tool", c.tool.name, "code", fault.From(err).Code, "took", time.Since(start))
		return failure(err, c.notes.Warning)
	}
	slog.Debug("call", "tool", c.tool.name, "bytes", len(text), "took", time.Since(start))
	result := mcpgo.NewToolResultText(text)
	result.Content = append(result.Content, c.attachments...)
	if strings.HasPrefix(text, "[") {
		result.StructuredContent = listing{json.RawMessage(text), c.notes}
	}
	return result
}

// listing goes with an answer that is an array. Without it Gemini CLI takes the array for the structured content,
// which must be an object, and fails the call.
type listing struct {
	Sessions json.RawMessage `json:"sessions"`
	sessions.Notes
}

func (c *call) run(ctx context.Context) (text string, err error) {
	// An input goes to its session even so, where the next may be waiting for it to arrive.
	if err := ctx.Err(); err != nil && c.token == "" {
		return "", err
	}
	result, err := c.audited(ctx)
	if err != nil {
		return "", err
	}
	if notes, ok := result.(warner); ok {
		notes.Warn(c.notes.Warning)
		notes.Warn(c.service.replies.takeWarning(ctx, c.session))
	}
	if c.service.brief {
		result = c.abridge(ctx, result)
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

// encodeLine gives compact JSON and a newline, with <, > and & left as a model would write them.
func encodeLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

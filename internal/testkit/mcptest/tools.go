package mcptest

import (
	"encoding/json"
	"fmt"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// Args are the common tool arguments. For others, pass Call a struct that embeds these.
type Args struct {
	Session    string `json:"session_id,omitempty"`
	Name       string `json:"name,omitempty"`
	Command    string `json:"command,omitempty"`
	Persistent bool   `json:"persistent,omitempty"`
	Rows       int    `json:"rows,omitempty"`
	Cols       int    `json:"cols,omitempty"`
	LogFile    string `json:"log_file,omitempty"`
	RecordFile string `json:"record_file,omitempty"`
	Input      string `json:"input,omitempty"`
	Key        string `json:"key,omitempty"`
	WaitFor    string `json:"wait_for,omitempty"`
	// WaitForTimeout is in seconds.
	WaitForTimeout float64           `json:"wait_for_timeout,omitempty"`
	TimeoutMs      int64             `json:"timeout_ms,omitempty"`
	MaxBytes       int               `json:"max_bytes,omitempty"`
	Answers        []sessions.Answer `json:"answers,omitempty"`
}

// Failure is a tool's error result.
type Failure struct {
	Code      string
	Message   string
	Retryable bool
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

// Call calls a tool and decodes its answer as R; json.RawMessage keeps the text. A tool's error is a *Failure.
func Call[R, A any](c *Client, tool string, args A) (answer R, err error) {
	raw, err := ask(c, "tools/call", struct {
		Name      string `json:"name"`
		Arguments A      `json:"arguments"`
	}{tool, args})
	if err != nil {
		return answer, fmt.Errorf("%s: %w", tool, err)
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if json.Unmarshal(raw, &result) != nil || len(result.Content) == 0 {
		return answer, fmt.Errorf("%s: not a tool's result: %s", tool, raw)
	}
	text := []byte(result.Content[0].Text)
	if !result.IsError {
		err = json.Unmarshal(text, &answer)
		return answer, err
	}
	var failure Failure
	if err := json.Unmarshal(text, &failure); err != nil {
		return answer, fmt.Errorf("%s: not a failure: %s", tool, text)
	}
	return answer, &failure
}

// Open starts a local session, waits patiently for its prompt and returns its id.
func (c *Client) Open(args Args) (string, error) {
	args.TimeoutMs = testenv.Patience.Milliseconds()
	opened, err := Call[sessions.Opened](c, "create_local_session", args)
	return opened.ID, err
}

// Run types a command and waits patiently for it to end.
func (c *Client) Run(session, command string) (sessions.Observation, error) {
	return Call[sessions.Observation](c, "send_input", Args{Session: session, Input: command, TimeoutMs: testenv.Patience.Milliseconds()})
}

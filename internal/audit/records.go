// Package audit records what an agent typed and what came back, and delivers that to a collector.
package audit

// Command is recorded before anything is typed. The trail adds cmd_id, ts and user.
type Command struct {
	SessionID string `json:"session_id"`
	Type      string `json:"type"`
	Target    string `json:"target"`
	Tool      string `json:"tool"`
	Cmd       string `json:"cmd"`
	Raw       bool   `json:"raw"`
}

// Outcome is recorded afterwards. The trail adds cmd_id and ts, and turns Output into output_snippet and output_bytes.
type Outcome struct {
	Output string `json:"-"`
	// SessionID is given by a tool that has opened the session.
	SessionID string `json:"session_id,omitempty"`
	State     string `json:"state,omitempty"`
	ExitCode  *int   `json:"exit_code,omitempty"`
	Error     string `json:"error,omitempty"`
}

// Credential is an event of a sealed secret. The trail adds ts.
type Credential struct {
	// Event is "bundle_generated", "secret_injected" or "inject_failed".
	Event        string `json:"event"`
	ConsumerID   string `json:"consumer_id,omitempty"`
	SessionKeyID string `json:"session_key_id,omitempty"`
	PTYSessionID string `json:"pty_session_id,omitempty"`
	ItemID       string `json:"item_id,omitempty"`
	Purpose      string `json:"purpose,omitempty"`
	Error        string `json:"error,omitempty"`
}

// Redacted stands for what has been taken out.
const Redacted = "[REDACTED]"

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
	// Line and PartOf are set for a later line of an input that is typed line by line. PartOf is the first line's cmd_id.
	Line   int    `json:"line,omitempty"`
	PartOf string `json:"part_of,omitempty"`
	// Decision and Rule are set in a record of the tool "rules". Rule is a line in the rules file.
	Decision string `json:"decision,omitempty"`
	Rule     int    `json:"rule,omitempty"`
	Setup
}

// Setup holds the other arguments that decide what a tool runs, trusts or writes, by their names in the tool.
type Setup struct {
	Cwd                string            `json:"cwd,omitempty"`
	Env                map[string]string `json:"env,omitempty"`
	LogFile            string            `json:"log_file,omitempty"`
	RecordFile         string            `json:"record_file,omitempty"`
	Port               int               `json:"port,omitempty"`
	KeyPath            string            `json:"key_path,omitempty"`
	Jump               string            `json:"jump,omitempty"`
	AITmuxPath         string            `json:"ai_tmux_path,omitempty"`
	HostKeyFingerprint string            `json:"host_key_fingerprint,omitempty"`
	IgnoreHostKey      bool              `json:"ignore_host_key,omitempty"`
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

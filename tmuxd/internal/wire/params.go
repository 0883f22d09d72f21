package wire

import (
	"fmt"

	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions"
)

// OpenParams give a Spec, or else a Program, which every daemon understands. A Spec may hold a password.
type OpenParams struct {
	Options sessions.Options      `json:"options"`
	Program sessions.LocalOptions `json:"program,omitzero"`
	Spec    *sessions.Spec        `json:"spec,omitempty"`
}

// AttachParams may give the line settings that the client expects the session to have.
type AttachParams struct {
	sessions.Options
	Serial sessions.SerialOptions `json:"serial,omitzero"`
}

// Size is a window's.
type Size struct {
	Rows int `json:"rows"`
	Cols int `json:"cols"`
}

// BrakeParams name the input whose typing is to stop.
type BrakeParams struct {
	Token string `json:"token"`
}

// TapParams say at which offset of the raw stream to start.
type TapParams struct {
	From int64 `json:"from"`
}

// PeekParams say how many rows of history are wanted.
type PeekParams struct {
	History int `json:"history"`
}

// TypeParams hold what a person has typed.
type TypeParams struct {
	Inputs []sessions.HumanInput `json:"inputs"`
}

// Handover says that a person has taken control, or handed it back.
type Handover struct {
	Taken bool `json:"taken"`
}

// SecretParams carry the secret that a SecretRequest leaves out of its JSON. Given tells an empty one from none.
type SecretParams struct {
	sessions.SecretRequest
	Given  bool   `json:"given,omitempty"`
	Secret []byte `json:"secret,omitempty"`
}

// Question is something that a person is being asked: an approval, a call for help, or with neither a secret.
type Question struct {
	ID string `json:"id"`
	secret.Question
	Approval *person.Approval `json:"approval,omitempty"`
	Call     *person.Call     `json:"call,omitempty"`
}

// ForSecret reports whether the question asks for a secret.
func (q Question) ForSecret() bool { return q.Approval == nil && q.Call == nil }

// OpenQuestions lists all that are open, so a viewer that joins late or skips an event misses nothing.
type OpenQuestions struct {
	Open []Question `json:"open"`
}

// AnswerParams answer or decline the question with an id.
type AnswerParams struct {
	ID     string `json:"id"`
	Secret []byte `json:"secret,omitempty"`
	Cancel bool   `json:"cancel,omitempty"`
}

// RespondParams decide the approval, or reply to the call, with an id.
type RespondParams struct {
	ID    string `json:"id"`
	Yes   bool   `json:"yes,omitempty"`
	Reply string `json:"reply,omitempty"`
}

// Row is a session in a server's list.
type Row struct {
	sessions.Summary
	Command string `json:"command"`
	// Status is "idle" (at its prompt with no job), "exited" or "running".
	Status   string `json:"status"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// The rest is for a person's list. LastCommand is redacted.
	Where          string `json:"where,omitempty"`
	LastCommand    string `json:"last_command,omitempty"`
	HumanInControl bool   `json:"human_in_control,omitempty"`
}

// Brief leaves out what is the same for all of a daemon's sessions, and what is for a person's list.
// A console has no command, so it keeps its target.
func (r Row) Brief() Row {
	if r.Command != "" {
		r.Target = ""
	}
	r.Type, r.Where, r.LastCommand, r.HumanInControl = "", "", "", false
	return r
}

// IsOn reports whether the session is live, and has a line's device.
func (r Row) IsOn(line sessions.SerialOptions) bool {
	return r.IsAlive && r.Command == "" && line.IsAt(r.Target)
}

// AsHolder names the session to a caller who wanted its port, and says what to do.
func (r Row) AsHolder(persistent bool) string {
	name := r.ID
	if r.Name != "" {
		name = fmt.Sprintf("%s (%q)", r.ID, r.Name)
	}
	if persistent {
		return "the persistent session " + name + " has this port; reattach with that session_id"
	}
	return "the session " + name + " has this port"
}

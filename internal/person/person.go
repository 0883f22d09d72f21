// Package person defines what is put to a person besides a request for a secret. Its texts come from an agent or a
// terminal, so whoever shows them must escape control characters.
package person

import "context"

// Approval is a question that is answered with yes or no.
type Approval struct {
	// SessionID and Session, its name or else that id, are empty before a session has been opened.
	SessionID string `json:"session_id,omitempty"`
	Session   string `json:"session,omitempty"`
	Target    string `json:"target"`
	// Prompt is what the terminal shows, if anything.
	Prompt string `json:"prompt,omitempty"`
	// Question says what a yes does, such as "Let the agent enter this?".
	Question string `json:"question"`
	// Text is exactly what is to be approved. It may have several lines, and must never be shown in part as if it were whole.
	Text   string `json:"text"`
	Reason string `json:"reason,omitempty"`
}

// Approver is one way to ask for an approval. It fails with secret.ErrNobody if nobody can be reached that way.
type Approver func(ctx context.Context, a Approval) (yes bool, err error)

// Call is an agent's request for help with a session.
type Call struct {
	SessionID string `json:"session_id"`
	Session   string `json:"session"`
	Target    string `json:"target,omitempty"`
	Message   string `json:"message"`
}

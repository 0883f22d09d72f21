// Package wire defines the protocol that docs/protocol.md describes: its messages, and the one table of
// operations that servers and clients follow. It does no I/O of its own.
package wire

import (
	"encoding/json"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
)

// Version changes only if an older peer could no longer ignore what is new. Other additions are a Feature.
const Version = 1

// Feature names something that not every server of this Version does. An older server ignores the fields that ask
// for it, so a client must find it in the greeting of the very connection that it is about to use.
type Feature string

// The features.
const (
	// FeatureSpec says that Open takes a Spec.
	FeatureSpec Feature = "spec"
	// FeatureConsoles says that there is Configure, that Attach compares a line's settings, and that a serial Spec may have
	// flow control, modem lines, and a device that is a URL or a relative path.
	FeatureConsoles Feature = "consoles"
	// FeatureAnswers says that Send obeys Answers, and that there are ReadAnswering and SearchAnswering.
	FeatureAnswers Feature = "answers"
	// FeaturePrompts says that Send obeys PromptToPrompt.
	FeaturePrompts Feature = "prompts"
	// FeatureGate says that Request.Gate is obeyed.
	FeatureGate Feature = "gate"
	// FeatureBrake says that there are Brake and AgentClose, that the server obeys its own machine's pause, and that
	// Read waits, and Resize fails, while a person has control.
	FeatureBrake Feature = "brake"
	// FeatureJudge says that Request.Judge is obeyed.
	FeatureJudge Feature = "judge"
	// FeatureNews says that there is News.
	FeatureNews Feature = "news"
	// FeatureKeep says that Request.Keep is obeyed.
	FeatureKeep Feature = "keep"
	// FeatureLines says that Send obeys StopOn and LineByLine, and that there is Report.
	FeatureLines Feature = "lines"
	// FeatureTransfer says that there are Transfer and TransferPart.
	FeatureTransfer Feature = "transfer"
)

// Greeting is the server's first line.
type Greeting struct {
	Protocol int    `json:"ai_tmux"`
	Version  string `json:"version"`
	PID      int    `json:"pid"`
	// Clock is the server's, in milliseconds from any start.
	Clock    int64     `json:"clock"`
	Features []Feature `json:"features,omitempty"`
}

// GreetingStart lets a client find the greeting after a login script's text.
const GreetingStart = `{"ai_tmux":`

// Request is a line from a client.
type Request struct {
	ID      string `json:"id,omitempty"`
	Op      string `json:"op"`
	Session string `json:"session,omitempty"`
	// Expires is the time on the server's clock after which the request must not start.
	Expires int64 `json:"expires,omitempty"`
	// Keep has the request treated as one that runs once, so that its answer counts only when it is acknowledged.
	Keep bool `json:"keep,omitempty"`
	// Gate has each line of the input pushed as a GateEvent, and typed only after a Verdict has let it pass.
	Gate bool `json:"gate,omitempty"`
	// Judge has each proposal of the input pushed and answered in the same way.
	Judge  bool            `json:"judge,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

// Response has a result, an error or an event. With no id, it answers a ping or a line that couldn't be read.
type Response struct {
	ID     string          `json:"id,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
	Event  json.RawMessage `json:"event,omitempty"`
	Clock  int64           `json:"clock,omitempty"`
}

// These values of Request.Op are about the connection or an earlier request, and get no answer of their own.
const (
	OpAck    = "ack"
	OpCancel = "cancel"
	OpPing   = "ping"
	// OpContext takes Surroundings.
	OpContext = "context"
	// OpVerdict takes a Verdict.
	OpVerdict = "verdict"
)

// Surroundings are where a new session takes its environment and folder from.
type Surroundings struct {
	Environ []string `json:"environ,omitempty"`
	Dir     string   `json:"dir,omitempty"`
}

// GateEvent asks whether an entry may be typed. It may hold a password.
type GateEvent struct {
	// Number counts a request's entries from 1. An event that is pushed again keeps its number.
	Number int        `json:"number"`
	Entry  gate.Entry `json:"entry"`
	// Proposal, if it is set, is asked about in place of Entry.
	Proposal *gate.Proposal `json:"proposal,omitempty"`
}

// Verdict answers the GateEvent with its number. Anything but Pass is a refusal.
type Verdict struct {
	Number int          `json:"number"`
	Pass   bool         `json:"pass,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

// Package sessions holds terminals: it types into them, waits for them, and says what they show.
//
// One Session type serves every transport. Requests and results are plain JSON-tagged values, so that
// they cross the daemon's protocol unchanged; result tags are the field names of the MCP contract.
package sessions

import (
	"context"
	"time"
	"unicode/utf8"
)

// Limits and defaults of the contract.
const (
	DefaultRows     = 40
	DefaultCols     = 120
	MaxInput        = 1 << 20
	MaxPattern      = 4 << 10
	DefaultMaxBytes = 8000
	MaxMaxBytes     = 1 << 20
	MaxTimeout      = 600 * time.Second
)

// Handle is what a caller can do with a session, near or far. Every method is safe for concurrent use,
// checks its own request, and fails with a coded error. A cancelled call leaves unread output unread.
type Handle interface {
	// Info never waits for the program.
	Info(ctx context.Context) (Info, error)
	// Send types, waits and observes. Inputs take turns, except a single Key.
	Send(ctx context.Context, in Input) (Observation, error)
	// Read waits for the terminal to settle and returns what is unread. It takes no pattern; Search does.
	Read(ctx context.Context, w Wait) (Observation, error)
	// Page returns part of the transcript at once and leaves the unread position alone.
	Page(ctx context.Context, req PageRequest) (Page, error)
	// Search looks for a line in what is unread, then waits for one, or for the running command to end.
	Search(ctx context.Context, req SearchRequest) (Match, error)
	Screen(ctx context.Context, req ScreenRequest) (ScreenView, error)
	Resize(ctx context.Context, rows, cols int) error
	// AwaitsSecret returns the question that a secret would answer, or fails if none is being asked.
	AwaitsSecret(ctx context.Context) (SecretPrompt, error)
	// SendSecret types a secret, masks its echo, and returns its length in characters.
	SendSecret(ctx context.Context, req SecretRequest) (int, error)
	// StageSecret keeps a copy of a secret for later. Without a value, it drops the one that is kept.
	StageSecret(ctx context.Context, req SecretRequest) error
	// Close hangs up and forgets the session.
	Close(ctx context.Context) error
}

// Reporter is a Handle that can tell its caller of a reconnection without an observation.
type Reporter interface {
	// Report is Info for the caller who types. It counts as having told them what Info.Reconnected says.
	Report(ctx context.Context) (Info, error)
}

// AgentCloser is a Handle that can keep an agent from closing it under a person's hands.
type AgentCloser interface {
	// CloseForAgent is Close, but fails with HUMAN_IN_CONTROL while a person has control or has paused all agents.
	CloseForAgent(ctx context.Context) error
}

// Far is a session that another process holds, and that lives on without this one.
type Far interface {
	Handle
	Identity() (id, name string)
	Alive() bool
	// Detach leaves it running, and takes it out of its manager.
	Detach()
}

// Options are what every kind of session takes.
type Options struct {
	Name string `json:"name,omitempty"`
	// Rows and Cols default to 40 by 120 when zero.
	Rows int `json:"rows,omitempty"`
	Cols int `json:"cols,omitempty"`
	// Encoding is the terminal's; empty means UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// ShellIntegration says when hooks are typed at a shell that we didn't start: "auto", "on" or "off".
	// Empty means auto, or off for a console.
	ShellIntegration string `json:"shell_integration,omitempty"`
	// Timeout bounds the wait for the first prompt.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Client names the caller, so that it is given changes to the last screen that it saw.
	Client string `json:"client,omitempty"`
	// Brief is as in Wait.
	Brief bool `json:"brief,omitempty"`

	LogFile string `json:"-"`
	// LogMaxSize is in bytes; zero means no rotation.
	LogMaxSize  int64  `json:"-"`
	LogMaxFiles int    `json:"-"`
	RecordFile  string `json:"-"`
}

// Wait says how long to wait and how much to return.
type Wait struct {
	Timeout time.Duration `json:"timeout,omitempty"`
	// For is a pattern to wait for, for up to ForTimeout. Timeout then bounds only the typing.
	For        string        `json:"for,omitempty"`
	ForTimeout time.Duration `json:"for_timeout,omitempty"`
	// MaxBytes defaults to DefaultMaxBytes when zero.
	MaxBytes int `json:"max_bytes,omitempty"`
	// Screen is "auto" (or empty), "full" or "none".
	Screen string `json:"screen,omitempty"`
	Client string `json:"client,omitempty"`
	// NoChanges gives a screen that matters whole, for a Client that may not be the one that saw the last.
	NoChanges bool `json:"no_changes,omitempty"`
	// Brief gives a menu or a pager's page once, without older text from the screen.
	Brief bool `json:"brief,omitempty"`
	// Until is empty or UntilOutput. Only Read uses it.
	Until string `json:"until,omitempty"`
	// Answers are given while the call waits. It is a pointer so that a Wait can be compared.
	Answers *[]Answer `json:"answers,omitempty"`
}

// UntilOutput makes a Read return as soon as there is unread output that has paused, and not before.
const UntilOutput = "output"

// InputKind says how an Input's text is read.
type InputKind string

// The kinds of input.
const (
	// Text is typed, followed by Enter unless Raw is set.
	Text InputKind = "text"
	// Key is the name of one key. It does not wait for its turn, and ctrl+c drops the inputs that do.
	Key InputKind = "key"
	// Keys is a sequence in vim's notation.
	Keys InputKind = "keys"
	// Option is the key or label of an option of the menu on the screen.
	Option InputKind = "option"
)

// Input is something to type, and the wait that follows.
type Input struct {
	Kind InputKind `json:"kind"`
	Text string    `json:"text,omitempty"`
	Raw  bool      `json:"raw,omitempty"`
	// Paste sends Text as one bracketed paste, if the program accepts one.
	Paste bool `json:"paste,omitempty"`
	// LineByLine types several lines one at a time, even where they would be pasted.
	LineByLine bool `json:"line_by_line,omitempty"`
	// StopOn is a pattern. The lines are typed one at a time, and none after one whose output matches it.
	StopOn string `json:"stop_on,omitempty"`
	// PromptToPrompt types Text only at an empty command prompt, which it waits for. No guess from silence ends its wait.
	PromptToPrompt bool `json:"prompt_to_prompt,omitempty"`
	// AutoPage answers a line pager until the output ends.
	AutoPage bool `json:"auto_page,omitempty"`
	// Action is what to do with an Option: "choose" (or empty), "toggle" or "highlight".
	Action string `json:"action,omitempty"`
	// Token names this input, and After the caller's previous one to this session if that has not been answered yet.
	// They keep concurrent calls in order. Both may be empty.
	Token string `json:"token,omitempty"`
	After string `json:"after,omitempty"`
	// Waited is how long ago the input was made, if a proxy has held it.
	Waited time.Duration `json:"waited,omitempty"`
	Wait
}

// MayHoldPassword reports whether the text is characters to type, rather than the name of a key or an option.
func (in Input) MayHoldPassword() bool {
	return in.Kind != Option && (in.Kind != Key || utf8.RuneCountInString(in.Text) == 1)
}

// HasText reports whether the input is more than Enter or a named key, and so was meant for one particular device.
func (in Input) HasText() bool { return in.Kind == Option || in.Text != "" && in.MayHoldPassword() }

// PageRequest asks for the transcript from a cursor.
type PageRequest struct {
	Since    int64 `json:"since"`
	MaxBytes int   `json:"max_bytes,omitempty"`
	Raw      bool  `json:"raw,omitempty"`
}

// SearchRequest asks for the next line that matches a pattern.
type SearchRequest struct {
	Pattern string `json:"pattern"`
	// Since is where to start; nil means the unread position.
	Since        *int64        `json:"since,omitempty"`
	Timeout      time.Duration `json:"timeout,omitempty"`
	ContextLines int           `json:"context_lines,omitempty"`
	// TailLines is how many lines to give when nothing matched; zero means a default.
	TailLines int `json:"tail_lines,omitempty"`
	MaxBytes  int `json:"max_bytes,omitempty"`
	// Answers is as in Wait.
	Answers *[]Answer `json:"answers,omitempty"`
}

// ScreenRequest asks for the screen, at once or when it shows or stops showing a pattern.
type ScreenRequest struct {
	// Format is "text" (or empty), "ansi", or "png", which adds the cells to draw a picture from.
	Format     string `json:"format,omitempty"`
	Scrollback int    `json:"scrollback,omitempty"`
	// SinceVersion asks for the rows that differ from an earlier screen.
	SinceVersion *int64        `json:"since_version,omitempty"`
	For          string        `json:"for,omitempty"`
	UntilGone    string        `json:"until_gone,omitempty"`
	Timeout      time.Duration `json:"timeout,omitempty"`
	Client       string        `json:"client,omitempty"`
}

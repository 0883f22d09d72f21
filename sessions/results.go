package sessions

import (
	"time"

	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/screen/highlight"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
	"pty-mcp/vt"
)

// Notes carries warnings. Every result embeds it.
type Notes struct {
	Warning string `json:"warning,omitempty"`
}

// Warn adds a warning, unless it is empty.
func (n *Notes) Warn(text string) {
	if n.Warning != "" && text != "" {
		n.Warning += "; "
	}
	n.Warning += text
}

// Taken says from where a result moved the unread position, so that Rewind can take that back.
type Taken struct {
	from  int64
	moved bool
}

// TakenFrom returns the unread position as it was, if the result moved it.
func (t Taken) TakenFrom() (int64, bool) { return t.from, t.moved }

// State is what a terminal is waiting for.
type State = classify.State

// The states.
const (
	AtPrompt       = classify.AtPrompt
	PasswordPrompt = classify.PasswordPrompt
	Confirmation   = classify.Confirmation
	InputPrompt    = classify.InputPrompt
	Menu           = classify.Menu
	Pager          = classify.Pager
	Fullscreen     = classify.Fullscreen
	Running        = classify.Running
	Exited         = classify.Exited
	Unknown        = classify.Unknown
)

// Status says what a terminal is waiting for.
type Status struct {
	State          State  `json:"state"`
	LastPrompt     string `json:"last_prompt,omitempty"`
	AwaitingSecret bool   `json:"awaiting_secret,omitempty"`
	IsAlive        bool   `json:"is_alive"`
}

func statusOf(at stream.Situation) Status {
	if at.Unproven {
		at.State = Running
	}
	return Status{State: at.State, LastPrompt: at.LastPrompt(), AwaitingSecret: at.State == PasswordPrompt, IsAlive: at.State != Exited}
}

// Info describes a session.
type Info struct {
	ID      string `json:"session_id"`
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Target  string `json:"target"`
	Command string `json:"command,omitempty"`
	Status
	Cursor    int64     `json:"cursor"`
	Rows      int       `json:"rows"`
	Cols      int       `json:"cols"`
	CreatedAt time.Time `json:"created_at"`
	LastUsed  time.Time `json:"last_used"`
	ExitCode  *int      `json:"exit_code,omitempty"`
	Cwd       string    `json:"cwd,omitempty"`
	// Where is user@host of the innermost shell that has our hooks.
	Where      string `json:"where,omitempty"`
	Foreground string `json:"foreground,omitempty"`
	// SecretHalfTyped is set while part of an answer stands at a password prompt.
	SecretHalfTyped bool `json:"secret_half_typed,omitempty"`
	Viewers         int  `json:"viewers,omitempty"`
	HumanInControl  bool `json:"human_in_control,omitempty"`
	Disconnected    bool `json:"disconnected,omitempty"`
	// Reconnected is set from when a port has been reopened until an observation or a Report has said so.
	Reconnected bool `json:"reconnected,omitempty"`
	// PendingInput is text that stands on the command line, not entered.
	PendingInput string `json:"pending_input,omitempty"`
	// UnreadBytes counts raw output that no answer has returned. It is zero if that holds only prompts and echoes.
	UnreadBytes int64 `json:"unread_bytes,omitempty"`
	Notes
}

// Summary is a session's row in a list.
type Summary struct {
	ID        string    `json:"id"`
	Name      string    `json:"name,omitempty"`
	Type      string    `json:"type,omitempty"`
	Target    string    `json:"target,omitempty"`
	State     State     `json:"state"`
	IsAlive   bool      `json:"is_alive"`
	CreatedAt time.Time `json:"created_at"`
	LastUsed  time.Time `json:"last_used"`
	// UnreadBytes is as in Info.
	UnreadBytes int64 `json:"unread_bytes"`
}

// Summary returns the fields that a list shows.
func (i Info) Summary() Summary {
	return Summary{i.ID, i.Name, i.Type, i.Target, i.State, i.IsAlive, i.CreatedAt, i.LastUsed, i.UnreadBytes}
}

// Opened is the answer to opening a session.
type Opened struct {
	ID      string `json:"session_id"`
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Target  string `json:"target"`
	Command string `json:"command,omitempty"`
	Status
	ExitCode *int `json:"exit_code,omitempty"`
	// Output is that of a program that has already exited. It stays unread.
	Output string `json:"output,omitempty"`
	Display
	Notes
}

// Row is one changed row of the screen.
type Row struct {
	Row  int    `json:"row"`
	Text string `json:"text"`
}

// Display is the screen, or the changes to it.
type Display struct {
	Screen      *string     `json:"screen,omitempty"`
	ChangedRows []Row       `json:"changed_rows,omitzero"`
	CursorRow   int         `json:"cursor_row,omitempty"`
	CursorCol   int         `json:"cursor_col,omitempty"`
	Highlights  []Highlight `json:"highlights,omitempty"`
	Menu        *MenuView   `json:"menu,omitempty"`
}

// Highlight is a span that stands out from its surroundings.
type Highlight = highlight.Span

// MenuView is the menu on the screen.
type MenuView struct {
	Options  []MenuOption `json:"options"`
	Selected string       `json:"selected,omitempty"`
	Buttons  []string     `json:"buttons,omitempty"`
}

// MenuOption is one choice. Checked is nil unless it has a check box or a radio button.
type MenuOption struct {
	Label   string `json:"label"`
	Key     string `json:"key,omitempty"`
	Checked *bool  `json:"checked,omitempty"`
}

// Span is a range of the raw stream.
type Span = stream.Span

// Ending says why a wait ended.
type Ending = settle.Ending

// The reasons for a wait to end.
const (
	EndedPrompt  = settle.EndedPrompt
	EndedInput   = settle.EndedInput
	EndedExit    = settle.EndedExit
	EndedMatch   = settle.EndedMatch
	EndedQuiet   = settle.EndedQuiet
	EndedTimeout = settle.EndedTimeout
)

// Observation is what a terminal printed and where it then stood.
type Observation struct {
	Output        string `json:"output"`
	EarlierOutput string `json:"earlier_output,omitempty"`
	Omitted       *Span  `json:"omitted,omitempty"`
	CursorStart   int64  `json:"cursor_start"`
	CursorEnd     int64  `json:"cursor_end"`
	Cursor        int64  `json:"cursor"`
	Status
	IsComplete      bool        `json:"is_complete"`
	TimedOut        bool        `json:"timed_out,omitempty"`
	WaitEnded       Ending      `json:"wait_ended"`
	ExitCode        *int        `json:"exit_code,omitempty"`
	Cwd             string      `json:"cwd,omitempty"`
	Where           string      `json:"where,omitempty"`
	Continuation    bool        `json:"continuation,omitempty"`
	PendingInput    string      `json:"pending_input,omitempty"`
	StoppedAt       *StoppedAt  `json:"stopped_at,omitempty"`
	Answered        *[]Answered `json:"answered,omitempty"`
	Reconnected     bool        `json:"reconnected,omitempty"`
	Disconnected    bool        `json:"disconnected,omitempty"`
	SecretSent      bool        `json:"secret_sent,omitempty"`
	HumanIntervened bool        `json:"human_intervened,omitempty"`
	HumanInControl  bool        `json:"human_in_control,omitempty"`
	Matched         *bool       `json:"matched,omitempty"`
	MatchLine       string      `json:"match_line,omitempty"`
	Tail            string      `json:"tail,omitempty"`
	Display
	Notes
	Taken
}

// StoppedAt is the line of an input whose output matched its StopOn.
type StoppedAt = typist.StoppedAt

// Page is part of the transcript.
type Page struct {
	Output      string `json:"output"`
	Cursor      int64  `json:"cursor"`
	HasMore     bool   `json:"has_more"`
	IsTruncated bool   `json:"is_truncated,omitempty"`
	IsAlive     bool   `json:"is_alive"`
	Notes
}

// Match is the result of a search.
type Match struct {
	// Output is all that the search passed, up to the end of the match.
	Output       string `json:"output,omitempty"`
	Omitted      *Span  `json:"omitted,omitempty"`
	Matched      bool   `json:"matched"`
	MatchLine    string `json:"match_line,omitempty"`
	Context      string `json:"context,omitempty"`
	TimedOut     bool   `json:"timed_out,omitempty"`
	Tail         string `json:"tail,omitempty"`
	Cursor       int64  `json:"cursor"`
	IsTruncated  bool   `json:"is_truncated,omitempty"`
	Reconnected  bool   `json:"reconnected,omitempty"`
	Disconnected bool   `json:"disconnected,omitempty"`
	Status
	ExitCode       *int        `json:"exit_code,omitempty"`
	HumanInControl bool        `json:"human_in_control,omitempty"`
	Answered       *[]Answered `json:"answered,omitempty"`
	Notes
	Taken
}

// ScreenView is the screen as a person would see it.
type ScreenView struct {
	Display
	Rows         int        `json:"rows"`
	Cols         int        `json:"cols"`
	CursorHidden bool       `json:"cursor_hidden,omitempty"`
	AltScreen    bool       `json:"alt_screen,omitempty"`
	Title        string     `json:"title,omitempty"`
	Version      int64      `json:"version"`
	Scrollback   string     `json:"scrollback,omitempty"`
	Cells        *vt.Screen `json:"cells,omitempty"`
	Status
	Matched     *bool `json:"matched,omitempty"`
	TimedOut    bool  `json:"timed_out,omitempty"`
	Reconnected bool  `json:"reconnected,omitempty"`
	Notes
}

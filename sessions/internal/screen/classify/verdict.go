// Package classify says what a terminal is waiting for, from its screen and what the kernel knows.
package classify

import (
	"pty-mcp/sessions/internal/link"
	"pty-mcp/vt"
)

// State is what a terminal is waiting for. The values are part of the MCP contract.
type State string

// The states.
const (
	AtPrompt       State = "at_prompt"
	PasswordPrompt State = "password_prompt"
	Confirmation   State = "confirmation"
	InputPrompt    State = "input_prompt"
	Menu           State = "menu"
	Pager          State = "pager"
	Fullscreen     State = "fullscreen"
	Running        State = "running"
	Exited         State = "exited"
	Unknown        State = "unknown"
)

// Confidence decides how long the terminal must stay quiet before a verdict ends a wait.
type Confidence int

// The levels of confidence.
const (
	// Weak verdicts could as well be output that has paused. They end a wait only as a guess from silence.
	Weak Confidence = iota
	// Likely verdicts match a form that ordinary output seldom ends in.
	Likely
	// Known verdicts are a prompt that this session has shown before, perhaps in another shape.
	Known
)

// Kind is what sort of program shows a command prompt.
type Kind int

// The kinds of command prompt.
const (
	// Generic prompts, such as "> ", could belong to anything.
	Generic Kind = iota
	Shell
	// REPL covers interpreters, debuggers and database clients.
	REPL
	// Device covers network equipment and boot loaders.
	Device
)

// Input is the evidence.
type Input struct {
	Screen *vt.Screen
	// Tail is the end of the raw stream, up to TailSize bytes.
	Tail  []byte
	Facts link.Facts
	// Seen holds the session's earlier prompts. It may be nil.
	Seen *Prompts
}

// TailSize is how much of the raw stream Classify wants.
const TailSize = 4096

// Verdict is the answer.
type Verdict struct {
	State State
	// Prompt is the prompt, question or pager marker, trimmed, without anything typed after it.
	Prompt     string
	Confidence Confidence

	// The next four are for AtPrompt.
	Kind Kind
	// Typed is what stands after the prompt, not yet entered.
	Typed string
	// Above counts the lines of the prompt above the cursor's: 1 for a two-line prompt.
	Above int
	// Continuation is set for a prompt that wants the rest of a command.
	Continuation bool

	// Buried is set if log lines have followed a prompt, a question or a pager's marker. Line is then the one that it is on,
	// counted from the start of the output as Screen.Scrolled and a row.
	Buried bool
	Line   int64

	// LinePager is set for a marker such as --More-- at the end of scrolling output, which a space answers.
	LinePager bool
	// Less is set for a pager that a space also answers, but which stays at its end until it is told to quit, on either screen.
	Less bool
	// Pause is set at a countdown, or a request for any key. That key is swallowed, and the rest of a line would not be.
	Pause bool
	// Painted is set if a program draws the screen by moving the cursor about, on either screen,
	// so that what it sends is not output.
	Painted bool
}

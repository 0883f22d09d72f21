package gate

import "context"

// Subject is what a Proposal is about.
type Subject string

// The subjects.
const (
	// Lines are about to be entered. The label of a menu's option counts as one.
	Lines Subject = "lines"
	// Keys go to a program that acts on each as it comes, so there is no command to read.
	Keys Subject = "keys"
	// Hooks are ours, for a shell that lacks them.
	Hooks Subject = "hooks"
)

// Grammar says how lines will be read. It is empty for a device, and where that isn't known.
type Grammar string

// The grammars.
const (
	Shell Grammar = "shell"
	Fish  Grammar = "fish"
	REPL  Grammar = "repl"
)

// Local is the name of the machine that a session's program runs on, if it is no other's.
const Local = "local"

// Proposal is what keys are about to do, as far as the session can tell. It never holds what is typed at a password prompt.
type Proposal struct {
	Subject Subject `json:"subject"`
	// Text is the whole of the lines, with what already stood on the first, or the keys as the caller wrote them.
	Text string `json:"text,omitempty"`
	// Also holds what may run in its place, where the screen and the keys that were typed disagree.
	Also []string `json:"also,omitempty"`
	// Unknown is set if Text is only a guess.
	Unknown bool `json:"unknown,omitempty"`
	// Before holds the earlier lines of an unfinished command.
	Before  string  `json:"before,omitempty"`
	Grammar Grammar `json:"grammar,omitempty"`
	// Early is set if each line will be proposed again in its turn. Any after the first may prove to be a password.
	Early bool `json:"early,omitempty"`
	// Blind is set if the lines go in at once as keys, so that any after the first may come to answer a password prompt.
	Blind bool `json:"blind,omitempty"`
	// AfterLogin is set if a name or a password comes before Text, and has been left out.
	AfterLogin bool `json:"after_login,omitempty"`

	// State and Prompt say what the terminal is waiting for. Step grows whenever the input has typed something, so if
	// they change while it doesn't, the terminal has moved on by itself.
	State  string `json:"state,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Step   int    `json:"step,omitempty"`
	// Answer numbers the call's answers from 1, and is zero for its input. A yes to one holds for no other.
	Answer int `json:"answer,omitempty"`
	// AskedOn numbers the line of a question that is the last thing printed. It tells apart two in the same words.
	AskedOn int64 `json:"asked_on,omitempty"`
	Place
}

// Place says where keys go.
type Place struct {
	SessionID string `json:"session_id,omitempty"`
	Session   string `json:"session,omitempty"`
	// Names are those of what the session was opened to: Local, a host's alias and name, or a device.
	Names []string `json:"names"`
	// Logins are the command lines that are still running and may have led to another host, the outermost first.
	Logins []string `json:"logins,omitempty"`
	// Where is user@host of the innermost shell with our hooks, and WhereAfter counts the Logins that led to it.
	Where      string `json:"where,omitempty"`
	WhereAfter int    `json:"where_after,omitempty"`
}

// Judge holds the person's rules for one call.
type Judge struct {
	// Decide lets a proposal through by returning nil. Its duties are a Gate's.
	Decide func(ctx context.Context, p Proposal) error
	// Covers reports whether a target with these names has rules that could stop anything.
	Covers func(names []string) bool
}

type judgeKey struct{}

// WithJudge has the inputs that are sent with the returned context judged.
func WithJudge(ctx context.Context, j *Judge) context.Context {
	return context.WithValue(ctx, judgeKey{}, j)
}

// JudgeOf returns a context's judge, or nil.
func JudgeOf(ctx context.Context) *Judge {
	j, _ := ctx.Value(judgeKey{}).(*Judge)
	return j
}

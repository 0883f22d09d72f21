// Package tally gathers the results of one command at many targets. It folds those that are equal, and fits them into one answer.
package tally

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"sync"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

// maxKept bounds the output that is held: the nth different result keeps an nth of it, which is more than its share of any answer.
const maxKept = 2 * sessions.MaxMaxBytes

// Result is what came of the command at one or more targets.
type Result struct {
	Targets []string `json:"targets"`
	Output  string   `json:"output"`
	// Omitted counts the bytes that were cut from Output.
	Omitted   int                 `json:"omitted_bytes,omitempty"`
	ExitCode  *int                `json:"exit_code,omitempty"`
	State     sessions.State      `json:"state,omitempty"`
	StoppedAt *sessions.StoppedAt `json:"stopped_at,omitempty"`
	Error     *Failure            `json:"error,omitempty"`
	// SessionID, LastPrompt and TimedOut are for a target that is not done.
	SessionID  string `json:"session_id,omitempty"`
	LastPrompt string `json:"last_prompt,omitempty"`
	TimedOut   bool   `json:"timed_out,omitempty"`
	sessions.Notes

	// Earlier is what was unread in a session before the command. It is no reason not to fold.
	Earlier string `json:"-"`
	// Partial is set if the session has cut Output already, so that it proves nothing equal.
	Partial bool `json:"-"`
}

// Failure is one target's error.
type Failure struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message,omitempty"`
}

// Fail gives the result an error.
func (r *Result) Fail(err error) { r.Error = &Failure{fault.From(err).Code, err.Error()} }

// Answer holds the results in the order of their first targets.
type Answer struct {
	Results []Result `json:"results"`
	// Earlier is by target.
	Earlier map[string]string `json:"earlier_output,omitempty"`
	sessions.Notes
}

// Tally is safe for concurrent use.
type Tally struct {
	budget int

	mu      sync.Mutex
	groups  map[[sha256.Size]byte]*group
	earlier map[string]text
	count   int
}

// group is a result without its Targets and Output, and those.
type group struct {
	Result
	members []member
	output  text
}

type member struct {
	position int
	name     string
}

// New returns a tally whose answer has at most budget bytes.
func New(budget int) *Tally {
	return &Tally{budget: budget, groups: map[[sha256.Size]byte]*group{}, earlier: map[string]text{}}
}

// Add takes the result of the target at a position in the caller's list, and returns how many there are so far.
// Only what is the same to the byte is folded, so output that names its host never is.
func (t *Tally) Add(position int, name string, r Result) (count int) {
	if r.Partial {
		r.Targets = []string{name}
	}
	key := sha256.Sum256(encode(r))
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.Earlier != "" {
		t.earlier[name] = keep(r.Earlier, maxKept/(len(t.earlier)+1))
	}
	if t.groups[key] == nil {
		output := keep(r.Output, maxKept/(len(t.groups)+1))
		r.Output, r.Earlier = "", ""
		t.groups[key] = &group{Result: r, output: output}
	}
	t.groups[key].members = append(t.groups[key].members, member{position, name})
	t.count++
	return t.count
}

func inOrder(groups []*group) []*group {
	byPosition := func(a, b member) int { return cmp.Compare(a.position, b.position) }
	for _, g := range groups {
		slices.SortFunc(g.members, byPosition)
	}
	slices.SortFunc(groups, func(a, b *group) int { return byPosition(a.members[0], b.members[0]) })
	return groups
}

package viewer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// column is a place in the table's rows.
type column int

const (
	idColumn column = iota
	nameColumn
	stateColumn
	typeColumn
	idleColumn
	targetColumn
	whereColumn
	commandColumn
	columnCount
)

var headings = [columnCount]string{"ID", "NAME", "STATE", "TYPE", "IDLE", "TARGET", "WHERE", "LAST COMMAND"}

// urgency says how much a session needs a person, the most first.
type urgency int

const (
	asksPerson    urgency = iota // an agent waits for their answer
	awaitsConsent                // it stands at a password prompt or a confirmation
	awaitsChoice                 // at another question, which an agent can usually answer
	needsNobody
)

// listed is a session's row.
type listed struct {
	tmuxd.Found
	urgency urgency
	cells   [columnCount]string
}

func newListed(f tmuxd.Found, waiting []tmuxd.Asked) listed {
	urgency, state := needsNobody, stateLabel(f.State, f.ExitCode)
	switch i := slices.IndexFunc(waiting, func(a tmuxd.Asked) bool { return subjectOf(a).concerns(f) }); {
	case i >= 0:
		urgency, state = asksPerson, "! needs "+subjectOf(waiting[i]).needs
	case f.State == sessions.PasswordPrompt || f.State == sessions.Confirmation:
		urgency = awaitsConsent
	case asks(f.State):
		urgency = awaitsChoice
	case f.HumanInControl:
		state = "taken over"
	}
	return listed{f, urgency, [...]string{f.ID, f.Name, state, f.Type, age(time.Since(f.LastUsed)), f.Target, f.Where, f.LastCommand}}
}

// matches reports whether the row has every word of a filter, in any case, and none that starts with "!".
func (l listed) matches(filter string) bool {
	cells := l.cells
	cells[idleColumn] = "" // it changes by the second
	text := strings.ToLower(strings.Join(cells[:], " "))
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if word, unwanted := strings.CutPrefix(word, "!"); word != "" && strings.Contains(text, word) == unwanted {
			return false
		}
	}
	return true
}

// sortColumns are those that the list can be sorted by. An id is random, so its column stands for the session's age.
var sortColumns = []column{idColumn, nameColumn, stateColumn, idleColumn, targetColumn, whereColumn}

// arrangement says which sessions are listed, and in which order. Those that need a person always come first.
type arrangement struct {
	filter   string
	by       column
	reversed bool
}

// apply takes the sessions oldest first.
func (a arrangement) apply(all []tmuxd.Found, waiting []tmuxd.Asked) (rows []listed) {
	for _, f := range all {
		if row := newListed(f, waiting); row.matches(a.filter) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, a.compare)
	if a.reversed {
		slices.Reverse(rows)
	}
	slices.SortStableFunc(rows, func(x, y listed) int { return cmp.Compare(x.urgency, y.urgency) })
	return rows
}

func (a arrangement) compare(x, y listed) int {
	switch a.by {
	case idColumn:
		return 0
	case idleColumn:
		return y.LastUsed.Compare(x.LastUsed)
	}
	return cmp.Compare(strings.ToLower(x.cells[a.by]), strings.ToLower(y.cells[a.by]))
}

// Table returns a heading and a row for each session, with those that stand at a question first. The cells may hold any text.
func Table(all []tmuxd.Found) [][]string {
	rows := [][]string{slices.Clone(headings[:])}
	for _, row := range (arrangement{}).apply(all, nil) {
		rows = append(rows, row.cells[:])
	}
	return rows
}

// asks reports whether a terminal in this state waits on a question.
func asks(state sessions.State) bool {
	return state == sessions.PasswordPrompt || state == sessions.Confirmation || state == sessions.InputPrompt || state == sessions.Menu
}

func stateLabel(state sessions.State, exitCode *int) string {
	label := strings.ReplaceAll(string(state), "_", " ")
	switch {
	case asks(state):
		return "? " + label
	case state == sessions.Exited && exitCode != nil:
		return fmt.Sprint(label, " ", *exitCode)
	}
	return label
}

func age(d time.Duration) string {
	switch day := 24 * time.Hour; {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d/time.Second, 0))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}
